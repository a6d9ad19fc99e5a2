-- +goose Up

-- What one transaction did to one cart: the read that it stored, and the changes that followed. Most of a row is its key
-- and its cause, so they share one. The columns of fixed width come first, which leaves no gaps between the others.
CREATE TABLE cart_history (
    at          timestamptz NOT NULL,
    tx          xid8 NOT NULL DEFAULT pg_current_xact_id(),
    read_at     timestamptz,               -- null unless the row holds the read
    read        integer NOT NULL,          -- the number of the cart's latest read; 0 if there was none
    sequence    integer NOT NULL,          -- of the first change; 0 if there is none
    planned     smallint,                  -- which change the plan belongs to, from 1
    store_id    text COLLATE "C" NOT NULL,
    cart_id     text COLLATE "C" NOT NULL,
    actor       text,                      -- of the changes
    trigger     text NOT NULL,
    event_key   bytea,
    sealed_note bytea,
    result      text,                      -- of the read: the cart's status, "not_found" or "failed"
    changes     json,                      -- each is [from, to, reason, policy version], and for a message [..., attempt, outcome]
    plan        bytea,                     -- this and the snapshot are JSON, packed unless they begin with a brace
    snapshot    bytea                      -- null if the read gave none, or the same as the last
);

-- Older rows are carried over one by one, and are not packed.
INSERT INTO cart_history (store_id, cart_id, read, sequence, at, tx, actor, trigger, event_key, sealed_note, changes, planned, plan)
SELECT store_id, cart_id, coalesce(read, 0), sequence, at, tx, actor, trigger, event_key, sealed_note,
    json_build_array(json_build_array(from_state, to_state, reason, policy_version, attempt, outcome)),
    CASE WHEN facts IS NOT NULL THEN 1 END, convert_to(facts::text, 'UTF8')
FROM cart_log;

-- The reads get the oldest transaction id, so that no feed has to pass over them.
INSERT INTO cart_history (store_id, cart_id, read, sequence, tx, at, read_at, trigger, result, snapshot)
SELECT store_id, cart_id, number, 0, '0', at, at, trigger, result, convert_to(snapshot::text, 'UTF8') FROM cart_reads;

DROP VIEW cart_snapshots, cart_conversions;
DROP TABLE cart_log, cart_reads;

ALTER TABLE cart_history ADD PRIMARY KEY (store_id, cart_id, read, sequence);
-- Every row meets the condition, but it keeps the index from queries that do not go by tx. While the table is small, PostgreSQL
-- might otherwise seek a cart's rows here, and go on reading all of a store's for each cart once it has grown.
CREATE INDEX cart_history_feed ON cart_history (store_id, tx) WHERE tx IS NOT NULL;
CREATE INDEX cart_history_unknown ON cart_history (store_id, at) WHERE changes::text LIKE '%"unknown"%';
CREATE TRIGGER immutable BEFORE UPDATE ON cart_history EXECUTE FUNCTION refuse_update();

-- Everything reads the table through these views.

-- One entry for each change of a cart (attempt is null) or of one of its messages. Scan facts into a pack.JSON.
CREATE VIEW cart_log AS
SELECT store_id, cart_id, sequence + nth::int - 1 AS sequence, at, tx, nullif((change ->> 4)::int, 0) AS attempt,
    change ->> 0 AS from_state, change ->> 1 AS to_state, change ->> 2 AS reason, change ->> 5 AS outcome,
    actor, trigger, event_key, (change ->> 3)::int AS policy_version, nullif(read, 0) AS read,
    CASE WHEN nth = planned THEN plan END AS facts, sealed_note
FROM cart_history, json_array_elements(changes) WITH ORDINALITY AS listed (change, nth);

-- Each read of a cart. Scan snapshot into a workflow.Snapshot.
CREATE VIEW cart_reads AS
SELECT store_id, cart_id, read AS number, read_at AS at, trigger, result, snapshot FROM cart_history WHERE read_at IS NOT NULL;

-- Each time that a cart was converted, with the total if the store's word of the purchase gave one. Such a plan is never packed.
CREATE VIEW cart_conversions AS
SELECT store_id, cart_id, stated ->> 'amount' AS total, stated ->> 'currency' AS currency
FROM cart_log, LATERAL (
    SELECT CASE WHEN get_byte(facts, 0) = ascii('{') THEN convert_from(facts, 'UTF8')::json -> 'purchase_total' END AS stated) plan
WHERE to_state = 'converted';

-- Each time that a message's outcome was recorded as unknown. Unlike cart_log, it can be searched by time.
CREATE VIEW unknown_outcomes AS
SELECT store_id, cart_id, (change ->> 4)::int AS attempt, at
FROM cart_history, json_array_elements(changes) change
WHERE changes::text LIKE '%"unknown"%' AND change ->> 1 = 'unknown';
