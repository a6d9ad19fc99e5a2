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
    tries          integer NOT NULL,
    delays         integer NOT NULL,
    due_at         timestamptz,      -- of the send or, after it, of the next lookup
    retry_at       timestamptz,
    claim          bigint,
    lease_until    timestamptz,
    account_id     bigint,
    reference      text,
    provider_id    text,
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
CREATE INDEX outbox_unsettled ON outbox (due_at) WHERE status IN ('sending', 'unknown') AND due_at IS NOT NULL;
