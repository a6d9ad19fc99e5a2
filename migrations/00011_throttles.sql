-- +goose Up

-- Counts that a crash may lose. The scope is a store's id, or empty.
CREATE UNLOGGED TABLE throttles (
    scope   text COLLATE "C" NOT NULL,
    key     text COLLATE "C" NOT NULL,
    ends_at timestamptz NOT NULL,
    used    integer NOT NULL,
    PRIMARY KEY (scope, key)
);
CREATE INDEX throttles_ended ON throttles (ends_at);
