-- +goose Up

-- Beside each English text that Awda writes, its sentences as codes with arguments, from which it is translated. A text
-- that has none is shown as it was recorded.
ALTER TABLE alerts ADD sentences jsonb;
ALTER TABLE sweeps ADD sentences jsonb;
ALTER TABLE findings ADD sentences jsonb;
ALTER TABLE template_checks ADD sentences jsonb;
ALTER TABLE inbox_queue ADD sentences jsonb;

-- These alerts have always had one detail each, and some are never raised again while they are open.
UPDATE alerts SET sentences = jsonb_build_array(jsonb_build_object('code', kind))
WHERE kind IN (
    'cart_flood', 'dead_letter_blocking', 'refresh_failing', 'no_webhook_scope', 'platform_down', 'plan_lapsed', 'install_lost');

UPDATE alerts SET sentences = jsonb_build_array(jsonb_build_object('code', code))
FROM (VALUES
    ('The access token no longer works', 'token_invalid'),
    ('The store refused the refresh token', 'grant_revoked'),
    ('The store has not granted a scope', 'scope_missing'),
    ('The user who installed the app was deleted', 'user_deleted'),
    ('The user who installed the app is inactive', 'user_inactive')) known (beginning, code)
WHERE kind = 'reauthorize' AND starts_with(detail, beginning);

-- When a dead letter's last replay was asked for.
ALTER TABLE inbox_queue ADD replayed_at timestamptz;
