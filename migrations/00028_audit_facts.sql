-- +goose Up

-- What an audited request changed. The entry itself is written before the change, and is never updated.
CREATE TABLE audit_facts (
    store_id text COLLATE "C" NOT NULL,
    entry_id bigint NOT NULL,
    facts    jsonb NOT NULL,
    PRIMARY KEY (store_id, entry_id),
    FOREIGN KEY (store_id, entry_id) REFERENCES audit_log ON DELETE CASCADE
);
CREATE TRIGGER immutable BEFORE UPDATE ON audit_facts EXECUTE FUNCTION refuse_update();
