package guess

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/salla"
	"github.com/awda/awda/shop"
)

// Dashboard identifies the dashboard's visitors as the client does, and records what their tokens named.
type Dashboard struct {
	*salla.Client
	checker *Checker
}

// Dashboard returns the client to sign visitors in with.
func (c *Checker) Dashboard() Dashboard { return Dashboard{c.config.Client, c} }

// Visitor is [salla.Client.Visitor]. A failure to record the visit does not keep the visitor out.
func (d Dashboard) Visitor(ctx context.Context, token string) (shop.StoreID, shop.User, error) {
	named, user, err := d.Client.Visitor(ctx, token)
	if err != nil {
		return "", shop.User{}, err
	}
	config := d.checker.config
	_, err = config.Pool.Exec(ctx, `
		INSERT INTO dashboard_visits (store_id, visitor, last_at) VALUES ($1, $2, $3)
		ON CONFLICT (store_id, visitor) DO UPDATE SET last_at = $3`, named, d.checker.visitorHash(user), config.Now())
	if err != nil {
		config.Logger.Warn("cannot record a visit from the dashboard", "store", named, "error", err)
	}
	return named, user, nil
}

// visitorHash is the same in every store, since it must be found under an id that is no store's.
func (c *Checker) visitorHash(user shop.User) shop.Identifier {
	return c.config.Hasher.Hash("", "staff:"+user.ID)
}

// PruneVisits deletes some of the visits from before a time, and reports whether more may be left. A store's own
// pruning would not reach those that named no store.
func PruneVisits(ctx context.Context, q db.Querier, before time.Time) (more bool, err error) {
	return db.Prune(ctx, q, "dashboard_visits", `last_at < $1`, before)
}

// visit is the latest time at which one user's token named one id.
type visit struct {
	Named shop.StoreID
	At    time.Time
}

// loadVisits returns the visits that named a store, and those of its installer that named no store at all, oldest first.
func (c *Checker) loadVisits(ctx context.Context, store shop.StoreID, installer shop.User) ([]visit, error) {
	return db.Collect(ctx, c.config.Pool, pgx.RowToStructByPos[visit], `
		SELECT store_id, last_at FROM dashboard_visits
		WHERE store_id = $1 OR visitor = $2 AND NOT EXISTS (SELECT FROM stores WHERE id = store_id)
		ORDER BY last_at`, store, c.visitorHash(installer))
}

func judgeDashboardToken(e *evidence) judgement {
	// The installer may have other stores, so a stray token counts only while this one is installed and has had none of its own.
	if own := sliceutil.WithoutFunc(e.visits, func(v visit) bool { return v.Named != e.store.ID }); len(own) > 0 {
		return confirmed("A token named this store on %s.", when(own[len(own)-1].At))
	}
	stray := sliceutil.WithoutFunc(e.visits, func(v visit) bool { return v.At.Before(e.store.InstalledAt) })
	if len(stray) == 0 && e.installer.err != nil {
		return unread(e.installer.err)
	}
	if len(stray) == 0 {
		return notSeen("No token has named this store, and the user who installed the app has not opened it.")
	}
	switch latest := stray[len(stray)-1]; latest.Named {
	case salla.StoreID(e.installer.value.ID):
		return contradicted("On %s, the token of the user who installed the app named that user's own id.", when(latest.At))
	default:
		return contradicted("On %s, the token of the user who installed the app named an id that is no installed store's.", when(latest.At))
	}
}
