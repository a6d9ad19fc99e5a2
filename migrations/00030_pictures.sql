-- +goose Up

-- The products' pictures that a WhatsApp account has uploaded, and those that could not be had.
CREATE TABLE pictures (
    store_id     text COLLATE "C" NOT NULL,
    account_id   bigint NOT NULL,
    url_digest   bytea NOT NULL,           -- a URL may be too long for an index
    media_id     text,
    usable_until timestamptz,              -- of the media id
    fault        text NOT NULL DEFAULT '', -- why the last try failed
    due_at       timestamptz NOT NULL,     -- from when a message that wants it uploads it anew
    lease_until  timestamptz,
    PRIMARY KEY (store_id, account_id, url_digest)
);
