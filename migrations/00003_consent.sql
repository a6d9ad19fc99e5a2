-- +goose Up

CREATE TABLE consents (
    store_id        text COLLATE "C" NOT NULL,
    identifier      text COLLATE "C" NOT NULL,
    digest          text COLLATE "C" NOT NULL, -- of the record, so that a repeat adds no row
    sealed_address  bytea NOT NULL,
    channel         text NOT NULL,
    purpose         text NOT NULL,
    status          text NOT NULL CHECK (status IN ('granted', 'revoked', 'bounced')),
    sealed_source   bytea NOT NULL,
    sealed_evidence bytea NOT NULL,
    dated           boolean NOT NULL, -- the record came with its own time
    imported        boolean NOT NULL,
    at              timestamptz NOT NULL,
    last_at         timestamptz NOT NULL, -- later than "at" if an undated record was repeated
    actor           text NOT NULL,
    recorded_at     timestamptz NOT NULL,
    PRIMARY KEY (store_id, identifier, digest)
);

-- A revocation covers its address on every channel. It and a bounce stand until
-- a grant that is explicitly dated later, and was not imported. A bounce takes
-- no grant away.
CREATE VIEW consents_judged AS
SELECT *, NOT EXISTS (
    SELECT FROM consents other
    WHERE other.store_id = this.store_id AND other.identifier = this.identifier
      AND CASE this.status
              WHEN 'granted' THEN other.status = 'revoked' AND NOT (this.dated AND NOT this.imported AND this.at > other.last_at)
              ELSE other.status = 'granted' AND other.dated AND NOT other.imported AND other.at > this.last_at
          END
) AS in_force
FROM consents this;

CREATE VIEW consents_in_force AS
SELECT store_id, identifier, channel, status FROM consents_judged WHERE in_force;

-- The merchant's statements of how checkout collects consent.
CREATE TABLE attestations (
    store_id         text COLLATE "C" NOT NULL,
    id               bigint GENERATED ALWAYS AS IDENTITY,
    sealed_statement bytea, -- NULL withdraws the one before
    actor            text NOT NULL,
    at               timestamptz NOT NULL,
    PRIMARY KEY (store_id, id)
);
CREATE TRIGGER immutable BEFORE UPDATE ON attestations EXECUTE FUNCTION refuse_update();

-- +goose StatementBegin
CREATE FUNCTION attested(store text) RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT (SELECT sealed_statement FROM attestations WHERE store_id = store ORDER BY id DESC LIMIT 1) IS NOT NULL
$$;
-- +goose StatementEnd

CREATE TABLE links (
    store_id       text COLLATE "C" NOT NULL,
    cart_id        text COLLATE "C" NOT NULL,
    attempt        integer NOT NULL,
    cart_token     text COLLATE "C" NOT NULL UNIQUE, -- both tokens are keyed hashes
    stop_token     text COLLATE "C" NOT NULL UNIQUE,
    channel        text NOT NULL,
    language       text NOT NULL,
    sealed_address bytea NOT NULL,
    utm            json,
    stop_seen_at   timestamptz, -- the unsubscribe page was last fetched
    clicks         integer NOT NULL DEFAULT 0,
    PRIMARY KEY (store_id, cart_id, cart_token)
);

CREATE TABLE clicks (
    store_id  text COLLATE "C" NOT NULL,
    cart_id   text COLLATE "C" NOT NULL,
    id        bigint GENERATED ALWAYS AS IDENTITY,
    attempt   integer NOT NULL,
    at        timestamptz NOT NULL,
    suspicion text, -- why it was probably not the shopper
    PRIMARY KEY (store_id, cart_id, id)
);
