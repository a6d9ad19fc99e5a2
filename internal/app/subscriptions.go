package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/reconcile"
	"github.com/awda/awda/shop"
)

// SubscriptionCheck is one run of `awda subscriptions`.
type SubscriptionCheck struct {
	Stores []shop.StoreID // empty for all
	DryRun bool
	Out    io.Writer
}

// CheckSubscriptions compares connected stores' webhooks with those needed, mends
// them and reports. It fails if any store has drift left, or could not be asked.
func CheckSubscriptions(ctx context.Context, config Config, check SubscriptionCheck) error {
	if config.PublicURL = strings.TrimRight(config.PublicURL, "/"); config.PublicURL == "" {
		return errors.New("AWDA_PUBLIC_URL: missing; it is where the webhooks must lead")
	}
	return withParts(ctx, config, func(p *parts) error { return check.run(ctx, p) })
}

func (c SubscriptionCheck) run(ctx context.Context, p *parts) error {
	stores, err := c.stores(ctx, p)
	if err != nil {
		return err
	}
	inspect := p.reconciler.RepairSubscriptions
	if c.DryRun {
		inspect = p.reconciler.InspectSubscriptions
	}
	failed := 0
	for _, store := range stores {
		if store.Connection != shop.Connected {
			fmt.Fprintf(c.Out, "%s: skipped, since its connection is %q\n", store.ID, store.Connection)
			continue
		}
		report, err := retryWhileThrottled(ctx, func() (reconcile.Subscriptions, error) { return inspect(ctx, store.ID) })
		if err != nil || !report.Drift().IsZero() {
			failed++
		}
		fmt.Fprintf(c.Out, "%s: %s\n", store.ID, describeSubscriptions(report, err))
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d stores are not subscribed as they should be", failed, len(stores))
	}
	return nil
}

func (c SubscriptionCheck) stores(ctx context.Context, p *parts) ([]shop.Store, error) {
	if len(c.Stores) == 0 {
		return p.stores.List(ctx, "", math.MaxInt32)
	}
	stores := make([]shop.Store, len(c.Stores))
	for i, id := range c.Stores {
		var err error
		if stores[i], err = p.stores.Get(ctx, id); err != nil {
			return nil, fmt.Errorf("store %q: %w", id, err)
		}
	}
	return stores, nil
}

// retryWhileThrottled repeats a check while the store's quota is spent. It gives up after two minutes, so that it cannot
// hang a deployment.
func retryWhileThrottled(ctx context.Context, inspect func() (reconcile.Subscriptions, error)) (reconcile.Subscriptions, error) {
	for left := 2 * time.Minute; ; {
		report, err := inspect()
		throttled, ok := errors.AsType[*shop.ThrottledError](err)
		if !ok || ctx.Err() != nil {
			return report, err
		}
		if left -= throttled.Wait; left < 0 {
			return report, err
		}
		queue.Sleep(ctx, throttled.Wait)
	}
}

func describeSubscriptions(report reconcile.Subscriptions, err error) string {
	var mended []string
	for _, event := range report.Events {
		if event.Mended {
			mended = append(mended, event.Event)
		}
	}
	var parts []string
	if mended != nil {
		parts = append(parts, "registered "+strings.Join(mended, ", "))
	}
	switch {
	case err != nil:
		return "failed: " + err.Error()
	case report.NoScope:
		return "no webhook scopes, so it relies on the events chosen in the Partners portal"
	case !report.Drift().IsZero():
		parts = append(parts, "drift: "+report.Drift().English)
	}
	return cmp.Or(strings.Join(parts, "; "), "in place")
}
