-- +goose Up

CREATE TABLE carts (
    store_id          text COLLATE "C" NOT NULL,
    id                text COLLATE "C" NOT NULL,
    state             text COLLATE "C" NOT NULL,
    reason            text NOT NULL,
    policy_version    integer NOT NULL,
    identifiers       text[] COLLATE "C" NOT NULL, -- every one that the cart has been seen with
    heard_at          timestamptz NOT NULL,
    observed_at       timestamptz NOT NULL,        -- last entered "observed"
    changed_at        timestamptz NOT NULL,
    last_activity     timestamptz,
    status_changed_at timestamptz,
    bought_at         timestamptz,                 -- null if the store did not say when
    order_id          text,
    arm               text,
    draw              text,                        -- reminded or holdout; it outlasts a spell in shadow
    rollout_percent   integer NOT NULL,            -- these two were in force when the arm was set
    holdout_percent   integer NOT NULL,
    forgiven_attempts integer NOT NULL,            -- failures up to this attempt bar no channel
    log_length        integer NOT NULL,
    read_count        integer NOT NULL,
    snapshot_read     integer NOT NULL,            -- the read that holds the latest snapshot
    read_failures     integer NOT NULL,
    verified_at       timestamptz,                 -- of the latest successful read
    swept             boolean NOT NULL,            -- only a sweep has named it, so its first read can wait
    contradictions    integer NOT NULL,            -- in a row, between the store's list and its details
    contradicted_at   timestamptz,                 -- the first of them
    audience          text,                        -- first_time or returning, once the store has been asked
    likeness          bigint,                      -- of its items when first seen; null once an operator has vouched for it
    left_at           timestamptz,                 -- its activity then, to the minute
    verify_at         timestamptz,                 -- an observed cart is not read sooner
    read_at           timestamptz,                 -- verify_at, while nothing else holds the cart back
    wake_at           timestamptz,
    lease_until       timestamptz,
    PRIMARY KEY (store_id, id)
) WITH (fillfactor = 85);
CREATE INDEX carts_wake ON carts (store_id, wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX carts_read ON carts (store_id, swept, read_at) WHERE read_at IS NOT NULL;
CREATE INDEX carts_listing ON carts (state, store_id, heard_at, id);
CREATE INDEX carts_by_reason ON carts (store_id, reason, heard_at, id) WHERE reason <> '';

-- Running totals, so that no page counts carts. Each is the sum over its slots,
-- which keep concurrent writers apart.
CREATE TABLE state_totals (
    store_id text COLLATE "C" NOT NULL,
    state    text COLLATE "C" NOT NULL,
    reason   text COLLATE "C" NOT NULL,
    slot     integer NOT NULL,
    carts    bigint NOT NULL,
    PRIMARY KEY (store_id, state, reason, slot)
) WITH (fillfactor = 50);

CREATE TABLE day_totals (
    store_id text COLLATE "C" NOT NULL,
    day      date NOT NULL, -- in the store's time zone
    event    text COLLATE "C" NOT NULL,
    currency text COLLATE "C" NOT NULL,
    slot     integer NOT NULL,
    count    bigint NOT NULL,
    amount   numeric NOT NULL,
    PRIMARY KEY (store_id, day, event, currency, slot)
) WITH (fillfactor = 70);

-- carts.identifiers the other way round, kept apart because it rarely changes.
CREATE TABLE cart_people (
    store_id   text COLLATE "C" NOT NULL,
    identifier text COLLATE "C" NOT NULL,
    cart_id    text COLLATE "C" NOT NULL,
    PRIMARY KEY (store_id, identifier, cart_id)
);

-- How many carts with the same items were left in each minute.
CREATE TABLE cart_counts (
    store_id text COLLATE "C" NOT NULL,
    minute   timestamptz NOT NULL,
    likeness bigint NOT NULL,
    carts    integer NOT NULL,
    PRIMARY KEY (store_id, minute, likeness)
);

-- One entry for each change of a cart (attempt is null) or of one of its messages.
CREATE TABLE cart_log (
    store_id       text COLLATE "C" NOT NULL,
    cart_id        text COLLATE "C" NOT NULL,
    sequence       integer NOT NULL,
    at             timestamptz NOT NULL,
    tx             xid8 NOT NULL DEFAULT pg_current_xact_id(),
    attempt        integer,
    from_state     text NOT NULL,
    to_state       text NOT NULL,
    reason         text NOT NULL,
    actor          text NOT NULL,
    trigger        text NOT NULL,
    event_key      bytea,
    policy_version integer NOT NULL,
    read           integer, -- the cart's latest read at the time
    facts          json,
    sealed_note    bytea,
    PRIMARY KEY (store_id, cart_id, sequence)
);
CREATE TRIGGER immutable BEFORE UPDATE ON cart_log EXECUTE FUNCTION refuse_update();

CREATE TABLE cart_reads (
    store_id text COLLATE "C" NOT NULL,
    cart_id  text COLLATE "C" NOT NULL,
    number   integer NOT NULL,
    at       timestamptz NOT NULL,
    trigger  text NOT NULL,
    result   text NOT NULL, -- the cart's status, "not_found" or "failed"
    snapshot json,          -- null if there is none, or it repeats the last one
    PRIMARY KEY (store_id, cart_id, number)
);

CREATE TABLE orders (
    store_id        text COLLATE "C" NOT NULL,
    id              text COLLATE "C" NOT NULL,
    number          text,
    placed_at       timestamptz NOT NULL,
    as_of           timestamptz NOT NULL, -- the time of the event or read behind the columns below
    status          text,
    total           numeric,
    currency        text,
    payment_method  text,
    pending_payment boolean NOT NULL,
    coupon_codes    json,
    PRIMARY KEY (store_id, id)
);

CREATE INDEX orders_with_coupons ON orders (store_id, placed_at) WHERE coupon_codes IS NOT NULL;

-- An order's person, and the carts that it names.
CREATE TABLE order_people (
    store_id   text COLLATE "C" NOT NULL,
    identifier text COLLATE "C" NOT NULL,
    order_id   text COLLATE "C" NOT NULL,
    PRIMARY KEY (store_id, identifier, order_id)
);

-- For each of a customer's id, phone and email, all of them.
CREATE TABLE customer_aliases (
    store_id   text COLLATE "C" NOT NULL,
    identifier text COLLATE "C" NOT NULL,
    aliases    text[] COLLATE "C" NOT NULL,
    PRIMARY KEY (store_id, identifier)
);

CREATE TABLE customers (
    store_id   text COLLATE "C" NOT NULL,
    identifier text COLLATE "C" NOT NULL,
    muted      boolean NOT NULL,
    as_of      timestamptz NOT NULL,
    PRIMARY KEY (store_id, identifier)
);

-- Each person's arm at first eligibility. "person" is the identifier that the
-- draw was made from, and later identifiers inherit it.
CREATE TABLE arms (
    store_id        text COLLATE "C" NOT NULL,
    identifier      text COLLATE "C" NOT NULL,
    person          text COLLATE "C" NOT NULL,
    arm             text NOT NULL,
    rollout_percent integer NOT NULL,
    holdout_percent integer NOT NULL,
    assigned_at     timestamptz NOT NULL,
    PRIMARY KEY (store_id, identifier)
);

-- Which of the names have a stop that a permit's locks do not hold still: those that are not applied
-- yet, and those that are applied without a person's lock. One query sees a
-- stop on one side or the other, even while it crosses.
-- +goose StatementBegin
CREATE FUNCTION stops(store text, names text[]) RETURNS SETOF text LANGUAGE sql STABLE AS $$
    SELECT unnest(names) INTERSECT SELECT unnest(stops) FROM inbox_queue WHERE store_id = store AND stops IS NOT NULL
    UNION
    SELECT '*' FROM stores WHERE id = store AND connection <> 'ok'
    UNION
    SELECT name FROM unnest(names) name WHERE EXISTS (
        SELECT FROM consents_in_force WHERE store_id = store AND identifier = name AND status = 'revoked' OFFSET 0)
$$;
-- +goose StatementEnd
