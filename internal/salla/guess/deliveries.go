package guess

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// hook says whose hook made a delivery.
type hook string

const (
	ownHook        hook = "own"
	ownHookRefused hook = "own_refused" // its signature was missing or wrong
	otherHook      hook = "other"       // signed, and without Awda's mark
)

// route is one way by which an event comes.
type route struct {
	store shop.StoreID
	event string
	hook  hook
}

// period is from a route's first delivery to its last.
type period struct{ first, last time.Time }

func (p period) join(other period) period {
	if p.first.IsZero() || !other.first.IsZero() && other.first.Before(p.first) {
		p.first = other.first
	}
	return period{p.first, later(p.last, other.last)}
}

// ObserveDelivery notes which hook a request to the webhook URL came by. It only writes to memory, so no webhook waits for it.
func (c *Checker) ObserveDelivery(header http.Header, body []byte, verified bool) {
	delivery, ok := c.config.Webhooks.Delivery(header, body, verified)
	if !ok {
		return
	}
	r, now := route{delivery.Store, delivery.Event, otherHook}, c.config.Now()
	if !verified {
		r.hook = ownHookRefused
	} else if delivery.Marked {
		r.hook = ownHook
	}
	c.remember(map[route]period{r: {now, now}})
}

func (c *Checker) remember(deliveries map[route]period) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for r, p := range deliveries {
		c.unsaved[r] = c.unsaved[r].join(p)
	}
}

// SaveDeliveries writes what ObserveDelivery has noted at each poll, until the context ends. It has nothing to do while
// no webhook comes.
func (c *Checker) SaveDeliveries(ctx context.Context) {
	queue.Chore{Name: "hook deliveries", Logger: c.config.Logger, Now: c.config.Now, Poll: c.config.Poll, Do: c.saveDeliveries}.Run(ctx)
}

// A refused delivery never reaches the inbox, so this statement asks for the store's review itself.
const saveDeliveriesSQL = `
	WITH known AS (
		SELECT * FROM unnest(@stores::text[], @events::text[], @hooks::text[], @firsts::timestamptz[], @lasts::timestamptz[])
			AS d (store_id, event, hook, first_at, last_at)
		WHERE EXISTS (SELECT FROM stores WHERE id = store_id AND connection <> 'uninstalled' OFFSET 0)
	), reviews AS (
		INSERT INTO guess_reviews (store_id, due_at)
		SELECT store_id, min(first_at) + @delay::interval FROM known WHERE hook = 'own_refused' GROUP BY 1 ORDER BY 1
		ON CONFLICT DO NOTHING
	)
	INSERT INTO hook_deliveries AS d (store_id, event, hook, first_at, last_at) SELECT * FROM known ORDER BY 1, 2, 3
	ON CONFLICT (store_id, event, hook) DO UPDATE
	SET first_at = least(d.first_at, excluded.first_at), last_at = greatest(d.last_at, excluded.last_at)`

func (c *Checker) saveDeliveries(ctx context.Context) (more bool, err error) {
	c.mu.Lock()
	deliveries := maps.Clone(c.unsaved)
	clear(c.unsaved)
	c.mu.Unlock()
	if len(deliveries) == 0 {
		return false, nil
	}
	routes := slices.Collect(maps.Keys(deliveries))
	err = db.Tx(ctx, c.config.Pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, saveDeliveriesSQL, pgx.NamedArgs{
			"stores": sliceutil.Map(routes, func(r route) string { return string(r.store) }),
			"events": sliceutil.Map(routes, func(r route) string { return r.event }),
			"hooks":  sliceutil.Map(routes, func(r route) string { return string(r.hook) }),
			"firsts": db.Times(routes, func(r route) time.Time { return deliveries[r].first }),
			"lasts":  db.Times(routes, func(r route) time.Time { return deliveries[r].last }),
			"delay":  reviewEvery,
		})
		return err
	})
	if err != nil {
		c.remember(deliveries)
	}
	return false, err
}

func (c *Checker) loadDeliveries(ctx context.Context, store shop.StoreID, since time.Time) (map[route]period, error) {
	deliveries, r, p := map[route]period{}, route{store: store}, period{}
	rows, err := c.config.Pool.Query(ctx,
		`SELECT event, hook, first_at, last_at FROM hook_deliveries WHERE store_id = $1 AND last_at >= $2`, store, since)
	if err != nil {
		return nil, err
	}
	_, err = pgx.ForEachRow(rows, []any{&r.event, &r.hook, &p.first, &p.last}, func() error {
		deliveries[r] = p
		return nil
	})
	return deliveries, err
}
