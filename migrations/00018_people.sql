-- +goose Up

-- Which customers have been seen with each address. A row has the customer's id or,
-- where only that was kept, its identifier.
CREATE TABLE customer_addresses (
    store_id            text COLLATE "C" NOT NULL,
    address             text COLLATE "C" NOT NULL,
    customer_id         text COLLATE "C" NOT NULL,
    customer_identifier text COLLATE "C" NOT NULL DEFAULT '',
    PRIMARY KEY (store_id, address, customer_id, customer_identifier)
);
CREATE INDEX customer_addresses_by_customer ON customer_addresses (store_id, customer_id);

-- An opt-out of the address stops whoever has the identifier, because a reminder
-- of their cart went there. This holds also when the address no longer links carts.
CREATE TABLE messaged_addresses (
    store_id   text COLLATE "C" NOT NULL,
    identifier text COLLATE "C" NOT NULL,
    address    text COLLATE "C" NOT NULL,
    PRIMARY KEY (store_id, identifier, address)
);
CREATE INDEX messaged_addresses_by_address ON messaged_addresses (store_id, address);

-- The identifiers of erased shoppers, and of their carts that had a reminder.
CREATE TABLE erasures (
    store_id    text COLLATE "C" NOT NULL,
    erased      text COLLATE "C" NOT NULL,
    at          timestamptz NOT NULL, -- the same for all of one shopper's
    of_customer boolean NOT NULL,     -- the shopper's customer id is among them
    PRIMARY KEY (store_id, erased)
);
CREATE INDEX erasures_by_shopper ON erasures (store_id, at);

ALTER TABLE carts
    ADD customer_id text COLLATE "C",
    ADD borrowed    text[] COLLATE "C" NOT NULL DEFAULT '{}', -- the identifiers that only a customer's record tied to it
    ADD erased      boolean NOT NULL DEFAULT false;           -- the row is all that is kept, and only holds the cart stopped
ALTER TABLE orders
    ADD customer_id text COLLATE "C",
    ADD erased      boolean NOT NULL DEFAULT false; -- only its time is kept

-- Whom each stored event is about, so that an erasure need not read the others.
CREATE TABLE inbox_mentions (
    store_id  text COLLATE "C" NOT NULL,
    mentioned text COLLATE "C" NOT NULL,
    key       bytea NOT NULL,
    PRIMARY KEY (store_id, mentioned, key)
);
CREATE INDEX inbox_mentions_by_event ON inbox_mentions (store_id, key);

-- The events that have left the queue, and whose mentions are yet to be noted.
CREATE TABLE inbox_unindexed (
    store_id text COLLATE "C" NOT NULL,
    key      bytea NOT NULL,
    PRIMARY KEY (store_id, key)
);
INSERT INTO inbox_unindexed
SELECT store_id, key FROM inbox_events WHERE sealed_body IS NOT NULL AND source <> 'awda'
EXCEPT SELECT store_id, key FROM inbox_queue;

-- The addresses in an endpoint's reply. "*" stands for anyone's.
ALTER TABLE webhook_attempts ADD people text[] COLLATE "C" DEFAULT '{*}';
ALTER TABLE webhook_attempts ALTER people DROP DEFAULT;
CREATE INDEX webhook_attempts_by_person ON webhook_attempts USING gin (people) WHERE sealed_reply IS NOT NULL;
CREATE INDEX webhook_deliveries_by_person ON webhook_deliveries USING gin (people);
CREATE INDEX event_log_by_subject ON event_log (store_id, subject);

-- The rest works out these facts for the rows that exist.

CREATE TEMPORARY TABLE seen ON COMMIT DROP AS
SELECT store_id, cart_id, number, coalesce(snapshot -> 'cart' -> 'person' ->> 'customer', '') AS customer_id,
    array_remove(ARRAY[snapshot ->> 'phone', snapshot ->> 'email'], NULL) COLLATE "C" AS addresses
FROM cart_reads WHERE snapshot IS NOT NULL;
ANALYZE seen;

-- A cart's identifiers begin with those of its first sighting, of which there are at most three.
UPDATE carts c SET customer_id = r.customer_id,
    borrowed = ARRAY(SELECT unnest(c.identifiers[r.first + 1:]) EXCEPT SELECT unnest(r.addresses))
FROM (
    SELECT store_id, cart_id, array_agg(address) AS addresses,
        (array_agg(customer_id ORDER BY number DESC) FILTER (WHERE customer_id <> ''))[1] AS customer_id,
        (array_agg(cardinality(addresses) + (customer_id <> '')::int ORDER BY number))[1] AS first
    FROM seen LEFT JOIN unnest(addresses) address ON true GROUP BY store_id, cart_id) r
