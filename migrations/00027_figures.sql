-- +goose Up

-- The home page now shows the reports' figures. These totals were a second count, which took a cart for its order.
DROP TABLE day_totals;

-- The latest count of each store's last 30 days, for the pages that cannot wait for a new one.
CREATE TABLE recent_figures (
    store_id   text COLLATE "C" PRIMARY KEY,
    counted_at timestamptz NOT NULL,
    figures    json NOT NULL -- a report.Recent
);

-- When each of a store's recurring tasks is due. A task that has never run has no row.
CREATE TABLE report_tasks (
    store_id    text COLLATE "C" NOT NULL,
    name        text COLLATE "C" NOT NULL,
    due_at      timestamptz NOT NULL,
    lease_until timestamptz,
    PRIMARY KEY (store_id, name)
);

-- A store without a row gets the weekly email.
CREATE TABLE weekly_emails (
    store_id  text COLLATE "C" PRIMARY KEY,
    enabled   boolean NOT NULL DEFAULT true,
    last_week date -- the first day of the latest week that was dealt with
);

ALTER TABLE outbox ADD read_at timestamptz; -- when the shopper read it, if the provider says

CREATE INDEX coupons_by_time ON coupons (store_id, created_at);
