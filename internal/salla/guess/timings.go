package guess

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/shop"
)

const (
	// promptly is how soon a read must show a purchase.
	promptly = 30 * time.Second
	// shortestCache is the youngest answer that must be seen to change, to rule out a cache that would matter.
	shortestCache = time.Minute
)

// read is a way to learn of a purchase from the API.
type read string

const (
	cartDetails  read = "cart_details"
	newList      read = "new_list"
	repeatedList read = "repeated_list"
)

// timing says how long after a purchase a read still lacked it, and how soon one showed it. Either is zero if there was
// no such read. For repeatedList they count from when the list was first asked for instead.
type timing struct {
	measuredAt               time.Time
	missingAfter, shownAfter time.Duration
}

func (t timing) verdict(r read) Verdict {
	tolerated, within := promptly, promptly
	if r == repeatedList {
		tolerated, within = 0, shortestCache
	}
	switch {
	case t.missingAfter > tolerated:
		return Contradicted
	case 0 < t.shownAfter && t.shownAfter <= within:
		return Confirmed
	default:
		return NotSeen
	}
}

func (t timing) String() string {
	missing, shown := t.missingAfter.Round(time.Second), t.shownAfter.Round(time.Second)
	switch {
	case t.shownAfter == 0:
		return fmt.Sprintf("was still missing after %s", missing)
	case t.missingAfter == 0:
		return fmt.Sprintf("showed at the first read, after %s", shown)
	default:
		return fmt.Sprintf("was missing %s after its event came, and showed after %s from when that was sent", missing, shown)
	}
}

func (e *evidence) judgeTiming(r read, what string) judgement {
	if t, measured := e.timings[r]; measured {
		return judgement{verdict: t.verdict(r), evidence: fmt.Sprintf("On %s, %s %s.", when(t.measuredAt), what, t)}
	}
	switch timed, tried := e.timed[r]; {
	case timed.err != nil:
		return unread(timed.err)
	case tried:
		return notSeen("Just now, %s %s. That leaves its first seconds open.", what, timed.value)
	default:
		return notSeen("No purchase has been timed.")
	}
}

// judgePurchaseInCart also goes by Awda's ordinary reads. One of those follows a purchase only if the purchase's events are
// late, which is just when a lag does harm.
func judgePurchaseInCart(e *evidence) judgement {
	var (
		lagged  int
		longest time.Duration
	)
	for _, p := range e.purchases {
		readAt := e.activeAt[p.cart]
		if lag := readAt.Sub(p.sentAt); lag > clockSlack && !p.refilled && readAt.After(e.timings[cartDetails].measuredAt) {
			lagged, longest = lagged+1, max(longest, lag)
		}
	}
	if lagged == 0 {
		return e.judgeTiming(cartDetails, "a purchase")
	}
	return contradicted("Awda has read %s as active, up to %s after the purchase.", count(lagged, "bought cart"), longest.Round(time.Second)).
		withAlarmIf(lagged >= casesForAlarm, sayPurchasesLag(lagged))
}

func judgePurchaseInList(e *evidence) judgement { return e.judgeTiming(newList, "an order") }

func judgeListNotCached(e *evidence) judgement {
	switch t := e.timings[repeatedList]; {
	case t.missingAfter > 0:
		return contradicted("On %s, a list that had been asked for %s earlier lacked an order that a new list had.",
			when(t.measuredAt), t.missingAfter.Round(time.Second))
	case t.shownAfter > 0:
		return confirmed("On %s, a list that had been asked for %s earlier had gained a new order.",
			when(t.measuredAt), t.shownAfter.Round(time.Second))
	case e.timed[repeatedList].err != nil:
		return unread(e.timed[repeatedList].err)
	default:
		return notSeen("No list has been asked for just before an order and again just after it.")
	}
}

// saveTiming keeps a timing for later examinations, if it settles anything.
func (c *Checker) saveTiming(ctx context.Context, store shop.StoreID, r read, t timing) error {
	if t.verdict(r) == NotSeen {
		return nil
	}
	_, err := c.config.Pool.Exec(ctx, `
		INSERT INTO purchase_timings (store_id, read, measured_at, missing_after, shown_after) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (store_id, read) DO UPDATE SET measured_at = $3, missing_after = $4, shown_after = $5`,
		store, r, t.measuredAt, t.missingAfter, t.shownAfter)
	return err
}

func (c *Checker) loadTimings(ctx context.Context, store shop.StoreID) (map[read]timing, error) {
	rows, err := c.config.Pool.Query(ctx,
		`SELECT read, measured_at, missing_after, shown_after FROM purchase_timings WHERE store_id = $1`, store)
	if err != nil {
		return nil, err
	}
	var (
		r read
		t timing
	)
	timings := map[read]timing{}
	_, err = pgx.ForEachRow(rows, []any{&r, &t.measuredAt, &t.missingAfter, &t.shownAfter}, func() error {
		timings[r] = t
		return nil
	})
	return timings, err
}
