-- +goose Up

-- Written once. What changes is in inbox_queue, so that no body is rewritten.
CREATE TABLE inbox_events (
    store_id    text COLLATE "C" NOT NULL,
    key         bytea NOT NULL,
    source      text NOT NULL,
    kind        text NOT NULL,
    sha256      bytea NOT NULL,
    sealed_body bytea, -- null once a shopper's erasure has cleared it
    received_at timestamptz NOT NULL,
    PRIMARY KEY (store_id, key)
);
CREATE INDEX inbox_events_by_age ON inbox_events (store_id, received_at);
ALTER TABLE inbox_events ALTER sealed_body SET STORAGE EXTERNAL; -- ciphertext does not compress

-- The events that are not applied yet. Applying one deletes its row.
CREATE TABLE inbox_queue (
    store_id text COLLATE "C" NOT NULL,
    id       bigint GENERATED ALWAYS AS IDENTITY,
    key      bytea NOT NULL,
    stops    text[] COLLATE "C",
    status   text NOT NULL DEFAULT 'due' CHECK (status IN ('due', 'waiting', 'dead')),
    due_at   timestamptz NOT NULL,
    attempts integer NOT NULL DEFAULT 0,
    error    text NOT NULL DEFAULT '',
    PRIMARY KEY (store_id, id)
);
CREATE INDEX inbox_queue_due ON inbox_queue (store_id, due_at, id) WHERE status = 'due';
CREATE INDEX inbox_queue_stops ON inbox_queue (store_id) WHERE stops IS NOT NULL;
