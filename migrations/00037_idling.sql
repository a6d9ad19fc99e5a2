-- +goose Up

-- A queue's lanes are found in an index on (half_hour_of(due), lane, due), where nothing that falls due after this half-hour is read.
CREATE FUNCTION half_hour_of(at timestamptz) RETURNS timestamptz LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN date_bin('30 minutes', at, timestamptz '2000-01-01 00:00Z');

CREATE INDEX carts_wake_by_half_hour ON carts (half_hour_of(wake_at), store_id, wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX carts_read_by_half_hour ON carts (half_hour_of(read_at), store_id, swept, read_at) WHERE read_at IS NOT NULL;
CREATE INDEX outbox_pending_by_half_hour ON outbox (half_hour_of(due_at), store_id, channel, due_at) WHERE status = 'pending';
CREATE INDEX chat_outbox_pending_by_half_hour ON chat_outbox (half_hour_of(due_at), store_id, channel, due_at) WHERE status = 'pending';
CREATE INDEX coupons_due_by_half_hour ON coupons (half_hour_of(due_at), store_id, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX details_due_by_half_hour ON details (half_hour_of(due_at), store_id, kind, purpose, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX opt_ins_due_by_half_hour ON opt_ins (half_hour_of(expires_at), store_id, expires_at);
CREATE INDEX webhook_deliveries_due_by_half_hour ON webhook_deliveries (half_hour_of(due_at), store_id, endpoint_id, due_at)
    WHERE due_at IS NOT NULL;

-- The guard starts from the harm, which is rare, and not from the stores.
CREATE INDEX outbox_harmful ON outbox (permitted_at, store_id) WHERE stale OR status = 'unknown';
CREATE INDEX consents_opted_out_lately ON consents (recorded_at, store_id) WHERE status IN ('revoked', 'unsubscribed') AND NOT imported;

CREATE INDEX alerts_unmailed ON alerts (store_id) WHERE resolved_at IS NULL AND mailed_at IS NULL;
CREATE INDEX stores_by_pruning ON stores (coalesce(pruned_at, first_installed_at));
CREATE INDEX spells_of_quota ON spells (ended_at) WHERE cause = 'quota';

-- Each store has a row for each task from its install on, so that the due ones can be read from an index.
CREATE INDEX report_tasks_due ON report_tasks (name, due_at);
INSERT INTO report_tasks (store_id, name, due_at)
SELECT id, task.name, first_installed_at + task.delay
FROM stores, (VALUES ('recounts', interval '24 hours'), ('reach checks', '24 hours'), ('weekly emails', '0')) task (name, delay)
ON CONFLICT DO NOTHING;

-- A cart enters these two only when it closes, so an open cart's changes do not pay for them.
CREATE INDEX carts_closed ON carts (store_id, changed_at)
    WHERE state NOT IN ('observed', 'verified_abandoned', 'eligible', 'scheduled', 'dispatched', 'delivered');
CREATE INDEX carts_mendable ON carts (store_id, greatest(heard_at, last_activity), id)
    WHERE reason IN ('no_consent', 'no_channel', 'before_go_live', 'sold_out', 'awaits_change');
