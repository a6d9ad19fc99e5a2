-- +goose Up

-- The feed is read off two logs by transaction id. This index is all that it costs
-- a cart's change; the rows of one transaction share a key, which keeps it small.
CREATE INDEX cart_log_feed ON cart_log (store_id, tx);

-- The last column lets "updated since" pass over carts without fetching them. It
-- changes only with the state or the reason, so it adds no entry.
DROP INDEX carts_listing;
CREATE INDEX carts_listing ON carts (state, store_id, heard_at, id, changed_at);

-- The events that are no cart's. Triggers write them, so no writer can forget to.
CREATE TABLE event_log (
    store_id text COLLATE "C" NOT NULL,
    tx       xid8 NOT NULL DEFAULT pg_current_xact_id(),
    id       bigint GENERATED ALWAYS AS IDENTITY,
    type     text NOT NULL,
    at       timestamptz NOT NULL,
    subject  text COLLATE "C" NOT NULL, -- an address's identifier, or an alert's id
    channel  text,
    dated    timestamptz, -- a consent's own time, which may be long before
    PRIMARY KEY (store_id, tx, id)
);

-- A record that a newer one overrules changes nothing, so it is no event. Only
-- a record of another status can overrule it, so most of an import's cost one look-up.
-- +goose StatementBegin
CREATE FUNCTION log_consents() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    INSERT INTO event_log (store_id, type, at, subject, channel, dated)
    SELECT store_id, 'consent.' || status, recorded_at, identifier, channel, at FROM added
    WHERE NOT EXISTS (SELECT FROM consents c
                      WHERE (c.store_id, c.identifier) = (added.store_id, added.identifier) AND c.status <> added.status OFFSET 0)
       OR (SELECT in_force FROM consents_judged c
           WHERE (c.store_id, c.identifier, c.digest) = (added.store_id, added.identifier, added.digest));
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER logged AFTER INSERT ON consents REFERENCING NEW TABLE AS added EXECUTE FUNCTION log_consents();

-- A repeated revocation adds no row, and is news only if a grant had overruled it.
-- +goose StatementBegin
CREATE FUNCTION log_repeated_consent() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    INSERT INTO event_log (store_id, type, at, subject, channel)
    SELECT NEW.store_id, 'consent.' || NEW.status, NEW.last_at, NEW.identifier, NEW.channel FROM consents
    WHERE store_id = NEW.store_id AND identifier = NEW.identifier AND status = 'granted' AND dated AND NOT imported
    HAVING max(at) > OLD.last_at AND max(at) <= NEW.last_at;
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER logged_again AFTER UPDATE OF last_at ON consents FOR EACH ROW
    WHEN (NEW.status <> 'granted') EXECUTE FUNCTION log_repeated_consent();

-- +goose StatementBegin
CREATE FUNCTION log_alert() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO event_log (store_id, type, at, subject)
    VALUES (NEW.store_id, TG_ARGV[0], coalesce(NEW.resolved_at, NEW.since), NEW.id);
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER raised AFTER INSERT ON alerts FOR EACH ROW
    WHEN (NEW.store_id <> '') EXECUTE FUNCTION log_alert('alert.raised');
CREATE TRIGGER resolved AFTER UPDATE OF resolved_at ON alerts FOR EACH ROW
    WHEN (NEW.store_id <> '' AND OLD.resolved_at IS NULL AND NEW.resolved_at IS NOT NULL) EXECUTE FUNCTION log_alert('alert.resolved');

-- The ranges of transactions that had not ended when a snapshot was taken.
-- +goose StatementBegin
CREATE FUNCTION unseen(seen pg_snapshot) RETURNS TABLE (first xid8, last xid8) LANGUAGE sql IMMUTABLE AS $$
    SELECT running, running FROM pg_snapshot_xip(seen) running
    UNION ALL
    SELECT pg_snapshot_xmax(seen), '9223372036854775807'
$$;
-- +goose StatementEnd

-- Whether a feed's cursor has to move: there is news, or it comes from another cluster.
-- +goose StatementBegin
CREATE FUNCTION feed_waits(store text, feed_cursor jsonb) RETURNS boolean LANGUAGE sql STABLE
SET enable_seqscan = off SET jit = off AS $$
    SELECT pg_snapshot_xmax(seen) > horizon OR EXISTS (
        SELECT FROM unseen(seen), LATERAL (
            (SELECT FROM cart_log WHERE store_id = store AND tx BETWEEN first AND least(last, horizon) ORDER BY tx LIMIT 1)
            UNION ALL
            (SELECT FROM event_log WHERE store_id = store AND tx BETWEEN first AND least(last, horizon) ORDER BY tx LIMIT 1)) news)
    FROM CAST(feed_cursor ->> 'seen' AS pg_snapshot) seen, pg_snapshot_xmax(pg_current_snapshot()) horizon
$$;
-- +goose StatementEnd

