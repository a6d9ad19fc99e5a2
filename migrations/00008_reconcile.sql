-- +goose Up

-- One row for each store: when it is swept next, and how far its sweeps have come.
CREATE TABLE sweep_states (
    store_id      text COLLATE "C" PRIMARY KEY,
    enrolled_at   timestamptz NOT NULL,
    next_tick_at  timestamptz NOT NULL, -- earlier ticks are other processes' copies of the last
    requested_by  text,
    requested_for timestamptz,
    resume_at     timestamptz,          -- of the sweep under way
    due_at        timestamptz GENERATED ALWAYS AS (coalesce(resume_at, requested_for)) STORED,
    claim         bigint,
    lease_until   timestamptz,
    silent_sweeps integer NOT NULL DEFAULT 0, -- found new carts since the last cart webhook
    checkpoint    jsonb NOT NULL DEFAULT '{}'
);
CREATE INDEX sweep_states_due ON sweep_states (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE sweeps (
    store_id    text COLLATE "C" NOT NULL,
    id          bigint GENERATED ALWAYS AS IDENTITY,
    trigger     text NOT NULL,
    started_at  timestamptz NOT NULL,
    ended_at    timestamptz,
    calls       integer NOT NULL DEFAULT 0,
    cart_pages  integer NOT NULL DEFAULT 0,
    order_pages integer NOT NULL DEFAULT 0,
    ended_pass  boolean NOT NULL DEFAULT false,
    error       text NOT NULL DEFAULT '',
    PRIMARY KEY (store_id, id)
);

-- A finding with no repair yet is also the queue entry for its details call.
CREATE TABLE findings (
    store_id    text COLLATE "C" NOT NULL,
    id          bigint GENERATED ALWAYS AS IDENTITY,
    sweep_id    bigint NOT NULL,
    kind        text NOT NULL,
    about       text NOT NULL CHECK (about IN ('cart', 'order')),
    subject     text COLLATE "C" NOT NULL, -- the cart's or order's id
    detail      text NOT NULL,
    conclusive  boolean NOT NULL,          -- a sound pass did not list the cart
    found_at    timestamptz NOT NULL,
    tries       integer NOT NULL DEFAULT 0,
    tried_in    bigint NOT NULL DEFAULT 0, -- the sweep
    repair      text,
    state       text NOT NULL,             -- of the cart, after the repair
    reason      text NOT NULL,
    repaired_at timestamptz,
    PRIMARY KEY (store_id, id)
);
CREATE UNIQUE INDEX findings_open ON findings (store_id, about, subject) WHERE repair IS NULL;
CREATE INDEX findings_of_sweep ON findings (store_id, sweep_id, id);

-- The carts that the pass under way has seen in the store's list.
CREATE TABLE listed_carts (
    store_id text COLLATE "C" NOT NULL,
    cart_id  text COLLATE "C" NOT NULL,
    PRIMARY KEY (store_id, cart_id)
);

CREATE TABLE subscription_checks (
    store_id    text COLLATE "C" PRIMARY KEY,
    due_at      timestamptz,
    lease_until timestamptz,
    failures    integer NOT NULL DEFAULT 0,
    report      jsonb
);
CREATE INDEX subscription_checks_due ON subscription_checks (due_at) WHERE due_at IS NOT NULL;
