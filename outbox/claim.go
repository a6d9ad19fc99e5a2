package outbox

import (
	"context"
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
	claim   Claim
	account Account
	sendAt  time.Time // the slot that the account's pace gives it
}

// laneAccount is a lane with the account that it sends through.
type laneAccount struct {
	lane    Lane
	account shop.Account
}

// opening is how many messages an account's own limits would let it take now.
type opening struct {
	account Account
	pace    pace
	room    int
}

func (o *Outbox) openingOf(ctx context.Context, lane Lane, current shop.Account) (open opening, err error) {
	if open.account, err = o.config.Accounts.Account(ctx, lane.Store, current.ID); err != nil {
		return opening{}, err
	}
	if open.pace, err = o.paceOf(ctx, lane, current.ID, open.account); err != nil || open.pace.room == 0 {
		return opening{}, err
	}
	allowance, err := o.dailyAllowance(ctx, lane, current)
	open.room = min(open.pace.room, allowance)
	return open, err
}

// book gives each of some claims a slot in an opening.
func (o *Outbox) book(ctx context.Context, open opening, claims []Claim) ([]sendJob, error) {
	if len(claims) == 0 {
		return nil, nil
	}
	first, err := o.bookSlots(ctx, open.pace, len(claims))
	if err != nil {
		return nil, err
	}
	jobs := make([]sendJob, len(claims))
	for i, claim := range claims {
		jobs[i] = sendJob{claim: claim, account: open.account, sendAt: first.Add(time.Duration(i) * open.pace.interval)}
	}
	return jobs, nil
}

func (d dispatcher) dueLanes(ctx context.Context) ([]sendLane, error) {
	due, err := db.Poll(ctx, d.config.Pool, pgx.RowToStructByNameLax[sendLane],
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
	open, err := d.openingOf(ctx, l.lane(), current)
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
	return d.book(ctx, open, claims)
}
