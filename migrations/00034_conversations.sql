-- +goose Up

-- What one address and the store have written to each other about a cart. It may be opened and closed many times.
CREATE TABLE conversations (
    store_id       text COLLATE "C" NOT NULL,
    id             bigint GENERATED ALWAYS AS IDENTITY,
    cart_id        text COLLATE "C" NOT NULL,
    channel        text COLLATE "C" NOT NULL,
    identifier     text COLLATE "C" NOT NULL, -- of the address; empty in one that this migration made
    sealed_address bytea,
    active_at      timestamptz NOT NULL,
    opened_at      timestamptz,                  -- the first time; null while nothing in it has asked for an answer
    open_until     timestamptz,                  -- when it ended, or will if it stays silent
    closed_by      text NOT NULL DEFAULT '',
    waiting_since  timestamptz,                  -- of the oldest question that has no answer
    mailed         boolean NOT NULL DEFAULT false, -- since it was last opened
    written_at     timestamptz,                  -- the shopper's latest message, by its own time
    heard_at       timestamptz,                  -- when that message was applied
    last_entry     integer NOT NULL DEFAULT 0,
    opening_entry  integer NOT NULL DEFAULT 0,
    handled_entry  integer NOT NULL DEFAULT 0,   -- the last when the team last answered or closed it
    writers        jsonb NOT NULL DEFAULT '{}',  -- when each actor was last seen writing
    PRIMARY KEY (store_id, id),
    UNIQUE (store_id, cart_id, channel, identifier)
);
CREATE INDEX conversations_by_identifier ON conversations (store_id, identifier);
CREATE INDEX conversations_open ON conversations (store_id, open_until);
CREATE INDEX conversations_unmailed ON conversations (store_id, waiting_since) WHERE waiting_since IS NOT NULL AND NOT mailed;

CREATE TABLE conversation_entries (
    store_id        text COLLATE "C" NOT NULL,
    cart_id         text COLLATE "C" NOT NULL,
    conversation_id bigint NOT NULL,
    number          integer NOT NULL, -- within its conversation, from 1
    at              timestamptz NOT NULL,
    heard_at        timestamptz NOT NULL,
    side            text NOT NULL CHECK (side IN ('shopper', 'phone', 'team')),
    kind            text NOT NULL,
    sealed_text     bytea,

    -- Of a message that came by callback.
    attempt         integer, -- of the reminder that it answers
    asks            boolean NOT NULL DEFAULT false,
    message         text COLLATE "C", -- a keyed hash of the provider's id for it
    account_id      bigint,
    sealed_media    bytea, -- the provider's id for its file

    -- Of the team's answer.
    actor           text,
    chat_message    bigint, -- its attempt in chat_outbox
    offers          boolean NOT NULL DEFAULT false, -- it has a link or a coupon
    request         text COLLATE "C", -- a keyed hash of the client's key and what it asked for
    PRIMARY KEY (store_id, cart_id, conversation_id, number)
);
CREATE INDEX conversation_entries_unpruned ON conversation_entries (store_id, heard_at) WHERE sealed_text IS NOT NULL;

-- The team's answers. The columns mean what they do in outbox.
CREATE TABLE chat_outbox (
    store_id         text COLLATE "C" NOT NULL,
    cart_id          text COLLATE "C" NOT NULL,
    attempt          bigint GENERATED ALWAYS AS IDENTITY,
    channel          text COLLATE "C" NOT NULL,
    status           text NOT NULL CHECK (status IN ('pending', 'sending', 'sent', 'delivered', 'failed', 'unknown', 'cancelled')),
    reason           text NOT NULL DEFAULT '',
    hinted           boolean NOT NULL DEFAULT false,
    tries            integer NOT NULL DEFAULT 0,
    delays           integer NOT NULL DEFAULT 0,
    due_at           timestamptz,
    deadline         timestamptz NOT NULL, -- it is not sent after this
    claim            bigint,
    lease_until      timestamptz,
    account_id       bigint,
    reference        text COLLATE "C",
    provider_id      text COLLATE "C",
    sealed_content   bytea,
    segments         integer,
    pricing_type     text,
    pricing_category text,
    created_at       timestamptz NOT NULL,
    permitted_at     timestamptz,
    answered_at      timestamptz,
    delivered_at     timestamptz,
    read_at          timestamptz,
    PRIMARY KEY (store_id, cart_id, attempt)
);
CREATE INDEX chat_outbox_pending ON chat_outbox (store_id, channel, due_at) WHERE status = 'pending';
CREATE INDEX chat_outbox_unsettled ON chat_outbox (due_at) WHERE status IN ('sending', 'unknown', 'sent') AND due_at IS NOT NULL;
CREATE INDEX chat_outbox_reference ON chat_outbox (store_id, reference) WHERE reference IS NOT NULL;
CREATE INDEX chat_outbox_provider_id ON chat_outbox (store_id, provider_id) WHERE provider_id IS NOT NULL;
CREATE INDEX chat_outbox_created ON chat_outbox (store_id, created_at);

CREATE TABLE saved_replies (
    store_id text COLLATE "C" NOT NULL,
    id       bigint GENERATED ALWAYS AS IDENTITY,
    text     text NOT NULL,
    PRIMARY KEY (store_id, id)
);

ALTER TABLE prices ADD whatsapp_answer numeric;

-- Earlier replies become closed conversations, which hold nothing.
CREATE TEMPORARY TABLE moved ON COMMIT DROP AS
SELECT r.*, coalesce(
    (SELECT channel FROM outbox m WHERE (m.store_id, m.cart_id, m.attempt) = (r.store_id, r.cart_id, r.attempt) LIMIT 1), 'whatsapp') AS channel
FROM replies r;

INSERT INTO conversations (store_id, cart_id, channel, identifier, sealed_address, active_at, last_entry)
SELECT store_id, cart_id, channel, '', (
        SELECT sealed_address FROM links l WHERE (l.store_id, l.cart_id, l.channel) = (r.store_id, r.cart_id, r.channel)
        ORDER BY l.attempt DESC LIMIT 1),
    max(at), count(*)
FROM moved r GROUP BY store_id, cart_id, channel;

INSERT INTO conversation_entries (store_id, cart_id, conversation_id, number, at, heard_at, side, kind, sealed_text, attempt)
SELECT store_id, cart_id, c.id, row_number() OVER (PARTITION BY c.id ORDER BY r.id), r.at, r.at, 'shopper', 'text', r.sealed_text, r.attempt
FROM moved r JOIN conversations c USING (store_id, cart_id, channel);

DROP TABLE replies;
