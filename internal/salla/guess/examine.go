package guess

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/salla"
	"github.com/awda/awda/internal/salla/quota"
	"github.com/awda/awda/shop"
)

// Report is the result of examining a store.
type Report struct {
	At       time.Time
	Events   int  // that were judged
	Calls    int  // taken from the store's quota
	Complete bool // no read failed
	Findings []Finding
}

// answer is what came of a read.
type answer[T any] struct {
	value T
	err   error
}

func answered[T any](value T, err error) answer[T] { return answer[T]{value, err} }

// reads is the evidence that only an examination gathers.
type reads struct {
	appEvents     []event
	visits        []visit
	vanishedHooks []string

	plan      answer[string]
	installer answer[shop.User]
	hooks     answer[[]string]     // the events of Awda's own
	cart      answer[shop.Cart]    // the one that an event named last
	listed    answer[[]shop.Order] // the newest
	filters   map[salla.DateFilter]answer[filterTrial]
	timed     map[read]answer[timing] // in this examination, even if it settled nothing
	replies   []quota.Reply
}

// Examine judges every guess on a store. It only reads from the store, and never has its token refreshed. With a time to
// watch, it first waits that long for a purchase, and times how soon the store shows it.
func (c *Checker) Examine(ctx context.Context, store shop.Store, watch time.Duration) (Report, error) {
	probe := c.config.Client.Probe(store.ID)
	timer := &purchaseTimer{Checker: c, store: store.ID, probe: probe, timed: map[read]answer[timing]{}}
	if err := timer.run(ctx, watch); err != nil {
		return Report{}, err
	}
	e, err := c.gather(ctx, store, time.Time{})
	if err != nil {
		return Report{}, err
	}
	e.timed = timer.timed
	e.readStore(ctx, probe, c.config.WebhookURL)
	if e.appEvents, err = c.latestEvents(ctx, store.ID, salla.AppEvents(), time.Time{}); err != nil {
		return Report{}, err
	}
	if e.visits, err = c.loadVisits(ctx, store.ID, e.installer.value); err != nil {
		return Report{}, err
	}
	if e.vanishedHooks, err = c.config.Records.VanishedHooks(ctx, store.ID); err != nil {
		return Report{}, err
	}
	findings := sliceutil.Map(guesses, func(g Guess) Finding {
		j := g.judge(e)
		if j.unread {
			g.ToFindOut = "Run this command again once the store answers. Plain `awda doctor` checks its connection."
		}
		return Finding{Guess: g, Verdict: j.verdict, Evidence: j.evidence}
	})
	return Report{At: e.now, Events: len(e.events) + len(e.appEvents), Calls: len(e.replies), Complete: e.complete(), Findings: findings}, nil
}

// readStore makes the reads. One that fails leaves only its own guesses unsettled.
func (e *evidence) readStore(ctx context.Context, probe *salla.Probe, webhookURL string) {
	e.plan = answered(probe.Plan(ctx))
	e.installer = answered(probe.Installer(ctx))
	e.hooks = answered(probe.MarkedHooks(ctx, webhookURL))
	if cart, found := e.cartToRead(); found {
		e.cart = answered(probe.Cart(ctx, cart))
	}
	page, err := probe.Orders(ctx, probe.NewOrderQuery(shop.Person{}))
	e.listed = answered(page.Rows, err)
	e.filters = map[salla.DateFilter]answer[filterTrial]{}
	if i := slices.IndexFunc(page.Rows, func(o shop.Order) bool { return salla.HasPlainDay(o.PlacedAt) }); i >= 0 && err == nil {
		for _, filter := range []salla.DateFilter{salla.FromDate, salla.ToDate} {
			e.filters[filter] = answered(tryFilter(ctx, probe, filter, page.Rows[i]))
		}
	}
	e.replies = probe.Replies()
}

// cartToRead prefers the latest cart that was not bought, since a bought one may be gone.
func (t trade) cartToRead() (cart shop.CartID, found bool) {
	for _, c := range t.carts {
		if !found || !slices.ContainsFunc(t.purchases, func(p purchase) bool { return p.cart == c.cart.ID }) {
			cart, found = c.cart.ID, true
		}
	}
	return cart, found
}

func (r reads) complete() bool {
	errs := []error{r.plan.err, r.installer.err, r.listed.err, r.filters[salla.FromDate].err, r.filters[salla.ToDate].err}
	if !errors.Is(r.hooks.err, shop.ErrNoScope) { // that scope is optional
		errs = append(errs, r.hooks.err)
	}
	if !errors.Is(r.cart.err, shop.ErrNotFound) {
		errs = append(errs, r.cart.err)
	}
	for _, timed := range r.timed {
		errs = append(errs, timed.err)
	}
	return errors.Join(errs...) == nil
}
