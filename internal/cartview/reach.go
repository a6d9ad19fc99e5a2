package cartview

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

const (
	reachSample = 500
	reachPeriod = 30 * 24 * time.Hour
)

// Reach counts a store's latest carts by whether their shoppers could be reminded.
// It leaves out the bought ones, and those that stopped before that was asked.
type Reach struct {
	Reachable int `json:"reachable"`
	NoConsent int `json:"no_consent"`
	NoChannel int `json:"no_channel"`
	Beyond    int `json:"beyond" doc:"With no address or a dead one, or opted out."`
}

// Carts returns how many were counted.
func (r Reach) Carts() int { return r.Reachable + r.NoConsent + r.NoChannel + r.Beyond }

// Percent returns a number of carts as a share of them all.
func (r Reach) Percent(carts int) int { return 100 * carts / max(1, r.Carts()) }

// Reach samples a store's carts, so its cost does not grow with them. The sample ends before the first cart that waits for
// spare quota. After that one, only the reachable carts may have been read.
func (v Views) Reach(ctx context.Context, store shop.StoreID) (Reach, error) {
	states := slices.DeleteFunc(workflow.States(), func(s workflow.State) bool { return s == workflow.Converted })
	// Between two bounds PostgreSQL expects few carts, so it would sort them all if it were left to choose.
	counts, err := db.InOrder(ctx, v.Pool, pgx.RowToStructByPos[Reach], `
		SELECT count(*) FILTER (WHERE arm IS NOT NULL AND reason <> ALL(ARRAY[$5, $6] || $7::text[])),
			count(*) FILTER (WHERE reason = $5), count(*) FILTER (WHERE reason = $6), count(*) FILTER (WHERE reason = ANY($7))
		FROM (`+db.ForEach("$2", `SELECT * FROM (
			SELECT arm, reason, heard_at FROM carts WHERE state = wanted AND store_id = $1 AND heard_at > $3 AND kind(id) = 'cart'
				AND heard_at < coalesce((
					SELECT heard_at FROM carts WHERE state = 'observed' AND store_id = $1 AND heard_at > $3 AND spare AND read_at <= $8
					ORDER BY heard_at LIMIT 1), 'infinity')
			ORDER BY heard_at DESC LIMIT $4) c`)+`
			ORDER BY heard_at DESC LIMIT $4) latest`,
		store, sliceutil.Strings(states), v.Now().Add(-reachPeriod), reachSample, policy.NoConsent, policy.NoChannel,
		sliceutil.Strings([]policy.Reason{policy.NoAddress, policy.Undeliverable, policy.OptedOut}), v.Now())
	if err != nil {
		return Reach{}, err
	}
	return counts[0], nil
}
