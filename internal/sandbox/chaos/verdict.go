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
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/shop"
)

// quietFor is how long the drain waits after the last progress. It outlasts a
// lease, the grace, and a backoff after several failures.
const quietFor = 90 * time.Second

type verdict struct {
	duplicates, sentAfterStop, lostEvents, stuck []string // each describes a case
	inReview, stoppedTooLate                     int
}

// drain sweeps for the dropped events, and waits while carts are still being finished.
func (c *campaign) drain() {
	queue.Sleep(c.host.ctx, 5*time.Second) // for the last carts' fates
	c.calm.Store(true)
	c.say("draining")
	for least, progressed := len(c.carts)+1, time.Now(); time.Since(progressed) < quietFor; {
		v := c.judge()
		open := len(v.stuck) + len(v.lostEvents)
		if open == 0 {
			queue.Sleep(c.host.ctx, lease) // for any duplicate that is still to come
			return
		}
		if open < least {
			least, progressed = open, time.Now()
		}
		for _, s := range c.stores {
			if slices.ContainsFunc(c.carts, func(k *cart) bool { return k.store == s && k.unread() }) {
				c.call(http.MethodPost, s.Path("/reconcile"), "")
			}
		}
		queue.Sleep(c.host.ctx, 5*time.Second+time.Duration(len(c.carts))*100*time.Microsecond)
	}
}

func (k *cart) unread() (unread bool) {
	k.note(func() { unread = k.fate == dropped && k.lastRead.IsZero() })
	return unread
}

// judge takes from Awda only what its API tells a merchant: each cart's state.
func (c *campaign) judge() (v verdict) {
	states := c.states()
	for _, k := range c.carts {
		k.note(func() {
			state, stopped := states[k.ID], !k.stoppedAt.IsZero()
			blame := func(list *[]string) { *list = append(*list, k.describe(state)) }
			if slices.Max(k.sent) > 1 {
				blame(&v.duplicates)
			}
			if k.sentAfterStop {
				blame(&v.sentAfterStop)
			}
			switch reminded := k.sent[len(k.sent)-1] > 0; {
			case k.heard && state == "", stopped && state != map[bool]string{true: "suppressed", false: "converted"}[k.optsOut()]:
				blame(&v.lostEvents)
			case k.stoppedLate:
				v.stoppedTooLate++
			case stopped:
			case state == "review_required" && (slices.Max(k.sent) > 0 || c.touched(k)):
				v.inReview++
			case !reminded:
				blame(&v.stuck)
			}
		})
	}
	return v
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
	return fmt.Sprintf("cart %s of %s (%s) is %q, and its steps went out %v times; read %v, stopped %v, sent %v",
		k.ID, k.store.StoreID(), k.fate, state, k.sent, clock(k.gateReads...), clock(k.stoppedAt), clock(k.sentAt...))
}

// touched reports whether a fault was aimed at the cart, or struck while it was at the gate.
func (c *campaign) touched(k *cart) bool {
	return k.fate == carrierLoses || slices.ContainsFunc(k.gateReads, func(read time.Time) bool {
		return slices.ContainsFunc(c.upsets, func(upset span) bool {
			return read.After(upset.from.Add(-2*callTimeout)) && read.Before(upset.to.Add(callTimeout))
		})
	})
}

func (c *campaign) states() map[shop.CartID]string {
	type page struct {
		Carts []struct {
			ID    shop.CartID
			State string
		}
		Next string `json:"next_cursor"`
	}
	states := map[shop.CartID]string{}
	for _, s := range c.stores {
		c.call(http.MethodGet, s.Path(""), "") // until the database is back
		for p, first := (page{}), true; first || p.Next != ""; first = false {
			p = world.Decode[page](c.world, c.world.Must(http.MethodGet, s.Path("/carts?limit=200&cursor="+p.Next), ""))
			for _, listed := range p.Carts {
				states[listed.ID] = listed.State
			}
		}
	}
	return states
}

// unremembered sends every acknowledged event again, and describes those that Awda takes
// for new. The carts' states cannot show such a loss, since sweeps make up for it.
func (c *campaign) unremembered() []string {
	const senders = 64
	before := c.eventsStored()
	var sending errgroup.Group
	sending.SetLimit(senders)
	for _, webhook := range c.acknowledged {
		sending.Go(func() error {
			c.insist(c.host.ctx, http.MethodPost, "/webhooks/salla", webhook.Header, string(webhook.Body))
			return nil
		})
	}
	c.must(sending.Wait())
	return slices.Repeat([]string{"an acknowledged event was new to Awda when it was sent again"}, c.eventsStored()-before)
}

var eventsMetric = regexp.MustCompile(`(?m)^awda_events_total (.+)$`)

func (c *campaign) eventsStored() (events int) {
	for _, url := range c.world.URLs() {
		sample := eventsMetric.FindStringSubmatch(c.world.Fetch(http.MethodGet, url+"/metrics", c.world.Config.AdminToken, "").Body)
		count, err := strconv.ParseFloat(sample[1], 64)
		c.must(err)
		events += int(count)
	}
	return events
}

func (v verdict) print(c *campaign) error {
	const examples = 5
	c.say("done")
	for _, fault := range slices.Sorted(maps.Keys(c.struck)) {
		fmt.Printf("%8d  %s\n", c.struck[fault], fault)
	}
	fmt.Printf("reminders=%d in_review=%d stops_between_read_and_send=%d\n", c.reminders(), v.inReview, v.stoppedTooLate)
	failures := 0
	for name, carts := range map[string][]string{"duplicate": v.duplicates, "after a stop": v.sentAfterStop, "lost event": v.lostEvents, "stuck": v.stuck} {
		failures += len(carts)
		for _, cart := range carts[:min(len(carts), examples)] {
			fmt.Printf("%s: %s\n", name, cart)
		}
	}
	fmt.Printf("duplicates=%d sent_after_stop=%d lost_events=%d stuck=%d\n", len(v.duplicates), len(v.sentAfterStop), len(v.lostEvents), len(v.stuck))
	if failures > 0 {
		return errors.New("a promise was broken; the processes' log is " + c.log.Name())
	}
	return os.Remove(c.log.Name())
}
