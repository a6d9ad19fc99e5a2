-- +goose Up

-- A row of the kind 'list' stands for the store's whole list of categories, or of groups, in the queue.
ALTER TABLE details
    DROP CONSTRAINT details_kind_check,
    ADD CONSTRAINT details_kind_check CHECK (kind IN ('product', 'customer', 'category', 'group', 'list')),
    ADD history       jsonb,                          -- a product's shop.ProductHistory
    ADD belongs_to    text[],                         -- a product's categories, a customer's groups or a category's parent; NULL if unknown
    ADD asked         boolean NOT NULL DEFAULT false, -- a read has ended, with or without success
    ADD read_at       timestamptz,                    -- of the last read that succeeded
    ADD in_doubt      boolean NOT NULL DEFAULT false, -- the last read failed, or an event has come since
    ADD events        integer NOT NULL DEFAULT 0,     -- counts them, so that a read can tell that one overtook it
    ADD watched_until timestamptz,                    -- while some cart waits for a change, the product is read again and again
    ADD purpose       text COLLATE "C" NOT NULL DEFAULT 'enrichment'; -- the shop.Purpose of the read that is due

DROP INDEX details_due;
CREATE INDEX details_due ON details (store_id, kind, purpose, due_at) WHERE due_at IS NOT NULL;

-- What was read before says nothing of stock or groups, so none of it is fresh.
UPDATE details SET fresh_until = fresh_until - interval '7 days';

ALTER TABLE carts
    ADD earlier_orders integer, -- of its person, once the store has been asked
    ADD watched        text;    -- the ids of the products whose stock or price it waits on, as words
CREATE INDEX carts_watching ON carts (store_id, id) WHERE watched IS NOT NULL;

-- Of a returning customer it was known only that there is an order. The gate counts them for a cart that is still open.
UPDATE carts SET earlier_orders = (audience = 'returning')::integer
WHERE audience = 'first_time' OR audience = 'returning' AND state IN ('converted', 'suppressed', 'expired');
ALTER TABLE carts DROP audience;

ALTER TABLE outbox
    ADD alternatives integer NOT NULL DEFAULT 0, -- how many of the steps up to the message's own only repeat an earlier step's delay
    ADD fingerprint  bigint NOT NULL DEFAULT 0;  -- a policy.Fingerprint of its wording; 0 if it is not known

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
    parsed ->> 'zone' AS zone, -- of the phone's country
    parsed ->> 'country' AS country
FROM cart_reads, LATERAL (SELECT snapshot::jsonb AS parsed OFFSET 0) once; -- or each column would parse it again
