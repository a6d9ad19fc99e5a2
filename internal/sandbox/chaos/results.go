package main

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/shop"
)

// quietFor is how long the drain waits after the last progress. It outlasts a
// lease, the grace, and a backoff after several failures.
const quietFor = 90 * time.Second

// results lists the carts for which a promise was broken, and counts two outcomes that are allowed.
type results struct {
	duplicates, sentAfterStop, lostEvents, stuck, unexplained []string // each describes a case
	inReview, stoppedTooLate                                  int
}

// drain sweeps for the dropped events, and waits while carts are still being finished.
func (c *chaosRun) drain() {
	queue.Sleep(c.host.Context(), 5*time.Second) // for the last carts' faults
	c.faultsOff.Store(true)
	c.logProgress("draining")
	for _, s := range c.stores {
		if s.short {
			s.restoreQuota()
		}
	}
	unfinished := slices.Clone(c.stores)
	for least, sent, progressed := len(c.carts)+1, 0, time.Now(); time.Since(progressed) < quietFor; {
		for _, s := range unfinished {
			if slices.ContainsFunc(s.carts, (*cart).unread) {
				c.call(http.MethodPost, s.Path("/reconcile"), "")
			}
		}
		queue.Sleep(c.host.Context(), 5*time.Second)
		// Listing every cart takes time from the queue that is draining, so it waits until few reminders go out any more.
		before := sent
		if sent = c.reminders(); before > 0 && sent-before > len(c.carts)/100 {
			progressed = time.Now()
			continue
		}
		open := 0
		c.late = c.findLateness()
		unfinished = slices.DeleteFunc(unfinished, func(s *store) bool {
			r := c.check([]*store{s})
			open += len(r.stuck) + len(r.lostEvents)
			return len(r.stuck)+len(r.lostEvents) == 0
		})
		if open == 0 {
			queue.Sleep(c.host.Context(), lease) // for any duplicate that is still to come
			return
		}
		if open < least {
			least, progressed = open, time.Now()
			c.logProgress(fmt.Sprintf("%d carts to finish", open))
		}
	}
}

func (k *cart) unread() (unread bool) {
	k.locked(func() { unread = k.fault == dropped && len(k.seen.reads) == 0 })
	return unread
}

// check checks the carts of some stores. From Awda it takes only what the API tells a merchant.
func (c *chaosRun) check(stores []*store) (r results) {
	for _, s := range stores {
		if len(s.carts) == 0 {
			continue
		}
		states := s.states()
		for _, k := range s.carts {
			k.locked(func() { r.judge(k, states[k.ID]) })
		}
	}
	return r
}

func (r *results) judge(k *cart, state string) {
	addTo := func(list *[]string) { *list = append(*list, k.describe(state)) }
	if slices.Max(k.sent) > 1 {
		addTo(&r.duplicates)
	}
	if k.sentAfterStop {
		addTo(&r.sentAfterStop)
	}
	ending, _ := k.ending()
	reminded, inReview := k.sent[len(k.sent)-1] > 0, state == "review_required"
	// Awda need not learn of a silent purchase once it has no more to send.
	stopped := !k.stoppedAt.IsZero() && (!k.silent() || !reminded && !inReview)
	switch {
	case k.neverWaited():
	case k.acknowledged && state == "", stopped && state != ending:
		addTo(&r.lostEvents)
	case k.stoppedLate:
		r.stoppedTooLate++
	case stopped:
	case inReview && k.explainsReview():
		r.inReview++
	case !reminded:
		addTo(&r.stuck)
	}
}

// describe gives times as the processes' log does, so that the two can be read together.
func (k *cart) describe(state string) string {
	clock := func(times ...time.Time) (texts []string) {
		for _, at := range times {
			if !at.IsZero() {
				texts = append(texts, at.Format("15:04:05.000000"))
			}
		}
		return texts
	}
	answered := sliceutil.Map(slices.Concat(k.seen.reads, k.seen.orderLists), func(r read) time.Time { return r.answered })
	return fmt.Sprintf("cart %s of %s (%s) is %q, and its steps went out %v times; read %v, stopped %v, sent %v",
		k.ID, k.store.StoreID(), k.fault, state, k.sent, clock(answered...), clock(k.stoppedAt), clock(k.sentAt...))
}

func (s *store) states() map[shop.CartID]string {
	type listed struct{ ID, State string }
	type page struct {
		Carts  []listed
		Orders []listed `json:"unpaid_orders"`
		Next   string   `json:"next_cursor"`
	}
	c, states := s.run, map[shop.CartID]string{}
	for _, list := range []string{"/carts", "/unpaid-orders"} {
		for p, first := (page{}), true; first || p.Next != ""; first = false {
			p = world.Decode[page](c.world, c.world.Must(http.MethodGet, s.Path(list+"?limit=200&cursor="+p.Next), ""))
			for _, cart := range p.Carts {
				states[shop.CartID(cart.ID)] = cart.State
			}
			for _, order := range p.Orders {
				states[shop.OrderID(order.ID).CartID()] = order.State
			}
		}
	}
	return states
}

// findLostEvents sends every acknowledged event again, and describes those that Awda treats as
// new, and so had lost. The carts' states cannot show such a loss, since sweeps make up for it.
func (c *chaosRun) findLostEvents() []string {
	const senders = 64
	before := c.eventsStored()
	var sending errgroup.Group
	sending.SetLimit(senders)
	for _, webhook := range c.acknowledged {
		sending.Go(func() error {
			c.sendUntilAcknowledged(c.host.Context(), http.MethodPost, "/webhooks/salla", webhook.Header, string(webhook.Body))
			return nil
		})
	}
	c.must(sending.Wait())
	return slices.Repeat([]string{"an acknowledged event was new to Awda when it was sent again"}, c.eventsStored()-before)
}

var eventsMetric = regexp.MustCompile(`(?m)^awda_events_total (.+)$`)

func (c *chaosRun) eventsStored() (events int) {
	for _, url := range c.world.URLs() {
		sample := eventsMetric.FindStringSubmatch(c.world.Fetch(http.MethodGet, url+"/metrics", c.world.Config.AdminToken, "").Body)
		count, err := strconv.ParseFloat(sample[1], 64)
		c.must(err)
		events += int(count)
	}
	return events
}

func (r results) print(c *chaosRun) error {
	const examples = 5
	c.logProgress("done")
	for _, fault := range slices.Sorted(maps.Keys(c.faultCounts)) {
		fmt.Printf("%8d  %s\n", c.faultCounts[fault], fault)
	}
	fmt.Printf("reminders=%d in_review=%d stops_between_read_and_send=%d\n", c.reminders(), r.inReview, r.stoppedTooLate)
	failures := 0
	for name, carts := range map[string][]string{
		"duplicate": r.duplicates, "after a stop": r.sentAfterStop, "lost event": r.lostEvents, "stuck": r.stuck, "unexplained": r.unexplained,
	} {
		failures += len(carts)
		for _, cart := range carts[:min(len(carts), examples)] {
			fmt.Printf("%s: %s\n", name, cart)
		}
	}
	fmt.Printf("duplicates=%d sent_after_stop=%d lost_events=%d stuck=%d unexplained=%d\n",
		len(r.duplicates), len(r.sentAfterStop), len(r.lostEvents), len(r.stuck), len(r.unexplained))
	if failures > 0 {
		return errors.New("a promise was broken; the processes' log is " + c.log.Name())
	}
	return os.Remove(c.log.Name())
}
