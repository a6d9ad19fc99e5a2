-- +goose Up

-- The ids by which WhatsApp knows the owner of an address, so that a stop under any of them reaches the address.
CREATE TABLE recipient_ids (
    store_id       text COLLATE "C" NOT NULL,
    identifier     text COLLATE "C" NOT NULL, -- of the address
    recipient_id   text COLLATE "C" NOT NULL, -- a keyed hash
    kind           text NOT NULL,
    sealed_address bytea NOT NULL,            -- an opt-out is recorded with its address
    seen_at        timestamptz NOT NULL,      -- last, to within a day
    PRIMARY KEY (store_id, identifier, recipient_id)
);
CREATE INDEX recipient_ids_by_id ON recipient_ids (store_id, recipient_id);

-- A stop under an id that was tied to no address yet. It waits here for the reply or receipt that ties it.
CREATE TABLE recipient_stops (
    store_id        text COLLATE "C" NOT NULL,
    recipient_id    text COLLATE "C" NOT NULL,
    identifier      text COLLATE "C" NOT NULL, -- of the number that it came from, which is opted out already; empty if it showed none
    kind            text NOT NULL,
    source          text NOT NULL,
    sealed_evidence bytea NOT NULL,
    at              timestamptz NOT NULL,
    PRIMARY KEY (store_id, recipient_id)
);
CREATE INDEX recipient_stops_by_address ON recipient_stops (store_id, identifier);

-- When someone last revoked the member or changed their role. Having installed Awda does not overrule that.
ALTER TABLE members ADD decided_at timestamptz;
UPDATE members m SET decided_at = greatest(revoked_at, (
    SELECT max(at) FROM audit_log WHERE store_id = m.store_id AND operation = 'change-role' AND subject = m.id::text));
