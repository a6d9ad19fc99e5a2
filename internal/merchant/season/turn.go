package season

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/audit"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// byClock is the author of what a season publishes.
const byClock = "awda"

var (
	sayStartOvertaken = shop.NewSentence1[time.Time]("season_start_overtaken",
		"The policy has changed since the season that starts at $time was scheduled.")
	sayEndOvertaken = shop.NewSentence1[time.Time]("season_end_overtaken", "The policy was changed during the season that ends at $time.")
	sayMissed       = shop.NewSentence1[time.Time]("season_missed", "The season that was to end at $time never started.")
)

// turn is one transaction on a store's seasons, under the store's lock.
type turn struct {
	Service
	tx      pgx.Tx
	store   shop.StoreID
	now     time.Time
	agenda  agenda
	inForce *policy.Version
}

// Queue starts and ends seasons as they fall due.
func (v Service) Queue() queue.Queue {
	return queue.Turns[shop.StoreID]{
		Name: "seasons", Backlog: `SELECT due_at, NULL FROM seasons`, Logger: v.Logger, Poll: v.Poll,
		Due: db.DueStores(v.Pool, v.Now, `SELECT DISTINCT store_id FROM seasons WHERE due_at <= $1`),
		Turn: func(ctx context.Context, store shop.StoreID) (more bool, err error) {
			return false, v.takeTurn(ctx, store, func(t *turn) error { return t.catchUp(ctx) })
		},
	}
}

// Apply has a store's seasons looked at again if its policy has changed, so that one which is overtaken asks now and not
// at midnight. It runs in the inbox's transaction.
func (v Service) Apply(ctx context.Context, tx pgx.Tx, store shop.StoreID, events []inbox.Event) error {
	if !slices.ContainsFunc(events, func(event inbox.Event) bool { return event.Data == shop.StoreChanged{What: "policy.changed"} }) {
		return nil
	}
	if err := v.Stores.Lock(ctx, tx, store); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `UPDATE seasons SET due_at = $2 WHERE store_id = $1 AND `+isPending, store, v.Now())
	return err
}

func (v Service) takeTurn(ctx context.Context, store shop.StoreID, do func(*turn) error) error {
	return db.Tx(ctx, v.Pool, func(tx pgx.Tx) error {
		if err := v.Stores.Lock(ctx, tx, store); err != nil {
			return err
		}
		t := &turn{Service: v, tx: tx, store: store, now: v.Now()}
		if err := t.load(ctx); err != nil {
			return err
		}
		return do(t)
	})
}

func (t *turn) load(ctx context.Context) (err error) {
	t.agenda, t.inForce, err = t.readAgenda(ctx, t.tx, t.store)
	return err
}

// catchUp does all that is due, in order. It then records when each season is next due, and which ones need a person.
func (t *turn) catchUp(ctx context.Context) error {
	for s := t.agenda.due(t.now); s != nil; s = t.agenda.due(t.now) {
		if err := t.advance(ctx, s); err != nil {
			return err
		}
		if err := t.load(ctx); err != nil {
			return err
		}
	}
	if err := saveDueTimes(ctx, t.tx, t.store, t.agenda); err != nil {
		return err
	}
	return t.setAlerts(ctx)
}

// advance takes a season that is due to its next state.
func (t *turn) advance(ctx context.Context, s *Season) (err error) {
	var (
		event     access.Operation
		published int
	)
	switch {
	case s.State == Running:
		if !s.returnedByHand() {
			published, err = t.publish(ctx, s, policy.Version{Document: s.Ordinary, ReturnsTo: s.Version - 1})
		}
		event, s.State = access.SeasonEnded, Ended
		s.EndsAt = t.happenedAt(s.EndsAt)
	case passed(s.EndsAt, t.now):
		event, s.State = access.SeasonMissed, Missed
	default:
		published, err = t.publish(ctx, s, policy.Version{Document: s.Document})
		event, s.State, s.Version = access.SeasonStarted, Running, published
		s.StartsAt = t.happenedAt(s.StartsAt)
		if s.EndsAt.IsZero() {
			s.State = Published
		}
	}
	if err != nil {
		return err
	}
	facts := audit.Facts{audit.Season: fmt.Sprint(s.ID)}
	if published != 0 {
		facts[audit.Version] = fmt.Sprint(published)
	}
	return errors.Join(update(ctx, t.tx, t.store, *s), t.Access.Record(ctx, t.tx, t.store, byClock, event, facts))
}

// happenedAt returns the time to record for a start or an end, which a question or an outage may have made late.
func (t *turn) happenedAt(planned time.Time) time.Time {
	if t.now.Sub(planned) < time.Minute {
		return planned
	}
	return t.now.Truncate(time.Second)
}

func (t *turn) publish(ctx context.Context, s *Season, version policy.Version) (int, error) {
	version.Author, version.Note, version.Season = byClock, s.Name, int64(s.ID)
	return t.Stores.PublishIn(ctx, t.tx, t.store, version)
}

func (t *turn) setAlerts(ctx context.Context) error {
	var overtaken, missed []shop.Explanation
	for _, s := range t.agenda {
		switch {
		case s.State == Missed:
			missed = append(missed, sayMissed(s.EndsAt))
		case s.Overtaken && s.State == Running:
			overtaken = append(overtaken, sayEndOvertaken(s.EndsAt))
		case s.Overtaken:
			overtaken = append(overtaken, sayStartOvertaken(s.StartsAt))
		}
	}
	set := func(kind alert.Kind, details []shop.Explanation) error {
		return alert.Set(ctx, t.tx, alert.Condition{Store: t.store, Kind: kind}, shop.JoinExplanations(" ", details...), t.now)
	}
	return errors.Join(set(alert.SeasonOvertaken, overtaken), set(alert.SeasonMissed, missed))
}
