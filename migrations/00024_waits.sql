-- +goose Up

-- The periods in which something held many carts at once.
CREATE TABLE spells (
    store_id text COLLATE "C" NOT NULL, -- empty for every store
    cause    text NOT NULL,             -- a shop.WaitCause
    holds    text NOT NULL,             -- a spell.Work
    began_at timestamptz NOT NULL,
    ended_at timestamptz NOT NULL,      -- it may lie ahead, and is infinity while it is not known
    PRIMARY KEY (store_id, cause, holds, began_at)
);
CREATE INDEX spells_by_end ON spells (store_id, ended_at);

-- What holds a store now began with the last change that its log has of that setting.
INSERT INTO spells (store_id, cause, holds, began_at, ended_at)
SELECT s.id, CASE WHEN cause = 'pause' AND changed.actor = 'guard' THEN 'guard' ELSE cause END, holds, changed.at, 'infinity'
FROM stores s,
    LATERAL (VALUES ('pause', 'sending', 'paused', s.paused), ('plan', 'sending', 'plan_lapsed', s.plan_lapsed),
        ('token', 'everything', 'connection', s.connection = 'reauthorize')) obstacle (cause, holds, setting, stands),
    LATERAL (SELECT at, actor FROM store_log WHERE store_id = s.id AND setting = obstacle.setting ORDER BY id DESC LIMIT 1) changed
WHERE stands;

INSERT INTO spells (store_id, cause, holds, began_at, ended_at)
SELECT store_id, 'channel', channel, coalesce(paused_at, connected_at), 'infinity'::timestamptz
FROM accounts WHERE replaced_at IS NULL AND paused_by IS NOT NULL
UNION
SELECT store_id, 'guard', channel, paused_at, 'infinity' FROM guard_pauses;

-- What the cart has waited for, and will wait for under its present plan: a list of workflow.Wait.
ALTER TABLE carts ADD waits json;

-- An open cart records its waits when it is next planned, so have that happen at once.
UPDATE carts SET wake_at = changed_at WHERE wake_at > changed_at;

-- The class of the provider's answer, if the reason is that provider's code.
ALTER TABLE cart_log ADD outcome text;
