-- +goose Up

-- Work that no reminder can follow is spare: it has lanes of its own, and uses only the quota that nothing else needs.
ALTER TABLE carts
    ADD COLUMN spare boolean NOT NULL DEFAULT false, -- of an unread cart
    ADD COLUMN needed_at timestamptz;                -- when an unread cart's next step would be due
UPDATE carts SET needed_at = read_at WHERE read_at IS NOT NULL;

DROP INDEX carts_read, carts_read_by_half_hour;
CREATE INDEX carts_read ON carts (store_id, swept, spare, needed_at, read_at) WHERE read_at IS NOT NULL;
CREATE INDEX carts_read_by_half_hour ON carts (half_hour_of(read_at), store_id, swept, spare, read_at) WHERE read_at IS NOT NULL;

ALTER TABLE outbox ADD COLUMN spare boolean NOT NULL DEFAULT false;
UPDATE outbox o SET spare = true FROM carts c
WHERE o.status = 'pending' AND c.store_id = o.store_id AND c.id = o.cart_id AND c.arm <> 'reminded';

DROP INDEX outbox_pending, outbox_pending_by_half_hour;
CREATE INDEX outbox_pending ON outbox (store_id, channel, spare, due_at) WHERE status = 'pending';
CREATE INDEX outbox_pending_by_half_hour ON outbox (half_hour_of(due_at), store_id, channel, spare, due_at) WHERE status = 'pending';

-- The stores whose list of orders has once lacked an announced one. Their gates never share a read of it.
CREATE TABLE lagging_lists (
    store_id text COLLATE "C" PRIMARY KEY,
    found_at timestamptz NOT NULL
);
