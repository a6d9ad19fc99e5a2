// Package incoming takes other systems' webhooks into the inbox, and turns them into
// orders and consent. A source can stop reminders. It cannot make a cart, since
// nothing could verify that cart before a send.
package incoming

import (
	"context"
	"crypto/rand"
	"log/slog"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/audit"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/shop"
)

// DecoderName is the name under which the inbox stores the events that Decoder reads.
const DecoderName = "source"

// Limits on a store's sources.
const (
	MaxSources          = 10
	maxDescriptionRunes = 256
	maxSilenceHours     = 90 * 24

	defaultSilenceHours = 72
	maxSecretRunes      = 500
)

// Sources keeps every store's sources.
type Sources struct {
	Pool      *pgxpool.Pool
	Inbox     *inbox.Inbox
	Consents  *consent.Ledger
	Hasher    shop.Hasher
	Sealer    shop.Sealer
	PublicURL string // without a trailing slash
	Now       func() time.Time
	Poll      time.Duration
	Logger    *slog.Logger
}

// ID names a source.
type ID int64

// Source is a URL that accepts one sender.
type Source struct {
	ID           ID
	URL          string
	Preset       Preset
	Description  string
	Overrides    Scheme
	Mapping      Mapping
	SilenceHours int // of silence before an alert; zero for never
	CreatedAt    time.Time
	HeardAt      time.Time // zero if it has sent nothing
	Refusal      Refusal   // the latest, if any
	RefusedAt    time.Time

	store  shop.StoreID
	secret string
}

// Scheme returns the scheme in force.
func (s Source) Scheme() Scheme { return s.Overrides.over(s.Preset.Scheme()) }

// Patch changes a source. A nil field changes nothing.
type Patch struct {
	Secret       *string
	Description  *string
	Overrides    *Scheme
	Mapping      Mapping
	SilenceHours *int

	MappingRevision string // that of the mapping which Mapping replaces; empty for whichever the source has
}

// apply changes the source, and returns shop.FieldErrors if that leaves it invalid.
func (patch Patch) apply(s *Source) error {
	saved := s.Mapping
	// Saving the same rules again, as a second click does, overwrites nothing.
	if patch.Mapping != nil && !slices.Contains([]string{"", saved.Revision()}, patch.MappingRevision) &&
		patch.Mapping.Revision() != saved.Revision() {
		return ErrMappingChanged
	}
	if patch.Secret != nil {
		s.secret = *patch.Secret
	}
	if patch.Description != nil {
		s.Description = *patch.Description
	}
	if patch.Overrides != nil {
		s.Overrides = *patch.Overrides
	}
	if patch.Mapping != nil {
		s.Mapping = patch.Mapping
	}
	if patch.SilenceHours != nil {
		s.SilenceHours = *patch.SilenceHours
	}
	if !slices.Contains(Presets(), s.Preset) {
		return shop.Refuse("preset", errSourcePreset)
	}
	var p shop.FieldErrors
	p.Require(s.secret != "", "secret", shop.ErrRequired)
	p.Require(shop.IsText(s.secret, maxSecretRunes), "secret", shop.ErrNotShortText(maxSecretRunes))
	p.Require(s.secret == "" || len(s.Scheme().key(s.secret)) > 0, "secret", errSourceSecret)
	p.Require(shop.IsText(s.Description, maxDescriptionRunes), "description", shop.ErrNotShortText(maxDescriptionRunes))
	p.Require(s.SilenceHours >= 0 && s.SilenceHours <= maxSilenceHours, "silence_hours", shop.ErrOutOfRange(0, maxSilenceHours))
	s.Scheme().check(&p)
	s.Mapping.check(&p)
	s.Mapping.checkNewRules(&p, saved)
	return p.Err()
}

const selectSources = `
	SELECT store_id, id, token, preset, description, sealed_secret, overrides, mapping, silence_hours,
		created_at, heard_at, refusal, refused_at
	FROM sources WHERE `

