-- +goose Up

-- An owner's own limits for the guard, in every hundred messages. Null leaves the host's.
ALTER TABLE stores ADD opt_out_percent double precision, ADD complaint_percent double precision;

-- Why the guard has paused a channel, until a person resumes it. It is kept apart from the channel's account, so that
-- neither a probe nor new credentials end it.
CREATE TABLE guard_pauses (
    store_id      text COLLATE "C" NOT NULL,
    channel       text NOT NULL,
    kind          text NOT NULL, -- of its alert
    paused_at     timestamptz NOT NULL,
    counted_from  timestamptz NOT NULL,
    messages      integer NOT NULL,
    events        integer NOT NULL,
    percent       double precision NOT NULL,
    least_percent double precision NOT NULL, -- the lower bound of the true rate
    limit_percent double precision NOT NULL,
    PRIMARY KEY (store_id, channel, kind)
);
