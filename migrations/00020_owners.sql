-- +goose Up

-- The consent ledger and the alerts now log their own events, and the alerts know which are yet to be emailed.
DROP TRIGGER logged ON consents;
DROP TRIGGER raised ON alerts;
DROP TRIGGER resolved ON alerts;
DROP FUNCTION log_consents, log_alert, unmailed_alerts;

-- The workflow publishes these views, so that no other package depends on how it stores things.

-- Each read of a cart. The columns after result are null if the read found no cart, or the same as the read before.
CREATE VIEW cart_snapshots AS
SELECT store_id, cart_id, number, at, result,
    parsed -> 'cart' AS cart, -- a shop.Cart
    parsed -> 'cart' -> 'total' ->> 'amount' AS total,
    parsed -> 'cart' -> 'total' ->> 'currency' AS currency,
    parsed -> 'cart' -> 'person' ->> 'customer' AS customer_id,
    parsed ->> 'phone' AS phone, -- these two are identifiers
    parsed ->> 'email' AS email,
    parsed ->> 'email_domain' AS email_domain,
    (parsed -> 'landline')::boolean AS landline
FROM cart_reads, LATERAL (SELECT snapshot::jsonb AS parsed OFFSET 0) once; -- or each column would parse it again

-- Each time that a cart was converted, with the total if the store's word of the purchase gave one.
CREATE VIEW cart_conversions AS
SELECT store_id, cart_id, facts -> 'purchase_total' ->> 'amount' AS total, facts -> 'purchase_total' ->> 'currency' AS currency
FROM cart_log WHERE to_state = 'converted';

-- The identifiers of the addresses that some customer has been seen with.
CREATE VIEW addresses_of_customers AS SELECT store_id, address FROM customer_addresses;
