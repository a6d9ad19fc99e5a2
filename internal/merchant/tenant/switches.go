package tenant

import (
	"context"
	"regexp"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// Patch changes the switches that it names.
type Patch struct {
	Mode           *shop.Mode
	Paused         *bool
	RolloutPercent *int
	Timezone       *string
	Language       *shop.Language
	Colour         *string

	StorefrontConsent *bool
}

var colourPattern = regexp.MustCompile(`^(#[0-9a-fA-F]{6})?$`)

func (p Patch) check() error {
	var problems shop.FieldErrors
	if p.Mode != nil && *p.Mode != shop.Shadow && *p.Mode != shop.Live {
		problems.Add("mode", shop.ErrNotAChoice("shadow or live"))
	}
	if p.RolloutPercent != nil && (*p.RolloutPercent < 0 || *p.RolloutPercent > 100) {
		problems.Add("rollout_percent", shop.ErrOutOfRange(0, 100))
	}
	if p.Timezone != nil && shop.ZoneName(*p.Timezone).Location() == nil {
		problems.Add("timezone", shop.ErrNotATimeZone)
	}
	if p.Language != nil && *p.Language != shop.Arabic && *p.Language != shop.English {
		problems.Add("language", shop.ErrNotAChoice("ar or en"))
	}
	if p.Colour != nil && !colourPattern.MatchString(*p.Colour) {
		problems.Add("colour", errNotAColour("#0f766e"))
	}
	return problems.Err()
}

// Update applies a patch and returns the store. Once it has returned, the gate permits
// no message under the old switches. It refuses bad values with shop.FieldErrors.
func (s *Stores) Update(ctx context.Context, id shop.StoreID, patch Patch, actor string) (after shop.Store, err error) {
	if err := patch.check(); err != nil {
		return shop.Store{}, err
	}
	err = db.Tx(ctx, s.config.Pool, func(tx pgx.Tx) error {
		if err := lock(ctx, tx, id); err != nil {
			return err
		}
		before, err := s.Store(ctx, tx, id)
		if err != nil {
			return err
		}
		if patch.Mode != nil && *patch.Mode == shop.Live && before.Mode != shop.Live && !s.LinksOpen(before) {
			return shop.Refuse("mode", errPrivateLinks)
		}
		_, err = tx.Exec(ctx, `
			UPDATE stores SET mode = coalesce(@mode, mode), paused = coalesce(@paused, paused),
				rollout_percent = coalesce(@rollout, rollout_percent), timezone = coalesce(@timezone, timezone),
				language = coalesce(@language, language), colour = coalesce(lower(@colour), colour),
				storefront_consent = coalesce(@storefront_consent, storefront_consent),
				went_live_at = coalesce(went_live_at, CASE WHEN @mode = 'live' THEN @now::timestamptz END)
			WHERE id = @store`, pgx.NamedArgs{
			"store": id, "mode": patch.Mode, "paused": patch.Paused, "rollout": patch.RolloutPercent, "timezone": patch.Timezone,
			"language": patch.Language, "colour": patch.Colour, "storefront_consent": patch.StorefrontConsent, "now": s.config.Now(),
		})
		if err != nil {
			return err
		}
		if after, err = s.Store(ctx, tx, id); err != nil {
			return err
		}
		if before.Paused && !after.Paused {
			if err := s.resolveGuardAlerts(ctx, tx, id); err != nil {
				return err
			}
		}
		return s.logSwitches(ctx, tx, before, after, actor)
	})
	return after, err
}

// LinksOpen reports whether a shopper could open a store's links, and so opt out. A
// store has a LinkURL only while its own link host is known to work.
func (s *Stores) LinksOpen(store shop.Store) bool {
	return !s.config.PrivateLinks || store.LinkURL != ""
}

type setting struct{ name, value string }

func switches(s shop.Store) []setting {
	return []setting{
		{"mode", string(s.Mode)},
		{"paused", strconv.FormatBool(s.Paused)},
		{"rollout_percent", strconv.Itoa(s.RolloutPercent)},
		{"timezone", s.Zone.String()},
		{"language", string(s.Language)},
		{"colour", s.Colour},
		{"storefront_consent", strconv.FormatBool(s.StorefrontConsent)},
	}
}

func (s *Stores) logSwitches(ctx context.Context, tx pgx.Tx, before, after shop.Store, actor string) error {
	if before.Paused != after.Paused {
		if err := s.recordPause(ctx, tx, after, actor); err != nil {
			return err
		}
	}
	old, changed := switches(before), false
	for i, current := range switches(after) {
		if current == old[i] {
			continue
		}
		changed = true
		if err := s.logChange(ctx, tx, after.ID, actor, current.name, current.value); err != nil {
			return err
		}
	}
	if !changed {
		return nil
	}
	return s.announce(ctx, tx, after.ID, "settings")
}

// Change is an entry of a store's log.
type Change struct {
	ID      int64
	At      time.Time
	Actor   string
	Setting string
	Value   string
}

// Changes returns up to limit entries of a store's log that follow an id.
func (s *Stores) Changes(ctx context.Context, id shop.StoreID, after int64, limit int) ([]Change, error) {
	return db.Collect(ctx, s.config.Pool, pgx.RowToStructByPos[Change],
		`SELECT id, at, actor, setting, value FROM store_log WHERE store_id = $1 AND id > $2 ORDER BY id LIMIT $3`, id, after, limit)
}
