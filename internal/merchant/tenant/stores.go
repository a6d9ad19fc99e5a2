package tenant

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// accountJSON is a shop.Account, made from the row a.
const accountJSON = `json_build_object(
	'ID', a.id, 'Paused', a.paused_by IS NOT NULL, 'Guarded', ` + guardedSQL + `,
	'DailyLimit', a.daily_limit, 'LimitUnread', a.limit_unread)`

const selectStores = `
	SELECT id, name, url, logo_url, currency, colour, attested(id),
		mode, paused, hold(stores), rollout_percent, timezone, language, connection,
		first_installed_at, coalesce(went_live_at, first_installed_at), uninstall_heard_at, (SELECT resumed_at FROM fleet),
		(SELECT coalesce(json_object_agg(channel, ` + accountJSON + `), '{}')
			FROM accounts a WHERE a.store_id = stores.id AND replaced_at IS NULL),
		storefront_consent, link_url,
		(SELECT approved_templates FROM accounts WHERE store_id = stores.id AND channel = 'whatsapp' AND replaced_at IS NULL)
	FROM stores `

func scanStore(row pgx.CollectableRow) (s shop.Store, err error) {
	var zone shop.ZoneName
	err = row.Scan(&s.ID, &s.Name, &s.URL, &s.LogoURL, &s.Currency, &s.Colour, &s.Attested,
		&s.Mode, &s.Paused, &s.Hold, &s.RolloutPercent, &zone, &s.Language, &s.Connection,
		db.ScanTime(&s.InstalledAt), db.ScanTime(&s.StartedAt), db.ScanTime(&s.UninstalledAt), db.ScanTime(&s.RestoredAt), &s.Accounts,
		&s.StorefrontConsent, &s.LinkURL, &s.Templates)
	if s.Zone = zone.Location(); err == nil && s.Zone == nil {
		err = fmt.Errorf("unknown time zone %q", zone)
	}
	return s, err
}

// Store returns a store as a transaction sees it, or shop.ErrNotFound.
func (*Stores) Store(ctx context.Context, tx pgx.Tx, id shop.StoreID) (shop.Store, error) {
	return db.One(ctx, tx, scanStore, selectStores+`WHERE id = $1`, id)
}

// Get returns a store, or shop.ErrNotFound.
func (s *Stores) Get(ctx context.Context, id shop.StoreID) (shop.Store, error) {
	return db.One(ctx, s.config.Pool, scanStore, selectStores+`WHERE id = $1`, id)
}

// List returns up to limit stores whose ids follow after.
func (s *Stores) List(ctx context.Context, after shop.StoreID, limit int) ([]shop.Store, error) {
	return db.Collect(ctx, s.config.Pool, scanStore, selectStores+`WHERE id > $1 ORDER BY id LIMIT $2`, after, limit)
}

// Knows reports whether a store exists.
func (*Stores) Knows(ctx context.Context, tx pgx.Tx, id shop.StoreID) (bool, error) {
	return exists(ctx, tx, id)
}

func exists(ctx context.Context, q db.Querier, id shop.StoreID) (known bool, err error) {
	err = q.QueryRow(ctx, `SELECT EXISTS (SELECT FROM stores WHERE id = $1)`, id).Scan(&known)
	return known, err
}

// Sending returns the accounts with which the stores may send now, including paused ones whose probe is due. A
// new store may not send before the first attempt to read its profile, so that its messages can bear its name.
func (s *Stores) Sending(ctx context.Context, ids []shop.StoreID) (map[shop.StoreID]map[shop.Channel]shop.Account, error) {
	type row struct {
		Store    shop.StoreID
		Accounts map[shop.Channel]shop.Account
	}
	rows, err := db.Lookup(ctx, s.config.Pool, pgx.RowToStructByPos[row], db.ForEach("$1", `
		SELECT s.id, json_object_agg(a.channel, `+accountJSON+`)
		FROM stores s JOIN accounts a ON a.store_id = s.id
		WHERE s.id = wanted AND NOT s.paused AND hold(s) = '' AND s.connection = 'ok' AND s.profile_tried
			AND a.replaced_at IS NULL AND (a.paused_by IS NULL OR a.probe_at <= $2) AND NOT `+guardedSQL+`
		GROUP BY s.id`), sliceutil.Strings(ids), s.config.Now())
	sending := make(map[shop.StoreID]map[shop.Channel]shop.Account, len(rows))
	for _, r := range rows {
		sending[r.Store] = r.Accounts
	}
	return sending, err
}

// Loading a zone parses its whole history, so each is loaded once.
