-- +goose Up

-- A row is committed before the store is asked, and the store is asked only once.
CREATE TABLE coupons (
    store_id    text COLLATE "C" NOT NULL,
    cart_id     text COLLATE "C" NOT NULL,
    code        text COLLATE "C" NOT NULL,
    kind        text NOT NULL,
    percent     integer NOT NULL,
    amount      text NOT NULL,
    status      text NOT NULL CHECK (status IN ('requested', 'made', 'used', 'removed')),
    remote_id   text,
    created_at  timestamptz NOT NULL,
    expires_at  timestamptz NOT NULL,
    due_at      timestamptz, -- of its removal
    lease_until timestamptz,
    PRIMARY KEY (store_id, cart_id, code)
);

CREATE INDEX coupons_due ON coupons (store_id, due_at) WHERE due_at IS NOT NULL;
