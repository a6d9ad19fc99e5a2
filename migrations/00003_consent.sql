-- +goose Up

CREATE TABLE consents (
    store_id        text COLLATE "C" NOT NULL,
    identifier      text COLLATE "C" NOT NULL,
    digest          text COLLATE "C" NOT NULL, -- of the record, so that a repeat adds no row
    sealed_address  bytea NOT NULL,
    channel         text NOT NULL,
    purpose         text NOT NULL,
    status          text NOT NULL CHECK (status IN ('granted', 'revoked')),
    sealed_source   bytea NOT NULL,
    sealed_evidence bytea NOT NULL,
    dated           boolean NOT NULL, -- the record came with its own time
    at              timestamptz NOT NULL,
    last_at         timestamptz NOT NULL, -- later than "at" if an undated record was repeated
    actor           text NOT NULL,
    recorded_at     timestamptz NOT NULL,
    PRIMARY KEY (store_id, identifier, digest)
);

-- A revocation covers its address on every channel, and beats every grant but
-- one explicitly dated later.
CREATE VIEW consents_in_force AS
SELECT store_id, identifier, channel, status
FROM consents this
WHERE NOT EXISTS (
    SELECT FROM consents other
    WHERE other.store_id = this.store_id AND other.identifier = this.identifier
      AND other.status <> this.status
      AND CASE this.status
              WHEN 'revoked' THEN other.dated AND other.at > this.last_at
              ELSE NOT (this.dated AND this.at > other.last_at)
          END
);

CREATE TABLE links (
    store_id       text COLLATE "C" NOT NULL,
    cart_id        text COLLATE "C" NOT NULL,
    attempt        integer NOT NULL,
    cart_token     text COLLATE "C" NOT NULL UNIQUE, -- both tokens are keyed hashes
    stop_token     text COLLATE "C" NOT NULL UNIQUE,
    channel        text NOT NULL,
    language       text NOT NULL,
    sealed_address bytea NOT NULL,
    PRIMARY KEY (store_id, cart_id, cart_token)
);
