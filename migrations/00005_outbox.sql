-- +goose Up

CREATE TABLE outbox (
    store_id       text COLLATE "C" NOT NULL,
    cart_id        text COLLATE "C" NOT NULL,
    policy_version integer NOT NULL,
    step           integer NOT NULL,
    attempt        integer NOT NULL, -- counts the cart's rows, from 1
    step_after     bigint NOT NULL,  -- nanoseconds
    final_step     boolean NOT NULL,
    channel        text COLLATE "C" NOT NULL,
    status         text NOT NULL CHECK (status IN (
        'pending', 'sending', 'sent', 'delivered', 'failed', 'unknown', 'cancelled', 'withheld')),
    reason         text NOT NULL,
    holds_step     boolean NOT NULL,
    unreachable    boolean NOT NULL,
    waived         boolean NOT NULL, -- an operator let the cart go on although the outcome is unknown
    stale          boolean NOT NULL, -- the cart was bought before the provider's answer
    hinted         boolean NOT NULL, -- an unsigned callback has asked for a lookup
    tries          integer NOT NULL,
    delays         integer NOT NULL,
    due_at         timestamptz,      -- of the send or, after it, of the next lookup
    retry_at       timestamptz,
    claim          bigint,
    lease_until    timestamptz,
    account_id     bigint,
    reference      text COLLATE "C",
    provider_id    text COLLATE "C",
    sealed_content bytea,
    created_at     timestamptz NOT NULL,
    permitted_at   timestamptz,
    answered_at    timestamptz,
    delivered_at   timestamptz,
    PRIMARY KEY (store_id, cart_id, policy_version, step, attempt) -- the idempotency key
) WITH (fillfactor = 85);

-- The key changes with the policy's version; this does not.
CREATE UNIQUE INDEX outbox_one_holds_the_step ON outbox (store_id, cart_id, step) WHERE holds_step;
CREATE INDEX outbox_pending ON outbox (store_id, channel, due_at) WHERE status = 'pending';
CREATE INDEX outbox_unsettled ON outbox (due_at) WHERE status IN ('sending', 'unknown', 'sent') AND due_at IS NOT NULL;
CREATE INDEX outbox_reference ON outbox (store_id, reference) WHERE reference IS NOT NULL;
CREATE INDEX outbox_provider_id ON outbox (store_id, provider_id) WHERE provider_id IS NOT NULL;
CREATE INDEX outbox_permitted ON outbox (store_id, permitted_at) WHERE permitted_at IS NOT NULL;

-- How fast each account may be given messages. A crash may empty it: a provider
-- that is still crowded says so again.
CREATE UNLOGGED TABLE paces (
    store_id      text COLLATE "C" NOT NULL,
    account_id    bigint NOT NULL,
    free_at       timestamptz,                -- the end of the turns given out, by the database's clock
    strikes       integer NOT NULL DEFAULT 0, -- spells of crowding, each soon after the last
    blocked_until timestamptz,
    alerted       boolean NOT NULL DEFAULT false,
    PRIMARY KEY (store_id, account_id)
) WITH (fillfactor = 50);
