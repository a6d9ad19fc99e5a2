-- +goose Up

-- A new account sends no reminder until the first attempt to read its daily limit.
ALTER TABLE accounts ADD limit_unread boolean NOT NULL DEFAULT false;
