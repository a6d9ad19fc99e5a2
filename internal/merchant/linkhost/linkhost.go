// Package linkhost lets a store's links use a host of its own, for as long as that
// host leads to this installation.
package linkhost

import (
	"context"
	"errors"
	"log/slog"
	"net/netip"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/base/throttle"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/shop"
)

const (
	checkEvery       = 6 * time.Hour
	retryEvery       = 10 * time.Minute
	failuresToGiveUp = 3

	uniqueViolation = "23505"
)

var (
	hostPattern = regexp.MustCompile(`^([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.){1,8}[a-z0-9-]{1,63}(:[1-9][0-9]{0,4})?$`)
	setLimit    = throttle.Limit{What: "checks of a link host", Max: 20, Per: time.Hour}
)

// Hosts keeps the stores' link hosts.
type Hosts struct {
	Pool      *pgxpool.Pool
	Stores    *tenant.Stores
	Hasher    shop.Hasher
	PublicURL string // its scheme is theirs too
	Trusted   []netip.Prefix

	Now         func() time.Time
	Poll        time.Duration
	Lease       time.Duration
	CallTimeout time.Duration
	Logger      *slog.Logger
}

// Host is a store's link host. It is zero if the store has none.
type Host struct {
	Host      string    `json:"host"`
	InUse     bool      `json:"in_use" doc:"False while it does not lead to this installation."`
	CheckedAt time.Time `json:"checked_at,omitzero" doc:"When it last did."`
}

// Get returns a store's link host.
func (h Hosts) Get(ctx context.Context, store shop.StoreID) (Host, error) {
	host, err := db.One(ctx, h.Pool, func(row pgx.CollectableRow) (host Host, err error) {
		err = row.Scan(&host.Host, &host.InUse, db.ScanTime(&host.CheckedAt))
		return host, err
	}, `SELECT host, failures < $2, checked_at FROM link_hosts WHERE store_id = $1`, store, failuresToGiveUp)
	if errors.Is(err, shop.ErrNotFound) {
		return Host{}, nil
	}
	return host, err
}

// Set checks a host and has the store's links use it, or refuses it with shop.FieldErrors.
func (h Hosts) Set(ctx context.Context, store shop.StoreID, typed, actor string) (Host, error) {
	host, err := h.parse(typed)
	if err != nil {
		return Host{}, err
	}
	if err := setLimit.Take(ctx, h.Pool, store, "", h.Now()); err != nil {
		return Host{}, err
	}
	if err := h.probe(ctx, host); err != nil {
		return Host{}, shop.Refuse("host", shop.AsProblem(err))
	}
	now := h.Now()
	err = h.withStoreLock(ctx, store, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `
			INSERT INTO link_hosts (store_id, host, checked_at, due_at) VALUES ($1, $2, $3, $4)
			ON CONFLICT (store_id) DO UPDATE SET `+db.Overwrite("host, checked_at, due_at, failures, lease_until"),
			store, host, now, now.Add(checkEvery))
		if err != nil {
			return err
		}
		return h.setLinkURL(ctx, tx, store, h.origin(host), shop.Explanation{}, actor)
	})
	if db.ErrorCode(err) == uniqueViolation {
		return Host{}, shop.Refuse("host", errHostTaken)
	}
	return Host{Host: host, InUse: true, CheckedAt: now}, err
}

// parse normalises a host, so that two stores cannot register the same one under different spellings.
func (h Hosts) parse(typed string) (string, error) {
	usualPort := ":80"
	if h.secure() {
		usualPort = ":443"
	}
	spell := func(text string) string {
		text = strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "https://"), "http://")
		return strings.TrimSuffix(strings.TrimSuffix(text, "/"), usualPort)
	}
	switch host := spell(typed); {
	case !hostPattern.MatchString(host):
		return "", shop.Refuse("host", errNotALinkHost)
	case host == spell(h.PublicURL):
		return "", shop.Refuse("host", errHostShared)
	default:
		return host, nil
	}
}

// Remove has a store's links use the installation's own host again.
func (h Hosts) Remove(ctx context.Context, store shop.StoreID, actor string) error {
	return h.withStoreLock(ctx, store, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `DELETE FROM link_hosts WHERE store_id = $1`, store); err != nil {
			return err
		}
		return h.setLinkURL(ctx, tx, store, "", shop.Explanation{}, actor)
	})
}

func (h Hosts) withStoreLock(ctx context.Context, store shop.StoreID, fn func(pgx.Tx) error) error {
	return db.Tx(ctx, h.Pool, func(tx pgx.Tx) error {
		if err := h.Stores.Lock(ctx, tx, store); err != nil {
			return err
		}
		return fn(tx)
	})
}

func (h Hosts) setLinkURL(
	ctx context.Context, tx pgx.Tx, store shop.StoreID, origin string, trouble shop.Explanation, actor string,
) error {
	if err := h.Stores.SetLinkURL(ctx, tx, store, origin, actor); err != nil {
		return err
	}
	return alert.Set(ctx, tx, alert.Condition{Store: store, Kind: alert.LinkHostFailing}, trouble, h.Now())
}

// Queue checks each host periodically. A host that no longer
// leads to this installation would break the link by which a shopper opts out.
func (h Hosts) Queue() queue.Queue {
	return queue.Jobs[shop.StoreID, string]{
		Name: "link hosts", Backlog: `SELECT due_at, NULL FROM link_hosts`,
		Logger: h.Logger, Poll: h.Poll, PerLane: 1,
		Due: db.DueStores(h.Pool, h.Now, `SELECT store_id FROM link_hosts WHERE due_at <= $1`),
		Claim: func(ctx context.Context, store shop.StoreID, _ int) ([]string, error) {
			return db.Claim(ctx, h.Pool, pgx.RowTo[string], `
				UPDATE link_hosts SET lease_until = now() + $3::interval
				WHERE `+db.Unleased("link_hosts", "store_id = $1 AND due_at <= $2", "store_id", "1")+` RETURNING host`, store, h.Now(), h.Lease)
		},
		Do: h.recheck,
	}
}

func (h Hosts) recheck(ctx context.Context, store shop.StoreID, host string) error {
	failure, wait := h.probe(ctx, host), checkEvery
	if failure != nil {
		wait = retryEvery
	}
	return h.withStoreLock(ctx, store, func(tx pgx.Tx) error {
		now := h.Now()
		failures, err := db.One(ctx, tx, pgx.RowTo[int], `
			UPDATE link_hosts SET failures = CASE WHEN $3 THEN 0 ELSE failures + 1 END, checked_at = CASE WHEN $3 THEN $4 ELSE checked_at END,
				due_at = $5, lease_until = NULL
			WHERE store_id = $1 AND host = $2 RETURNING failures`, store, host, failure == nil, now, now.Add(wait))
		switch {
		case errors.Is(err, shop.ErrNotFound): // it was changed meanwhile
			return nil
		case err != nil:
			return err
		case failures >= failuresToGiveUp:
			return h.setLinkURL(ctx, tx, store, "", troubles[failure](host), "awda")
		default:
			return h.setLinkURL(ctx, tx, store, h.origin(host), shop.Explanation{}, "awda")
		}
	})
}

// Purge deletes a store's link host.
func Purge(ctx context.Context, p db.Pruner) error { return p.DeleteAll(ctx, "link_hosts") }
