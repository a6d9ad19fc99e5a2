package outgoing

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/audit"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/integration/feed"
	"github.com/awda/awda/shop"
)

// MaxOverlap is how long a replaced secret may go on signing.
const MaxOverlap = 7 * 24 * time.Hour

const secretBytes = 32

// EndpointID names an endpoint.
type EndpointID int64

// Endpoint is a URL that gets a store's events.
type Endpoint struct {
	ID EndpointID
	Settings
	OffReason    OffReason // empty while it is on
	Failures     int       // attempts in a row
	OverlapUntil time.Time // until then the previous secret signs too; zero if it does not
	CreatedAt    time.Time

	store       shop.StoreID
	exhaustions []time.Time
	erasures    int
	cursor      feed.Cursor
}

// Enabled reports whether the endpoint is on.
func (e Endpoint) Enabled() bool { return e.OffReason == "" }

const selectEndpoints = `
	SELECT store_id, id, sealed_url, events, description, metadata, batches, addresses, failure_limit,
		off_reason, failures, exhaustions, erasures, overlap_until, feed_cursor, created_at
	FROM webhook_endpoints WHERE store_id = $1 `

func (s *Service) scanEndpoint(row pgx.CollectableRow) (e Endpoint, err error) {
	var url []byte
	err = row.Scan(&e.store, &e.ID, &url, &e.Events, &e.Description, &e.Metadata, &e.Batches, &e.Addresses, &e.FailureLimit,
		&e.OffReason, &e.Failures, &e.exhaustions, &e.erasures, db.ScanTime(&e.OverlapUntil), &e.cursor, db.ScanTime(&e.CreatedAt))
	if err != nil {
		return e, err
	}
	if !e.OverlapUntil.After(s.config.Now()) {
		e.OverlapUntil = time.Time{}
	}
	url, err = s.config.Sealer.Open(e.store, url)
	e.URL = string(url)
	return e, err
}

// Endpoints lists a store's endpoints, oldest first.
func (s *Service) Endpoints(ctx context.Context, store shop.StoreID) ([]Endpoint, error) {
	return db.Collect(ctx, s.config.Pool, s.scanEndpoint, selectEndpoints+`ORDER BY id`, store)
}

// Endpoint returns an endpoint. Like all that take an id, it may return shop.ErrNotFound.
func (s *Service) Endpoint(ctx context.Context, store shop.StoreID, id EndpointID) (Endpoint, error) {
	return db.One(ctx, s.config.Pool, s.scanEndpoint, selectEndpoints+`AND id = $2`, store, id)
}

// lock locks an endpoint. Every change to its deliveries must take this lock first, except for leasing one.
func (s *Service) lock(ctx context.Context, tx pgx.Tx, at lane) (Endpoint, error) {
	return db.One(ctx, tx, s.scanEndpoint, selectEndpoints+`AND id = $2 FOR UPDATE`, at.Store, at.Endpoint)
}

// withLockedEndpoint runs fn on a locked endpoint, and returns the endpoint as fn left it.
func (s *Service) withLockedEndpoint(ctx context.Context, at lane, fn func(pgx.Tx, *Endpoint) error) (e Endpoint, err error) {
	err = db.Tx(ctx, s.config.Pool, func(tx pgx.Tx) error {
		if e, err = s.lock(ctx, tx, at); err != nil {
			return err
		}
		return fn(tx, &e)
	})
	return e, err
}

