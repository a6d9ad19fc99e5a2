-- +goose Up

-- A policy that is to be published at a set time and, if it has an end, to give way to the earlier one again.
CREATE TABLE seasons (
    store_id  text COLLATE "C" NOT NULL,
    id        bigint GENERATED ALWAYS AS IDENTITY,
    revision  integer NOT NULL,           -- counts its changes
    name      text NOT NULL,
    state     text NOT NULL CHECK (state IN ('scheduled', 'running', 'missed', 'ended', 'published', 'cancelled')),
    starts_at timestamptz NOT NULL,
    ends_at   timestamptz,
    document  jsonb NOT NULL,
    ordinary  jsonb NOT NULL,             -- the policy that it replaces, and that returns at its end
    version   integer NOT NULL DEFAULT 0, -- that its start published
    author    text NOT NULL,
    due_at    timestamptz,                -- when it must next be looked at
    PRIMARY KEY (store_id, id)
);
CREATE INDEX seasons_due ON seasons (due_at) WHERE due_at IS NOT NULL;
CREATE UNIQUE INDEX seasons_one_runs ON seasons (store_id) WHERE state = 'running';

ALTER TABLE policies
    ADD season_id  bigint NOT NULL DEFAULT 0,  -- whose start or end published the version
    ADD returns_to integer NOT NULL DEFAULT 0; -- at a season's end: the version from before that season
