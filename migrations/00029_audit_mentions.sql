-- +goose Up

-- The first few carts or people that an audited request was about. Unlike the entry, they are erased and pruned.
CREATE TABLE audit_mentions (
    store_id       text COLLATE "C" NOT NULL,
    entry_id       bigint NOT NULL,
    place          integer NOT NULL,
    cart_id        text COLLATE "C",
    identifier     text COLLATE "C",
    sealed_address bytea NOT NULL, -- masked before it is sealed, and empty for a cart
    PRIMARY KEY (store_id, entry_id, place),
    FOREIGN KEY (store_id, entry_id) REFERENCES audit_log ON DELETE CASCADE
);
CREATE INDEX audit_mentions_of_carts ON audit_mentions (store_id, cart_id);
CREATE INDEX audit_mentions_of_people ON audit_mentions (store_id, identifier);
