-- +goose Up

-- Each cart as it was first drawn to be reminded or held out. Nothing that a
-- reminder could have changed decides whether a cart is here.
CREATE TABLE entries (
    store_id        text COLLATE "C" NOT NULL,
    cart_id         text COLLATE "C" NOT NULL,
    at              timestamptz NOT NULL,
    person          text COLLATE "C" NOT NULL, -- as in arms
    arm             text NOT NULL,
    holdout_percent integer NOT NULL,
    policy_version  integer NOT NULL,
    variant         text NOT NULL,             -- empty if the version has none
    PRIMARY KEY (store_id, cart_id)
);
CREATE INDEX entries_by_time ON entries (store_id, at);

-- The values that carts.last_activity had before its present one, for backtests.
CREATE TABLE past_activity (
    store_id text COLLATE "C" NOT NULL,
    cart_id  text COLLATE "C" NOT NULL,
    at       timestamptz NOT NULL,
    PRIMARY KEY (store_id, cart_id, at)
);

-- Events that the inbox dropped as repeats. Rows are only added, so that no webhook waits for another.
CREATE TABLE inbox_repeats (
    store_id text COLLATE "C" NOT NULL,
    at       timestamptz NOT NULL,
    events   integer NOT NULL
);
CREATE INDEX inbox_repeats_by_time ON inbox_repeats (store_id, at);

-- The addresses whose opt-out was a report of spam.
CREATE TABLE complaints (
    store_id   text COLLATE "C" NOT NULL,
    identifier text COLLATE "C" NOT NULL,
    at         timestamptz NOT NULL,
    PRIMARY KEY (store_id, identifier)
);

-- What the merchant pays for a message, or for one part of an SMS.
CREATE TABLE prices (
    store_id text COLLATE "C" PRIMARY KEY,
    currency text NOT NULL,
    whatsapp numeric,
    sms      numeric,
    email    numeric
);

-- Each month's summary, as it stood before any of its rows went.
CREATE TABLE kept_months (
    store_id text COLLATE "C" NOT NULL,
    month    date NOT NULL, -- its first day
    summary  json NOT NULL,
    PRIMARY KEY (store_id, month)
);

ALTER TABLE stores ADD reported_from date; -- a report of earlier days may lack rows; null until any have gone
ALTER TABLE orders ADD discount numeric;   -- what its coupons took off
ALTER TABLE outbox ADD segments smallint;  -- of an SMS that was rendered

CREATE INDEX orders_by_time ON orders (store_id, placed_at, id);
CREATE INDEX order_people_by_order ON order_people (store_id, order_id);
CREATE INDEX outbox_cancelled ON outbox (store_id, created_at) WHERE status = 'cancelled';
CREATE INDEX cart_log_unknown ON cart_log (store_id, at) WHERE to_state = 'unknown';
CREATE INDEX consents_revoked ON consents (store_id, recorded_at) WHERE status = 'revoked' AND NOT imported;
