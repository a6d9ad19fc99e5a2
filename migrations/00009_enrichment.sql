-- +goose Up

-- What a store has said of its products and customers, and the queue for asking.
CREATE TABLE details (
    store_id    text COLLATE "C" NOT NULL,
    kind        text COLLATE "C" NOT NULL CHECK (kind IN ('product', 'customer')),
    id          text COLLATE "C" NOT NULL,
    name        text NOT NULL DEFAULT '', -- these two are a product's
    image_url   text NOT NULL DEFAULT '',
    language    text NOT NULL DEFAULT '', -- this is a customer's
    fresh_until timestamptz NOT NULL DEFAULT '-infinity',
    due_at      timestamptz,
    lease_until timestamptz,
    PRIMARY KEY (store_id, kind, id)
);
CREATE INDEX details_due ON details (store_id, kind, due_at) WHERE due_at IS NOT NULL;
