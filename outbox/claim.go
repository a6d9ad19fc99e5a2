package outbox

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// sendLane keeps a lane's spare messages from delaying its others.
type sendLane struct {
	Store   shop.StoreID `db:"store_id"`
	Channel shop.Channel
	Spare   bool
}

func (l sendLane) lane() Lane { return Lane{Store: l.Store, Channel: l.Channel} }

// sendJob is a claimed message.
type sendJob struct {
	claim    Claim
	account  Account
	sendAt   time.Time // the slot that the account's pace gives it
	answered func()    // from the gate's Expect
}

// laneAccount is a lane with the account that it sends through.
type laneAccount struct {
	lane    Lane
	account shop.Account
}

// opening is how many messages an account's own limits would let it take now.
type opening struct {
	through laneAccount
	account Account
	pace    pace
	room    int
}

func (o *Outbox) openingOf(ctx context.Context, through laneAccount) (open opening, err error) {
	open.through = through
	if open.account, err = o.config.Accounts.Account(ctx, through.lane.Store, through.account.ID); err != nil {
		return opening{}, err
	}
	if open.pace, err = o.paceOf(ctx, through.lane, through.account.ID, open.account); err != nil || open.pace.room == 0 {
		return open, err
	}
	allowance, err := o.dailyAllowance(ctx, through.lane, through.account)
	open.room = min(open.pace.room, allowance)
	return open, err
}

// book returns a job for each of the first claims, as far as the account has room. It gives the others back to the queue.
func (d dispatcher) book(ctx context.Context, open opening, claims []Claim) (jobs []sendJob, err error) {
	fit := min(len(claims), open.room)
	if fit > 0 {
		if fit, err = d.takeAllowance(ctx, open.through, fit); err != nil {
			return nil, err
		}
	}
	if err := d.release(ctx, claims[fit:]); err != nil || fit == 0 {
		return nil, err
	}
	first, err := d.bookSlots(ctx, open.pace, fit)
	if err != nil {
		return nil, err
	}
	for i, claim := range claims[:fit] {
		jobs = append(jobs, sendJob{claim: claim, account: open.account, sendAt: first.Add(time.Duration(i) * open.pace.interval)})
	}
	return jobs, nil
}

// release frees one row at a time, so that it never holds one while it waits for another.
func (d dispatcher) release(ctx context.Context, claims []Claim) error {
	for _, c := range claims {
		_, err := d.config.Pool.Exec(ctx, d.table.update+` SET claim = NULL, lease_until = NULL
			WHERE store_id = $1 AND cart_id = $2 AND attempt = $3 AND claim = $4`, c.Store, c.Cart, c.Attempt, c.token)
		if err != nil {
			return fmt.Errorf("give the message of cart %s back to the queue: %w", c.Cart, err)
		}
	}
	return nil
}

func (d dispatcher) dueLanes(ctx context.Context) ([]sendLane, error) {
	due, err := db.InOrder(ctx, d.config.Pool, pgx.RowToStructByNameLax[sendLane],
		db.FreeLanes(d.table.name, d.table.lane, "due_at", "status = 'pending'"), d.config.Now())
	if err != nil || len(due) == 0 {
		return nil, err
	}
	admitted, err := d.gate.Admit(ctx, sliceutil.Map(due, sendLane.lane))
	return slices.DeleteFunc(due, func(l sendLane) bool { _, open := admitted[l.lane()]; return !open }), err
}

func (d dispatcher) claimSends(ctx context.Context, l sendLane, limit int) ([]sendJob, error) {
	admitted, err := d.gate.Admit(ctx, []Lane{l.lane()})
	current, ok := admitted[l.lane()]
	if err != nil || !ok {
		return nil, err
	}
	open, err := d.openingOf(ctx, laneAccount{l.lane(), current})
	if limit = min(limit, open.room); err != nil || limit == 0 {
		return nil, err
	}
	room, err := d.gate.Room(ctx, l.Store, l.Spare)
	if limit = min(limit, room.Messages); err != nil || limit == 0 {
		return nil, err
	}
	order := "due_at"
	if current.Paused {
		// One message probes a paused account. The newest is chosen, since those that failed may have faults of their own.
		limit, order = 1, "suspected_at NULLS FIRST, due_at DESC"
	}
	token := newClaimToken()
	due := "store_id = $1 AND channel = $2 AND " + d.table.spare + " = $7 AND status = 'pending' AND due_at <= $3"
	claims, err := db.Claim(ctx, d.config.Pool, func(row pgx.CollectableRow) (Claim, error) {
		claim := Claim{Store: l.Store, Channel: l.Channel, Account: current.ID, Probe: current.Paused, Spare: l.Spare, token: token}
		err := row.Scan(&claim.Cart, &claim.Attempt)
		return claim, err
	}, d.table.update+` SET claim = $5, lease_until = clock_timestamp() + $6::interval
		WHERE `+db.Unleased(d.table.name, due, order, "$4")+` RETURNING cart_id, attempt`,
		l.Store, l.Channel, d.config.Now(), limit, token, d.config.Lease, l.Spare)
	if err != nil {
		return nil, err
	}
	for i := range claims {
		claims[i].Thrifty = len(claims) > room.Ample
	}
	jobs, err := d.book(ctx, open, claims)
	for i := range jobs {
		jobs[i].answered = d.gate.Expect(jobs[i].claim)
	}
	return jobs, err
}
