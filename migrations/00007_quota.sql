-- +goose Up

-- A crash may empty this table: a store's next reply tells its balance again.
CREATE UNLOGGED TABLE quotas (
    store_id      text COLLATE "C" PRIMARY KEY,
    version       bigint NOT NULL,
    stated_limit  bigint NOT NULL, -- calls a minute; 0 until the store has said
    balance       double precision NOT NULL,
    sweep_share   double precision NOT NULL,
    customers     double precision NOT NULL,
    refilled_at   timestamptz NOT NULL,
    blocked_until timestamptz
) WITH (fillfactor = 50);

-- The calls, to any store, that have failed since the last one that did not.
CREATE TABLE outage (
    singleton     boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    failures      integer NOT NULL DEFAULT 0,
    stores        text[],
    failed_at     timestamptz,
    backoffs      integer NOT NULL DEFAULT 0,
    blocked_until timestamptz
);
INSERT INTO outage DEFAULT VALUES;
