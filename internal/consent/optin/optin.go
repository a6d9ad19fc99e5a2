// Package optin collects consent on a store's own pages.
//
// What a page posts can be forged, so it carries no address and grants nothing by
// itself. A grant is made when the store's own cart shows the same cart and
// customer, and is for the addresses that the store gives.
package optin

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/batch"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/shop"
)

// All of a process's public requests go through two batches, one for reads and one for writes.
// So even a flood of requests uses only two connections and a few statements a second.
const (
	requestsPerBatch = 512
	linger           = 20 * time.Millisecond
)

// Config is what a Service needs.
type Config struct {
	Pool       *pgxpool.Pool
	Consents   *consent.Ledger
	Hasher     shop.Hasher
	Sealer     shop.Sealer
	StoreID    func(platformID string) shop.StoreID
	PrivacyURL func(shop.Language) string

	Now    func() time.Time
	Poll   time.Duration
	Logger *slog.Logger
}

// Service receives shoppers' answers, and keeps the versions of the question that they were asked.
type Service struct {
	config  Config
	lookups *batch.Group[struct{}, shop.StoreID, *storefront]
	writes  *batch.Group[struct{}, answer, struct{}]
	rates   rateLimiter
}

// New returns a service.
func New(config Config) *Service {
	s := &Service{config: config}
	s.lookups = batch.NewGroup(requestsPerBatch, s.loadStorefronts).WithLinger(linger)
	s.writes = batch.NewGroup(requestsPerBatch, s.savePosts).WithLinger(linger)
	return s
}

// Answers counts what became of a store's question. Browsers report
// all the figures but Confirmed, so only that one cannot be forged.
type Answers struct {
	Asked     int `json:"asked"`
	Agreed    int `json:"agreed"`
	Declined  int `json:"declined"`
	Confirmed int `json:"confirmed" doc:"Agreements that the store's own cart bore out, and that added a grant."`
}

// Answers returns a store's totals since it began to ask.
func (s *Service) Answers(ctx context.Context, store shop.StoreID) (Answers, error) {
	return db.One(ctx, s.config.Pool, pgx.RowTo[Answers],
		`SELECT coalesce(json_object_agg(event, count), '{}') FROM prompt_totals WHERE store_id = $1`, store)
}

const addTotalsSQL = `
	INSERT INTO prompt_totals AS t (store_id, event, count)
	SELECT store_id, event, count(*) FROM unnest($1::text[], $2::text[]) AS e (store_id, event) GROUP BY 1, 2 ORDER BY 1, 2
	ON CONFLICT (store_id, event) DO UPDATE SET count = t.count + excluded.count`
