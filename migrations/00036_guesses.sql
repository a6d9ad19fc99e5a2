-- +goose Up

-- When a storefront's post last matched a cart of the store's. No public request writes here, so a flood cannot block it.
CREATE TABLE opt_in_matches (
    store_id text COLLATE "C" PRIMARY KEY,
    last_at  timestamptz NOT NULL
);

-- When each of a store's events first and last came by each kind of hook. A refused delivery leaves no other trace.
CREATE TABLE hook_deliveries (
    store_id text COLLATE "C" NOT NULL,
    event    text COLLATE "C" NOT NULL,
    hook     text COLLATE "C" NOT NULL CHECK (hook IN ('own', 'own_refused', 'other')),
    first_at timestamptz NOT NULL,
    last_at  timestamptz NOT NULL,
    PRIMARY KEY (store_id, event, hook)
) WITH (fillfactor = 50);

-- What the dashboard's tokens have named. It may be no store that Awda knows.
CREATE TABLE dashboard_visits (
    store_id text COLLATE "C" NOT NULL,
    visitor  text COLLATE "C" NOT NULL, -- a keyed hash of the user's id
    last_at  timestamptz NOT NULL,
    PRIMARY KEY (store_id, visitor)
);
CREATE INDEX dashboard_visits_by_visitor ON dashboard_visits (visitor);

-- The latest measurement, by `awda doctor`, of how soon each kind of read shows a purchase.
CREATE TABLE purchase_timings (
    store_id      text COLLATE "C" NOT NULL,
    read          text COLLATE "C" NOT NULL,
    measured_at   timestamptz NOT NULL,
    missing_after interval NOT NULL, -- zero if no read lacked it
    shown_after   interval NOT NULL, -- zero if no read showed it
    PRIMARY KEY (store_id, read)
);

-- A store has a row only while it has new events to judge, or an alert that may have to end.
CREATE TABLE guess_reviews (
    store_id text COLLATE "C" PRIMARY KEY,
    due_at   timestamptz NOT NULL
);
CREATE INDEX guess_reviews_due ON guess_reviews (due_at);