// Create adds an endpoint, which gets the events from now on. Its secret is returned this once.
func (s *Service) Create(ctx context.Context, store shop.StoreID, settings Patch) (e Endpoint, secret string, err error) {
	settings.URL, settings.Events = cmp.Or(settings.URL, new("")), append([]feed.Type{}, settings.Events...) // both are required
	if err := settings.check(ctx, s.urls); err != nil {
		return Endpoint{}, "", err
	}
	secret = newSecret()
	err = db.Tx(ctx, s.config.Pool, func(tx pgx.Tx) error {
		e = Endpoint{store: store, Settings: Settings{Metadata: map[string]string{}, FailureLimit: MaxFailureLimit}, CreatedAt: s.config.Now()}
		switch fits, err := db.UnderLimit(ctx, tx, "webhook_endpoints", store, MaxEndpoints); {
		case err != nil:
			return err
		case !fits:
			return shop.Refuse("url", errTooManyEndpoints(MaxEndpoints))
		}
		if e.cursor, err = feed.End(ctx, tx); err != nil {
			return err
		}
		settings.apply(&e.Settings)
		e.ID, err = db.One(ctx, tx, pgx.RowTo[EndpointID], `
			INSERT INTO webhook_endpoints (`+settingsColumns+`, store_id, sealed_secret, feed_cursor, created_at)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) RETURNING id`,
			append(s.settingsValues(&e), store, s.config.Sealer.Seal(store, []byte(secret)), e.cursor, e.CreatedAt)...)
		if err != nil {
			return err
		}
		return s.setEnabled(ctx, tx, &e, settings.Enabled)
	})
	audit.Note(ctx, audit.Endpoint, e.ID)
	return e, secret, err
}

// Update changes an endpoint, or switches it on or off.
func (s *Service) Update(ctx context.Context, store shop.StoreID, id EndpointID, patch Patch) (Endpoint, error) {
	if err := patch.check(ctx, s.urls); err != nil {
		return Endpoint{}, err
	}
	return s.withLockedEndpoint(ctx, lane{store, id}, func(tx pgx.Tx, e *Endpoint) error {
		patch.apply(&e.Settings)
		_, err := tx.Exec(ctx,
			`UPDATE webhook_endpoints SET (`+settingsColumns+`) = ($1, $2, $3, $4, $5, $6, $7) WHERE store_id = $8 AND id = $9`,
			append(s.settingsValues(e), store, id)...)
		if err != nil {
			return err
		}
		return s.setEnabled(ctx, tx, e, patch.Enabled)
	})
}

const settingsColumns = `sealed_url, events, description, metadata, batches, addresses, failure_limit`

func (s *Service) settingsValues(e *Endpoint) []any {
	sealedURL := s.config.Sealer.Seal(e.store, []byte(e.URL))
	return []any{sealedURL, sliceutil.Strings(e.Events), e.Description, e.Metadata, e.Batches, e.Addresses, e.FailureLimit}
}

// Rotate gives an endpoint a new secret. The old one signs beside it for the overlap, which may be zero.
func (s *Service) Rotate(ctx context.Context, store shop.StoreID, id EndpointID, overlap time.Duration) (Endpoint, string, error) {
	if overlap < 0 || overlap > MaxOverlap {
		return Endpoint{}, "", shop.Refuse("overlap", errOverlapRange)
	}
	secret := newSecret()
	e, err := s.withLockedEndpoint(ctx, lane{store, id}, func(tx pgx.Tx, e *Endpoint) error {
		if e.OverlapUntil = (time.Time{}); overlap > 0 {
			e.OverlapUntil = s.config.Now().Add(overlap)
		}
		_, err := tx.Exec(ctx, `
			UPDATE webhook_endpoints
			SET sealed_secret = $3, overlap_until = $4, sealed_old_secret = CASE WHEN $4::timestamptz IS NOT NULL THEN sealed_secret END
			WHERE store_id = $1 AND id = $2`, store, id, s.config.Sealer.Seal(store, []byte(secret)), db.Time(e.OverlapUntil))
		return err
	})
	return e, secret, err
}

// Delete removes an endpoint and fails its waiting deliveries. Its log stays.
func (s *Service) Delete(ctx context.Context, store shop.StoreID, id EndpointID) error {
	_, err := s.withLockedEndpoint(ctx, lane{store, id}, func(tx pgx.Tx, e *Endpoint) error {
		_, err := tx.Exec(ctx, `
			WITH deleted AS (DELETE FROM webhook_endpoints WHERE store_id = $1 AND id = $2)
			UPDATE webhook_deliveries SET status = 'failed', due_at = NULL
			WHERE store_id = $1 AND endpoint_id = $2 AND status IN ('pending', 'held')`, store, id)
		if err != nil {
			return err
		}
		return alert.Resolve(ctx, tx, e.offAlert(), s.config.Now())
	})
	return err
}

func newSecret() string {
	key := make([]byte, secretBytes)
	_, _ = rand.Read(key) // documented never to fail
	return "whsec_" + base64.StdEncoding.EncodeToString(key)
}