CREATE TABLE webhook_endpoints (
    store_id          text COLLATE "C" NOT NULL,
    id                bigint GENERATED ALWAYS AS IDENTITY,
    sealed_url        bytea NOT NULL, -- many hold a token
    events            text[] NOT NULL,
    description       text NOT NULL,
    metadata          json NOT NULL,
    batches           boolean NOT NULL,
    addresses         boolean NOT NULL,
    failure_limit     integer NOT NULL,
    sealed_secret     bytea NOT NULL,
    sealed_old_secret bytea,
    overlap_until     timestamptz,    -- the old secret signs too
    off_reason        text NOT NULL DEFAULT '',
    failures          integer NOT NULL DEFAULT 0,          -- attempts in a row
    exhaustions       timestamptz[] NOT NULL DEFAULT '{}', -- the recent ones
    erasures          integer NOT NULL DEFAULT 0,          -- an attempt that spans one logs no reply
    feed_cursor       jsonb NOT NULL, -- the events before it have their deliveries
    created_at        timestamptz NOT NULL,
    PRIMARY KEY (store_id, id)
) WITH (fillfactor = 50);

-- These outlast their endpoint, as its log.
CREATE TABLE webhook_deliveries (
    store_id    text COLLATE "C" NOT NULL,
    id          bigint GENERATED ALWAYS AS IDENTITY,
    endpoint_id bigint NOT NULL,
    webhook_id  text COLLATE "C" NOT NULL,
    type        text NOT NULL,
    event_ids   text[] COLLATE "C" NOT NULL,
    event_types text[] NOT NULL,
    sealed_body bytea NOT NULL,
    people      text[] COLLATE "C", -- the identifiers of the addresses in the body
    status      text NOT NULL CHECK (status IN ('pending', 'held', 'success', 'failed', 'exhausted')),
    attempts    integer NOT NULL DEFAULT 0, -- ever begun; the latest alone may record a result
    failures    integer NOT NULL DEFAULT 0, -- on the schedule, which a replay starts again
    due_at      timestamptz,                -- null unless it is pending and its endpoint is on
    lease_until timestamptz,
    created_at  timestamptz NOT NULL,
    touched_at  timestamptz NOT NULL,       -- made, or last attempted
    PRIMARY KEY (store_id, id)
) WITH (fillfactor = 85);
CREATE INDEX webhook_deliveries_due ON webhook_deliveries (store_id, endpoint_id, due_at, id) WHERE due_at IS NOT NULL;
CREATE INDEX webhook_deliveries_undone ON webhook_deliveries (store_id, status, id) WHERE status <> 'success';
CREATE INDEX webhook_deliveries_aged ON webhook_deliveries (touched_at) WHERE due_at IS NULL;

CREATE TABLE webhook_attempts (
    store_id      text COLLATE "C" NOT NULL,
    delivery_id   bigint NOT NULL,
    number        integer NOT NULL,
    at            timestamptz NOT NULL,
    status        text NOT NULL CHECK (status IN ('success', 'failed', 'exhausted')),
    http_status   integer NOT NULL,
    milliseconds  integer NOT NULL,
    failure       text NOT NULL,
    sealed_reply  bytea, -- null if it was empty, or an erasure has cleared it
    next_retry_at timestamptz,
    PRIMARY KEY (store_id, delivery_id, number)
);
CREATE INDEX webhook_attempts_aged ON webhook_attempts (at);

CREATE TABLE idempotency_keys (
    store_id     text COLLATE "C" NOT NULL,
    key          text COLLATE "C" NOT NULL, -- a keyed hash of the caller and their key
    claimed_at   timestamptz NOT NULL,
    sealed_reply bytea, -- null until it is answered, and once an erasure has cleared it
    PRIMARY KEY (store_id, key)
);
CREATE INDEX idempotency_keys_aged ON idempotency_keys (claimed_at);

CREATE TABLE sources (
    store_id      text COLLATE "C" NOT NULL,
    id            bigint GENERATED ALWAYS AS IDENTITY,
    token         text COLLATE "C" NOT NULL UNIQUE,
    preset        text NOT NULL,
    description   text NOT NULL,
    sealed_secret bytea NOT NULL,
    overrides     jsonb NOT NULL,
    mapping       jsonb NOT NULL,
    silence_hours   integer NOT NULL,
    quiet_at      timestamptz, -- when silence raises an alert; null once it has
    heard_at      timestamptz,
    refusal       text NOT NULL DEFAULT '',
    refused_at    timestamptz,
    created_at    timestamptz NOT NULL,
    PRIMARY KEY (store_id, id)
) WITH (fillfactor = 50);
CREATE INDEX sources_quiet ON sources (quiet_at);

-- What became of each event. Its body is in inbox_events.
CREATE TABLE source_events (
    store_id    text COLLATE "C" NOT NULL,
    source_id   bigint NOT NULL,
    id          bigint GENERATED ALWAYS AS IDENTITY,
    key         bytea NOT NULL,
    type        text NOT NULL,
    action      text NOT NULL,
    outcome     text NOT NULL,
    received_at timestamptz NOT NULL,
    PRIMARY KEY (store_id, source_id, id)
);
CREATE INDEX source_events_aged ON source_events (received_at);
