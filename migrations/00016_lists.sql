-- +goose Up

ALTER TABLE consents DROP CONSTRAINT consents_status_check,
    ADD CONSTRAINT consents_status_check CHECK (status IN ('granted', 'revoked', 'bounced', 'unsubscribed', 'declined')),
    -- What last_at would be if every import were undone. NULL if only imports hold the record.
    ADD COLUMN kept_at timestamptz;

-- Until now nothing noted which other imports had listed an imported opt-out, so no undo may remove one.
UPDATE consents SET kept_at = last_at WHERE NOT imported OR status <> 'granted';

-- A revocation covers its address on every channel. It and a bounce stand until a grant that is
-- explicitly dated later and was not imported. "Unsubscribed" does too, on its own channel alone.
-- "Declined" is a plain no for one channel, which any later grant ends. A bounce takes no grant away.
DROP VIEW consents_in_force, consents_judged;
CREATE VIEW consents_judged AS
SELECT *, NOT EXISTS (
    SELECT FROM consents other
    WHERE other.store_id = this.store_id AND other.identifier = this.identifier
      AND CASE
              WHEN this.status <> 'granted' THEN other.status = 'granted'
                  AND (other.channel = this.channel OR this.status IN ('revoked', 'bounced'))
                  AND CASE this.status
                          WHEN 'declined' THEN other.last_at > this.last_at
                          ELSE other.dated AND NOT other.imported AND other.at > this.last_at
                      END
              WHEN other.status = 'declined' THEN other.channel = this.channel AND other.last_at >= this.last_at
              ELSE (other.status = 'revoked' OR other.status = 'unsubscribed' AND other.channel = this.channel)
                  AND NOT (this.dated AND NOT this.imported AND this.at > other.last_at)
          END
) AS in_force
FROM consents this;

CREATE VIEW consents_in_force AS
SELECT store_id, identifier, channel, status FROM consents_judged WHERE in_force;

-- The ledger now logs the repeats that bring a record back into force, whatever its status.
DROP TRIGGER logged_again ON consents;
DROP FUNCTION log_repeated_consent;

-- As before, and a name of the form "identifier@channel" is stopped while the ledger bars the address on that channel.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION stops(store text, names text[]) RETURNS SETOF text LANGUAGE sql STABLE AS $$
    SELECT unnest(names) INTERSECT SELECT unnest(stops) FROM inbox_queue WHERE store_id = store AND stops IS NOT NULL
    UNION
    SELECT '*' FROM stores WHERE id = store AND connection <> 'ok'
    UNION
    SELECT name FROM unnest(names) name WHERE EXISTS (
        SELECT FROM consents_in_force WHERE store_id = store AND identifier = split_part(name, '@', 1)
            AND (status = 'revoked' AND identifier = name OR status IN ('unsubscribed', 'declined') AND channel = split_part(name, '@', 2))
        OFFSET 0)
$$;
-- +goose StatementEnd

CREATE TABLE imports (
    store_id      text COLLATE "C" NOT NULL,
    id            bigint GENERATED ALWAYS AS IDENTITY,
    channel       text NOT NULL,
    sealed_source bytea NOT NULL,
    actor         text NOT NULL,
    at            timestamptz NOT NULL,
    counts        jsonb NOT NULL DEFAULT '{}',
    remarks       jsonb NOT NULL DEFAULT '[]', -- the number and cause of each skipped or undated row, and nothing that it held
    grants_only   boolean NOT NULL DEFAULT false, -- made before listings were kept, so an undo leaves its opt-outs
    undone_at     timestamptz,
    undone_by     text,
    PRIMARY KEY (store_id, id)
);

-- The records that each import listed, whether it added them or found them there.
CREATE TABLE import_listings (
    store_id   text COLLATE "C" NOT NULL,
    identifier text COLLATE "C" NOT NULL,
    digest     text COLLATE "C" NOT NULL,
    import_id  bigint NOT NULL,
    at         timestamptz NOT NULL, -- the time that this import gave the record
    PRIMARY KEY (store_id, identifier, digest, import_id)
);
CREATE INDEX import_listings_by_import ON import_listings (store_id, import_id);

-- All the records that one earlier import added have the same recorded_at.
INSERT INTO imports (store_id, channel, sealed_source, actor, at, counts, grants_only)
SELECT store_id, channel, decode(min(encode(sealed_source, 'hex')), 'hex'), actor, recorded_at, jsonb_build_object(
        'granted', count(*) FILTER (WHERE status = 'granted'),
        'revoked', count(*) FILTER (WHERE status = 'revoked'),
        'bounced', count(*) FILTER (WHERE status = 'bounced')), true
FROM consents WHERE imported AND store_id IN (SELECT id FROM stores)
GROUP BY store_id, channel, actor, recorded_at ORDER BY recorded_at;

INSERT INTO import_listings (store_id, identifier, digest, import_id, at)
SELECT c.store_id, c.identifier, c.digest, i.id, c.last_at
FROM consents c JOIN imports i ON (i.store_id, i.channel, i.actor, i.at) = (c.store_id, c.channel, c.actor, c.recorded_at)
WHERE c.imported AND c.status = 'granted';

-- Reports count those who left one channel among the opt-outs.
DROP INDEX consents_revoked;
CREATE INDEX consents_opted_out ON consents (store_id, recorded_at) WHERE status IN ('revoked', 'unsubscribed') AND NOT imported;
