package reconcile

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/shop"
)

// These bound the work of one sweep. The next sweep goes on from where it stopped.
const (
	pagesPerSweep   = 25  // of each list; orders go on until stopping would let the next sweep start further back
	repairsPerSweep = 200 // of carts, and of orders
)

// sweepsToAlert is how many sweeps in a row must fail, or find carts that no webhook brought, before an alert is
// raised.
const sweepsToAlert = 3

const unleasedAndDue = `due_at <= $1 AND (lease_until IS NULL OR lease_until <= now())`

var errLeaseLost = errors.New("another process has taken the sweep over")

// step is one leased step of a store's sweep.
type step struct {
	*Reconciler
	checkpoint
	store      shop.StoreID
	claim      int64
	enrolledAt time.Time
	now        time.Time
	resumeAt   time.Time // zero once the sweep is over
}

func (r *Reconciler) sweepQueue() queue.Queue {
	return queue.Jobs[shop.StoreID, *step]{
		Name: "sweeps", Backlog: `SELECT due_at, NULL FROM sweep_states`,
		Logger: r.config.Logger, Poll: r.config.Poll, PerLane: 1, Busy: db.Busy(r.config.Pool),
		Due:   db.DueStores(r.config.Pool, r.config.Now, `SELECT store_id FROM sweep_states WHERE `+unleasedAndDue),
		Claim: r.claimStep,
		Do:    func(ctx context.Context, _ shop.StoreID, s *step) error { return s.run(ctx) },
	}
}

func (r *Reconciler) claimStep(ctx context.Context, store shop.StoreID, _ int) ([]*step, error) {
	now := r.config.Now()
	s := &step{Reconciler: r, store: store, claim: rand.Int64(), now: now, resumeAt: now}
	return db.Collect(ctx, r.config.Pool, func(row pgx.CollectableRow) (*step, error) {
		return s, row.Scan(&s.checkpoint, db.ScanTime(&s.enrolledAt))
	}, `
		UPDATE sweep_states SET claim = $3, lease_until = clock_timestamp() + $4::interval
		WHERE `+unleasedAndDue+` AND store_id = $2
		RETURNING checkpoint, enrolled_at`, now, store, s.claim, r.config.Lease)
}

func (s *step) run(ctx context.Context) error {
	switch s.Sweep.Stage {
	case starting:
		return s.start(ctx)
	case listingOrders:
		return s.listOrders(ctx)
	case repairingOrders:
		return s.repairNext(ctx, aboutOrder, s.repairOrder, listingCarts)
	case listingCarts:
		return s.listCarts(ctx)
	case closingPass:
		return s.closePass(ctx)
	case repairingCarts:
		return s.repairNext(ctx, aboutCart, s.repairCart, finishing)
	default:
		return s.finish(ctx)
	}
}

// start begins the sweep that was requested. A store that cannot be read gets no sweep, and its next authorization
// requests a new one.
func (s *step) start(ctx context.Context) error {
	store, err := s.config.Stores.Get(ctx, s.store)
	if err != nil {
		return err
	}
	return s.commit(ctx, func(tx pgx.Tx) (err error) {
		switch store.Connection {
		case shop.Connected:
			err = s.open(ctx, tx)
		case shop.Disconnected:
			err = s.skipUninstalled(ctx, tx)
		case shop.Reauthorize:
			s.resumeAt = time.Time{}
		}
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `UPDATE sweep_states SET requested_by = NULL, requested_for = NULL WHERE store_id = $1`, s.store)
		return err
	})
}

func (s *step) open(ctx context.Context, tx pgx.Tx) error {
	s.Sweep.Stage = listingOrders
	return tx.QueryRow(ctx, `
		INSERT INTO sweeps (store_id, trigger, started_at)
		SELECT store_id, coalesce(requested_by, $3), $2 FROM sweep_states WHERE store_id = $1
		RETURNING id`, s.store, s.now, Scheduled).Scan(&s.Sweep.ID)
}