func (s Sources) scan(row pgx.CollectableRow) (found Source, err error) {
	var secret []byte
	err = row.Scan(&found.store, &found.ID, &found.URL, &found.Preset, &found.Description, &secret, &found.Overrides, &found.Mapping,
		&found.SilenceHours, db.ScanTime(&found.CreatedAt), db.ScanTime(&found.HeardAt), &found.Refusal, db.ScanTime(&found.RefusedAt))
	if err == nil {
		secret, err = s.Sealer.Open(found.store, secret)
	}
	found.URL, found.secret = s.PublicURL+route+found.URL, string(secret)
	return found, err
}

// List lists a store's sources, oldest first.
func (s Sources) List(ctx context.Context, store shop.StoreID) ([]Source, error) {
	return db.Collect(ctx, s.Pool, s.scan, selectSources+`store_id = $1 ORDER BY id`, store)
}

// Get returns a source. Like all that take an id, it may return shop.ErrNotFound.
func (s Sources) Get(ctx context.Context, store shop.StoreID, id ID) (Source, error) {
	return db.One(ctx, s.Pool, s.scan, selectSources+`store_id = $1 AND id = $2`, store, id)
}

// Create adds a source. Without a mapping it has its preset's.
func (s Sources) Create(ctx context.Context, store shop.StoreID, preset Preset, settings Patch) (Source, error) {
	token := rand.Text()
	made := Source{
		store: store, URL: s.PublicURL + route + token, Preset: preset, Mapping: preset.mapping(), SilenceHours: defaultSilenceHours,
		CreatedAt: s.Now(),
	}
	if err := settings.apply(&made); err != nil {
		return Source{}, err
	}
	err := db.Tx(ctx, s.Pool, func(tx pgx.Tx) error {
		switch fits, err := db.UnderLimit(ctx, tx, "sources", store, MaxSources); {
		case err != nil:
			return err
		case !fits:
			return shop.Refuse("preset", errTooManySources(MaxSources))
		}
		return tx.QueryRow(ctx, `
			INSERT INTO sources (`+settingsColumns+`, store_id, token, preset, created_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) RETURNING id`,
			append(s.settingsValues(made), store, token, preset, made.CreatedAt)...).Scan(&made.ID)
	})
	audit.Note(ctx, audit.Source, made.ID)
	return made, err
}

// Update changes a source. Events that have arrived keep the meaning that they had then.
func (s Sources) Update(ctx context.Context, store shop.StoreID, id ID, patch Patch) (changed Source, err error) {
	err = db.Tx(ctx, s.Pool, func(tx pgx.Tx) error {
		if changed, err = db.One(ctx, tx, s.scan, selectSources+`store_id = $1 AND id = $2 FOR UPDATE`, store, id); err != nil {
			return err
		}
		if err := patch.apply(&changed); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `UPDATE sources SET (`+settingsColumns+`) = ($1, $2, $3, $4, $5, $6) WHERE store_id = $7 AND id = $8`,
			append(s.settingsValues(changed), store, id)...)
		if stillQuiet := changed.SilenceHours > 0 && !changed.quietAt().After(s.Now()); err != nil || stillQuiet {
			return err
		}
		return alert.Resolve(ctx, tx, quietAlert(store, id), s.Now())
	})
	return changed, err
}

const settingsColumns = `sealed_secret, description, overrides, mapping, silence_hours, quiet_at`

func (s Sources) settingsValues(of Source) []any {
	return []any{s.Sealer.Seal(of.store, []byte(of.secret)), of.Description, of.Overrides, of.Mapping, of.SilenceHours, db.Time(of.quietAt())}
}

// Delete closes a source's URL. What it has stopped stays stopped.
func (s Sources) Delete(ctx context.Context, store shop.StoreID, id ID) error {
	return db.Tx(ctx, s.Pool, func(tx pgx.Tx) error {
		if err := db.Found(tx.Exec(ctx, `DELETE FROM sources WHERE store_id = $1 AND id = $2`, store, id)); err != nil {
			return err
		}
		return alert.Resolve(ctx, tx, quietAlert(store, id), s.Now())
	})
}
