-- +goose Up

-- What the gate needs stands in rows that it reads anyway.
ALTER TABLE stores
    ADD storefront_consent boolean NOT NULL DEFAULT false,
    ADD link_url           text NOT NULL DEFAULT '', -- of link_hosts.host, while it leads here
    ADD plan_lapsed        boolean NOT NULL DEFAULT false;
ALTER TABLE accounts ADD approved_templates text[] COLLATE "C" NOT NULL DEFAULT '{}';

CREATE OR REPLACE FUNCTION hold(store stores) RETURNS text LANGUAGE sql STABLE
    RETURN CASE WHEN (SELECT paused FROM fleet) THEN 'host' WHEN store.plan_lapsed THEN 'plan' ELSE '' END;

-- What the storefront asks. A version fixes all that a shopper reads.
CREATE TABLE prompts (
    store_id   text COLLATE "C" NOT NULL,
    version    integer NOT NULL,
    store_name text NOT NULL,
    channels   text[] NOT NULL,
    question   jsonb NOT NULL, -- by language, with placeholders
    texts      jsonb NOT NULL, -- by language, as shown
    PRIMARY KEY (store_id, version)
);
CREATE TRIGGER immutable BEFORE UPDATE ON prompts EXECUTE FUNCTION refuse_update();

-- A storefront's post and the store's own cart each write their half of a row, in
-- either order. A whole row becomes grants in the ledger, and is deleted.
CREATE TABLE opt_ins (
    store_id         text COLLATE "C" NOT NULL,
    cart_id          text COLLATE "C" NOT NULL,
    identifier       text COLLATE "C" NOT NULL, -- of the customer
    posted_at        timestamptz,
    version          integer,                   -- of the prompt
    language         text,
    manner           text,
    sealed_addresses bytea,
    expires_at       timestamptz NOT NULL,
    PRIMARY KEY (store_id, cart_id, identifier)
);
CREATE INDEX opt_ins_unmatched ON opt_ins (store_id, posted_at) WHERE sealed_addresses IS NULL;
CREATE INDEX opt_ins_by_person ON opt_ins (store_id, identifier); -- for erasure
CREATE INDEX opt_ins_due ON opt_ins (store_id, expires_at);

CREATE TABLE prompt_totals (
    store_id text COLLATE "C" NOT NULL,
    event    text COLLATE "C" NOT NULL,
    count    bigint NOT NULL,
    PRIMARY KEY (store_id, event)
) WITH (fillfactor = 50);

-- The templates that Awda has submitted, as the service last described them.
CREATE TABLE templates (
    store_id   text COLLATE "C" NOT NULL,
    account_id bigint NOT NULL,
    name       text COLLATE "C" NOT NULL,
    status     text NOT NULL,
    reason     text NOT NULL,
    PRIMARY KEY (store_id, account_id, name)
);

CREATE TABLE template_checks (
    store_id    text COLLATE "C" PRIMARY KEY,
    request     bigint NOT NULL DEFAULT 0, -- counts them, so that none is lost to a check under way
    failures    integer NOT NULL DEFAULT 0,
    failure     text NOT NULL DEFAULT '',
    due_at      timestamptz,
    lease_until timestamptz
);
CREATE INDEX template_checks_due ON template_checks (due_at);

-- A store's unfinished sign-up with the host's Meta app.
CREATE TABLE signups (
    store_id     text COLLATE "C" PRIMARY KEY,
    business_id  text NOT NULL,
    number_id    text NOT NULL,
    sealed_token bytea NOT NULL,
    step         text NOT NULL, -- the next one
    failure      text NOT NULL
);

-- Whose each signed-up number is, and so where the app's callbacks go.
CREATE TABLE signed_up_numbers (
    number_id   text COLLATE "C" PRIMARY KEY,
    store_id    text COLLATE "C" NOT NULL,
    business_id text COLLATE "C" NOT NULL,
    account_id  bigint,     -- null until the sign-up is finished
    held_until  timestamptz -- for a sign-up under way
);
CREATE INDEX signed_up_numbers_by_business ON signed_up_numbers (business_id);

CREATE TABLE replies (
    store_id    text COLLATE "C" NOT NULL,
    cart_id     text COLLATE "C" NOT NULL,
    id          bigint GENERATED ALWAYS AS IDENTITY,
    attempt     integer NOT NULL,
    at          timestamptz NOT NULL,
    sealed_text bytea NOT NULL,
    PRIMARY KEY (store_id, cart_id, id)
);

CREATE TABLE link_hosts (
    store_id    text COLLATE "C" PRIMARY KEY,
    host        text COLLATE "C" NOT NULL UNIQUE,
    checked_at  timestamptz NOT NULL, -- when it last led here
    failures    integer NOT NULL DEFAULT 0,
    due_at      timestamptz NOT NULL,
    lease_until timestamptz
);
CREATE INDEX link_hosts_due ON link_hosts (due_at);
ALTER TABLE links ADD host text COLLATE "C" NOT NULL DEFAULT ''; -- that the message named

-- The latest of each kind of event, by the events' own times.
CREATE TABLE plans (
    store_id        text COLLATE "C" PRIMARY KEY,
    trial_at        timestamptz,
    trial_ended_at  timestamptz,
    subscribed_at   timestamptz,
    unsubscribed_at timestamptz,
    waived_at       timestamptz -- the time of the lapse whose hold the host lifted
);

CREATE INDEX inbox_queue_waiting ON inbox_queue (store_id, due_at) WHERE status = 'waiting';

-- Who is told of a store's alerts: those that its owner chose, or else its own address.
CREATE TABLE contacts (
    store_id      text COLLATE "C" PRIMARY KEY,
    sealed_own    bytea,
    sealed_chosen bytea
);

-- Where a guest's invitations are sent.
CREATE TABLE invitees (
    store_id       text COLLATE "C" NOT NULL,
    member_id      bigint NOT NULL,
    sealed_address bytea NOT NULL,
    PRIMARY KEY (store_id, member_id),
    FOREIGN KEY (store_id, member_id) REFERENCES members ON DELETE CASCADE
);

ALTER TABLE alerts ADD mailed_at timestamptz;
CREATE INDEX alerts_mailed ON alerts (store_id, kind, subject, mailed_at) WHERE mailed_at IS NOT NULL;

-- The open alerts that are yet to be emailed. A condition that comes and goes is
-- emailed once a day.
-- +goose StatementBegin
CREATE FUNCTION unmailed_alerts(now timestamptz) RETURNS SETOF alerts LANGUAGE sql STABLE AS $$
    SELECT * FROM alerts this WHERE resolved_at IS NULL AND mailed_at IS NULL AND NOT EXISTS (
        SELECT FROM alerts WHERE store_id = this.store_id AND kind = this.kind AND subject = this.subject AND mailed_at > now - interval '24 hours')
$$;
-- +goose StatementEnd

-- Awda's own email, until it is sent. The store's id is empty for the host's.
CREATE TABLE letters (
    store_id       text COLLATE "C" NOT NULL,
    id             bigint GENERATED ALWAYS AS IDENTITY,
    sealed_message bytea NOT NULL,
    failures       integer NOT NULL DEFAULT 0,
    due_at         timestamptz NOT NULL,
    lease_until    timestamptz,
    PRIMARY KEY (store_id, id)
);