// skipUninstalled takes the place of a sweep for an uninstalled store. It resolves the store's alerts, since nobody
// need act on them. It also moves the walk of orders up to now, so that a reinstall does not read every order placed
// meanwhile.
func (s *step) skipUninstalled(ctx context.Context, tx pgx.Tx) error {
	s.Orders, s.FailedSweeps, s.resumeAt = orderWalk{Since: s.now.Add(-s.orderOverlap())}, 0, time.Time{}
	if _, err := tx.Exec(ctx, `UPDATE sweep_states SET silent_sweeps = 0 WHERE store_id = $1`, s.store); err != nil {
		return err
	}
	for _, kind := range []alert.Kind{alert.WebhooksSilent, alert.SweepFailing, alert.NoWebhookScope, alert.SubscriptionDrift} {
		if err := alert.Resolve(ctx, tx, alert.Condition{Store: s.store, Kind: kind}, s.now); err != nil {
			return err
		}
	}
	return nil
}

func (s *step) finish(ctx context.Context) error {
	sweep, failing := s.Sweep, shop.Explanation{}
	if s.FailedSweeps++; sweep.Error.IsZero() {
		s.FailedSweeps = 0
	} else if s.FailedSweeps >= sweepsToAlert {
		failing = sweep.Error
	}
	s.Sweep, s.resumeAt = progress{}, time.Time{}
	return s.commit(ctx, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `UPDATE sweeps SET ended_at = $3 WHERE store_id = $1 AND id = $2`, s.store, sweep.ID, s.now); err != nil {
			return err
		}
		if sweep.FoundNew {
			if err := s.noteSilence(ctx, tx); err != nil {
				return err
			}
		}
		return alert.Set(ctx, tx, alert.Condition{Store: s.store, Kind: alert.SweepFailing}, failing, s.now)
	})
}

// noteSilence counts a sweep that found new carts. Any cart's webhook resets the count.
func (s *step) noteSilence(ctx context.Context, tx pgx.Tx) error {
	var silent int
	err := tx.QueryRow(ctx, `UPDATE sweep_states SET silent_sweeps = silent_sweeps + 1 WHERE store_id = $1 RETURNING silent_sweeps`,
		s.store).Scan(&silent)
	if err != nil || silent < sweepsToAlert {
		return err
	}
	return alert.Raise(ctx, tx, alert.Condition{Store: s.store, Kind: alert.WebhooksSilent}, sayWebhooksSilent(silent), s.now)
}

// countCall counts a call to the store. It reports whether the call was throttled, in which case the step must run
// again once the store's quota allows.
func (s *step) countCall(err error) (mustWait bool) {
	throttled, mustWait := errors.AsType[*shop.ThrottledError](err)
	if mustWait {
		s.resumeAt = s.config.Now().Add(throttled.Wait)
	}
	if !mustWait || throttled.Called {
		s.Sweep.Calls++
	}
	return mustWait
}

func (s *step) noteFailure(err error) {
	s.Sweep.Error = shop.Explain(err)
	s.config.Logger.Warn("a sweep's call failed", "store", s.store, "sweep", s.Sweep.ID, "error", err)
}

// commit runs the step's work, if any, and saves the checkpoint with it. The work
// may run more than once.
func (s *step) commit(ctx context.Context, work func(pgx.Tx) error) error {
	return db.Tx(ctx, s.config.Pool, func(tx pgx.Tx) error {
		if work != nil {
			if err := work(tx); err != nil {
				return err
			}
		}
		return s.save(ctx, tx)
	})
}

// save stores the checkpoint and gives the claim up. It must come last in its transaction: the inbox locks people
// before this row, and the opposite order could deadlock.
func (s *step) save(ctx context.Context, tx pgx.Tx) error {
	tag, err := tx.Exec(ctx, `
		WITH tally AS (
			UPDATE sweeps SET calls = $6, cart_pages = $7, order_pages = $8, ended_pass = $9, error = $10, sentences = $11
			WHERE store_id = $1 AND id = $5
		)
		UPDATE sweep_states SET checkpoint = $3, resume_at = $4, claim = NULL, lease_until = NULL
		WHERE store_id = $1 AND claim = $2`, s.store, s.claim, s.checkpoint, db.Time(s.resumeAt),
		s.Sweep.ID, s.Sweep.Calls, s.Sweep.CartPages, s.Sweep.OrderPages, s.Sweep.EndedPass, s.Sweep.Error.English, s.Sweep.Error.Sentences)
	if err == nil && tag.RowsAffected() == 0 {
		return errLeaseLost
	}
	return err
}
