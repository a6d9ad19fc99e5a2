-- +goose Up

-- A paused account is probed with one waiting message at a time, until one goes through.
ALTER TABLE accounts
    ADD paused_at   timestamptz,
    ADD fails_late  boolean NOT NULL DEFAULT false, -- it accepts messages and fails them afterwards
    ADD probes      integer NOT NULL DEFAULT 0,
    ADD probe_at    timestamptz,
    ADD resume_at   timestamptz, -- unless the probe that it has accepted fails before then
    ADD resumed_at  timestamptz;
UPDATE accounts SET paused_at = connected_at, probe_at = connected_at WHERE paused_by IS NOT NULL AND replaced_at IS NULL;
CREATE INDEX accounts_resuming ON accounts (resume_at) WHERE resume_at IS NOT NULL;

-- Each account is checked in the background. Those that are already stored are due at once.
ALTER TABLE accounts
    ADD check_due_at   timestamptz NOT NULL DEFAULT 'epoch',
    ADD lease_until    timestamptz,
    ADD check_failures integer NOT NULL DEFAULT 0,
    ADD check_failure  text NOT NULL DEFAULT '',
    ADD daily_limit    integer NOT NULL DEFAULT 0; -- people in any 24 hours; zero for no limit
CREATE INDEX accounts_check_due ON accounts (check_due_at) WHERE replaced_at IS NULL;

ALTER TABLE outbox
    ADD suspected_at timestamptz,                    -- it last failed in a way that may be the account's fault
    ADD excused      boolean NOT NULL DEFAULT false; -- the fault was the account's, so the step may use this channel again
CREATE INDEX outbox_suspected ON outbox (store_id, account_id, suspected_at) WHERE suspected_at IS NOT NULL;

-- What is left of an account's daily limit. After a crash it is simply counted again.
ALTER TABLE paces
    ADD allowance   integer NOT NULL DEFAULT 0,
    ADD counted_for integer NOT NULL DEFAULT 0, -- the limit in force when it was counted
    ADD recount_at  timestamptz;
