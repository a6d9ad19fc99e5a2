-- +goose Up

-- An operator's latest decision about a whole flood. It also covers the flood's carts that had not reached review yet.
CREATE TABLE flood_decisions (
    store_id text COLLATE "C" NOT NULL,
    likeness bigint NOT NULL,
    action   text NOT NULL CHECK (action IN ('stop', 'resume')),
    actor    text NOT NULL,
    until    timestamptz NOT NULL, -- it covers the carts that were left up to this time
    PRIMARY KEY (store_id, likeness)
);
