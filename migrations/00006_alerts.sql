-- +goose Up

CREATE TABLE alerts (
    store_id    text COLLATE "C" NOT NULL, -- empty for the whole installation
    id          bigint GENERATED ALWAYS AS IDENTITY,
    kind        text NOT NULL,
    subject     text NOT NULL,
    detail      text NOT NULL,
    since       timestamptz NOT NULL,
    resolved_at timestamptz,
    PRIMARY KEY (store_id, id)
);
CREATE UNIQUE INDEX alerts_open ON alerts (store_id, kind, subject) WHERE resolved_at IS NULL;
