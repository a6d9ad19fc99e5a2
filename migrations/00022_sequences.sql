-- +goose Up

-- A refilled cart starts a new sequence, in which each step can be sent once more.
ALTER TABLE outbox
    ADD refill integer NOT NULL DEFAULT 0, -- 0 in the cart's first sequence
    ADD products text;                     -- the ids of those in the cart when it passed the gate, between spaces

DROP INDEX outbox_one_holds_the_step;
CREATE UNIQUE INDEX outbox_one_holds_the_step ON outbox (store_id, cart_id, refill, step) WHERE holds_step;

-- An older message is taken to have been about every product that its cart had been seen with by then.
UPDATE outbox m SET products = (
    SELECT string_agg(DISTINCT product #>> '{}', ' ')
    FROM cart_reads r, jsonb_path_query(r.snapshot::jsonb, '$.cart.items[*].product') product
    WHERE r.store_id = m.store_id AND r.cart_id = m.cart_id AND r.at <= m.permitted_at)
FROM carts c
WHERE c.store_id = m.store_id AND c.id = m.cart_id AND c.state <> 'converted' AND m.permitted_at IS NOT NULL;

-- The steps that the cart does not get, each with its reason: a list of workflow.PassedStep.
ALTER TABLE carts ADD passed_steps json;

-- A cancelled order no longer shows whether it had been paid, so that is noted while it can be seen.
ALTER TABLE orders ADD may_be_paid boolean NOT NULL DEFAULT false;
UPDATE orders SET may_be_paid = true
WHERE progress IN ('delivered', 'refunded') OR standing IN ('paid', 'payment_not_shown') AND payment_method IS DISTINCT FROM 'cod';

-- The orders that make someone a returning customer, and hold their later carts back. The others were cancelled unpaid.
CREATE VIEW real_orders AS SELECT store_id, id, placed_at FROM orders WHERE standing <> 'cancelled' OR may_be_paid;

CREATE OR REPLACE VIEW cart_snapshots AS
SELECT store_id, cart_id, number, at, result,
    parsed -> 'cart' AS cart, -- a shop.Cart
    parsed -> 'cart' -> 'total' ->> 'amount' AS total,
    parsed -> 'cart' -> 'total' ->> 'currency' AS currency,
    parsed -> 'cart' -> 'person' ->> 'customer' AS customer_id,
    parsed ->> 'phone' AS phone, -- these two are identifiers
    parsed ->> 'email' AS email,
    parsed ->> 'email_domain' AS email_domain,
    (parsed -> 'landline')::boolean AS landline,
    parsed ->> 'zone' AS zone -- of the phone's country
FROM cart_reads, LATERAL (SELECT snapshot::jsonb AS parsed OFFSET 0) once; -- or each column would parse it again
