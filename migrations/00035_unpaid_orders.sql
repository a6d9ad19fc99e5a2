-- +goose Up

-- An unpaid order is kept in carts, under its order's id with a prefix. This is shop.CartID.Kind.
CREATE FUNCTION kind(cart_id text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN starts_with(cart_id, 'order:') THEN 'unpaid_order' ELSE 'cart' END;

CREATE INDEX carts_unpaid ON carts (store_id, heard_at, id) WHERE kind(id) = 'unpaid_order';

ALTER TABLE state_totals ADD COLUMN kind text COLLATE "C" NOT NULL DEFAULT 'cart';
ALTER TABLE state_totals DROP CONSTRAINT state_totals_pkey, ADD PRIMARY KEY (store_id, kind, state, reason, slot);

ALTER TABLE orders
    ADD COLUMN placed_by   timestamptz, -- the latest that it can have been placed, since a store may date it early
    ADD COLUMN unpaid_at   timestamptz, -- when it was first seen waiting for payment
    ADD COLUMN pay_by      timestamptz, -- the deadline that it had then
    ADD COLUMN moved_on_at timestamptz; -- when it was first seen in any other state

CREATE INDEX orders_unpaid_by_number ON orders (store_id, number) WHERE unpaid_at IS NOT NULL;

ALTER TABLE templates ADD COLUMN category text NOT NULL DEFAULT ''; -- Meta's
ALTER TABLE outbox ADD COLUMN utility boolean; -- true if it went in a utility template, which has a price of its own
ALTER TABLE prices ADD COLUMN whatsapp_utility numeric;
