-- +goose Up

-- Keys compare bytewise (COLLATE "C") whatever the database's locale.
-- A column named sealed_* is encrypted under AWDA_SECRET_KEY.

CREATE TABLE hash_key (
    singleton  boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    sealed_key bytea NOT NULL
);

-- Every secret key that may have sealed something.
CREATE TABLE sealing_keys (
    fingerprint bytea PRIMARY KEY
);

CREATE TABLE stores (
    id                  text COLLATE "C" PRIMARY KEY,
    mode                text NOT NULL DEFAULT 'shadow' CHECK (mode IN ('shadow', 'live')),
    paused              boolean NOT NULL DEFAULT false,
    rollout_percent     integer NOT NULL DEFAULT 100 CHECK (rollout_percent BETWEEN 0 AND 100),
    timezone            text NOT NULL DEFAULT 'Asia/Riyadh',
    language            text NOT NULL DEFAULT 'ar',
    colour              text NOT NULL DEFAULT '',
    went_live_at        timestamptz,
    pruned_at           timestamptz,

    -- The first four times are the events' own, so that arrival order is moot.
    connection          text NOT NULL CHECK (connection IN ('ok', 'reauthorize', 'uninstalled')),
    first_installed_at  timestamptz NOT NULL,
    installed_at        timestamptz,
    authorized_at       timestamptz NOT NULL,
    uninstalled_at      timestamptz,
    uninstall_heard_at  timestamptz,

    sealed_grant        bytea,
    grant_expires_at    timestamptz,
    token_rejected      boolean NOT NULL DEFAULT false,
    refusal             text, -- why the store must reauthorize
    refreshed_at        timestamptz,
    refresh_unknown     boolean NOT NULL DEFAULT false,
    refresh_failures    integer NOT NULL DEFAULT 0,
    refresh_due_at      timestamptz,
    refresh_lease_until timestamptz,

    name                text NOT NULL DEFAULT '',
    url                 text NOT NULL DEFAULT '',
    logo_url            text NOT NULL DEFAULT '',
    currency            text NOT NULL DEFAULT '',
    profile_tried       boolean NOT NULL DEFAULT false,
    profile_failures    integer NOT NULL DEFAULT 0,
    profile_due_at      timestamptz,
    profile_lease_until timestamptz
);
CREATE INDEX stores_profile_due ON stores (profile_due_at);
CREATE INDEX stores_refresh_due ON stores (refresh_due_at);

-- Backups leave its row out, which is how a restored database is known.
CREATE TABLE fleet (
    singleton  boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    paused     boolean NOT NULL DEFAULT false,
    restored   boolean NOT NULL DEFAULT false, -- and not resumed since
    resumed_at timestamptz                     -- after the latest restore
);
INSERT INTO fleet DEFAULT VALUES;

-- Why a store may not send although its merchant has not paused it, or ''.
CREATE FUNCTION hold(store stores) RETURNS text LANGUAGE sql STABLE
    RETURN CASE WHEN (SELECT paused FROM fleet) THEN 'host' ELSE '' END;

-- A second use of a refresh token revokes the store's grant. A row is committed
-- before the token is sent, so the primary key allows only one.
CREATE TABLE spent_refresh_tokens (
    store_id   text COLLATE "C" NOT NULL REFERENCES stores,
    token_hash text COLLATE "C" NOT NULL,
    intent     bigint GENERATED ALWAYS AS IDENTITY,
    spent_at   timestamptz NOT NULL,
    PRIMARY KEY (store_id, token_hash)
);

CREATE TABLE store_log (
    store_id text COLLATE "C" NOT NULL REFERENCES stores,
    id       bigint GENERATED ALWAYS AS IDENTITY,
    at       timestamptz NOT NULL,
    tx       xid8 NOT NULL DEFAULT pg_current_xact_id(),
    actor    text NOT NULL,
    setting  text NOT NULL,
    value    text NOT NULL,
    PRIMARY KEY (store_id, id)
);

-- A replaced account stays, for lookups of the messages that it sent.
CREATE TABLE accounts (
    store_id        text COLLATE "C" NOT NULL REFERENCES stores,
    id              bigint GENERATED ALWAYS AS IDENTITY,
    channel         text NOT NULL,
    provider        text NOT NULL,
    sealed_settings bytea NOT NULL,
    callback_token  text COLLATE "C" NOT NULL, -- passed on to the channel's later accounts with this provider
    connected_at    timestamptz NOT NULL,
    replaced_at     timestamptz,
    paused_by       text,
    PRIMARY KEY (store_id, id)
);
CREATE UNIQUE INDEX accounts_current ON accounts (store_id, channel) WHERE replaced_at IS NULL;
CREATE INDEX accounts_called_back ON accounts (callback_token, id);

CREATE TABLE policies (
    store_id     text COLLATE "C" NOT NULL,
    version      integer NOT NULL,
    document     jsonb NOT NULL,
    author       text NOT NULL,
    note         text NOT NULL,
    published_at timestamptz NOT NULL,
    PRIMARY KEY (store_id, version)
);

-- +goose StatementBegin
CREATE FUNCTION refuse_update() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('awda.resealing', true) = 'on' THEN
        RETURN NEW;
    END IF;
    RAISE EXCEPTION 'rows of % never change', TG_TABLE_NAME;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER immutable BEFORE UPDATE ON policies EXECUTE FUNCTION refuse_update();