WHERE (c.store_id, c.id) = (r.store_id, r.cart_id);
UPDATE carts SET borrowed = identifiers[4:] WHERE snapshot_read = 0 AND cardinality(identifiers) > 3;

-- An erasure wrote two batches of opt-outs: its customer ids and carts, which the event
-- log does not show, and a moment later its addresses.
INSERT INTO erasures
WITH batches AS (
    SELECT store_id, at, bool_or(identifier NOT LIKE 'cart:%') AS people, bool_or(logged.subject IS NOT NULL) AS logged
    FROM consents LEFT JOIN (SELECT DISTINCT store_id, subject, at FROM event_log WHERE type = 'consent.revoked') logged
        USING (store_id, at)
    WHERE digest = 'erasure' GROUP BY store_id, at
), paired AS (
    SELECT *, CASE WHEN NOT logged AND lead(logged) OVER in_turn AND lead(at) OVER in_turn < at + interval '10 minutes'
        THEN lead(at) OVER in_turn ELSE at END AS erased_at
    FROM batches WINDOW in_turn AS (PARTITION BY store_id ORDER BY at)
)
SELECT store_id, identifier, erased_at, bool_or(people AND at < erased_at) OVER (PARTITION BY store_id, erased_at)
FROM consents JOIN paired USING (store_id, at) WHERE digest = 'erasure';
DELETE FROM consents WHERE digest = 'erasure' AND identifier LIKE 'cart:%';

-- A shopper who has agreed again since is back.
WITH returned AS (
    DELETE FROM erasures WHERE erased NOT LIKE 'cart:%' AND (store_id, at) IN (
        SELECT e.store_id, e.at FROM erasures e JOIN consents g ON (g.store_id, g.identifier) = (e.store_id, e.erased)
        WHERE g.status = 'granted' AND g.dated AND NOT g.imported AND g.at > e.at)
    RETURNING store_id, erased
)
DELETE FROM consents WHERE digest = 'erasure' AND (store_id, identifier) IN (SELECT * FROM returned);

-- Events and sweeps had gone on recording erased shoppers.
DELETE FROM customer_aliases WHERE (store_id, identifier) IN (SELECT store_id, erased FROM erasures);
DELETE FROM customers WHERE (store_id, identifier) IN (SELECT store_id, erased FROM erasures);
DELETE FROM order_people WHERE (store_id, identifier) IN (SELECT store_id, erased FROM erasures WHERE erased NOT LIKE 'cart:%');
CREATE TEMPORARY TABLE of_erased ON COMMIT DROP AS
SELECT store_id, cart_id FROM cart_people WHERE (store_id, identifier) IN (SELECT store_id, erased FROM erasures);
DELETE FROM seen WHERE (store_id, cart_id) IN (SELECT * FROM of_erased);

-- A customer's own record begins with the customer's identifier. So does a cart that
-- was never read, if its first three hold no other customer's.
CREATE TEMPORARY TABLE customer_records ON COMMIT DROP AS
SELECT store_id, aliases[1:3] AS identifiers FROM customer_aliases WHERE identifier = aliases[1];
INSERT INTO customer_addresses
SELECT store_id, unnest(addresses), customer_id, '' FROM seen WHERE customer_id <> ''
UNION
SELECT store_id, unnest(identifiers[2:3]), '', identifiers[1] FROM customer_records
UNION
SELECT store_id, unnest(identifiers[2:3]), '', identifiers[1] FROM carts c
WHERE snapshot_read = 0 AND cardinality(identifiers) >= 3
    AND NOT EXISTS (SELECT FROM of_erased e WHERE (e.store_id, e.cart_id) = (c.store_id, c.id))
    AND NOT EXISTS (SELECT FROM customer_records r WHERE r.store_id = c.store_id AND r.identifiers[1] = c.identifiers[2])
    AND NOT EXISTS (SELECT FROM customer_records r WHERE r.store_id = c.store_id AND r.identifiers[1] = c.identifiers[3]);

-- The engine unlinks the carts of a placeholder address, and empties those of an
-- erased shopper, when it next looks at them. This has it look now.
UPDATE carts SET wake_at = heard_at WHERE (store_id, id) IN (
    SELECT store_id, cart_id FROM cart_people WHERE (store_id, identifier) IN (
        SELECT store_id, address FROM customer_addresses GROUP BY store_id, address HAVING count(*) > 3)
    UNION ALL
    SELECT * FROM of_erased
    UNION ALL
    SELECT store_id, substr(erased, 6) FROM erasures WHERE erased LIKE 'cart:%');

INSERT INTO alerts (store_id, kind, subject, detail, since)
SELECT store_id, 'dead_letter_blocking', '', 'An event that could not be applied holds reminders back.', min(due_at)
FROM inbox_queue WHERE status = 'dead' AND stops IS NOT NULL AND store_id <> '' GROUP BY store_id;
