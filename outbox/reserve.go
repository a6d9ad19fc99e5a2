package outbox

import (
	"context"
	"fmt"

	"github.com/awda/awda/shop"
)

// Reserve claims a new message for the process that has made it, so that no queue takes it. Once the message is committed,
// that process must give the claim to SendReserved.
func (m *Message) Reserve(store shop.StoreID, account shop.AccountID) Claim {
	m.claimToken = newClaimToken()
	return Claim{Store: store, Cart: m.Cart, Attempt: m.Attempt, Channel: m.Channel, Account: account, Thrifty: true, token: m.claimToken}
}

// SendReserved takes a reserved message through the gate to its provider, as the queue would. If the account's pace or its
// daily limit has no room for the message, it is left to the queue.
func (o *Outbox) SendReserved(ctx context.Context, gate Gate, claim Claim, account shop.Account) error {
	job, err := o.reservations.Do(ctx, laneAccount{claim.lane(), account}, claim)
	if err != nil {
		return fmt.Errorf("book a slot for cart %s: %w", claim.Cart, err)
	}
	if job == nil {
		return nil
	}
	job.answered = gate.Expect(claim)
	return dispatcher{Outbox: o, table: reminderTable, gate: gate}.send(ctx, *job)
}

// bookReserved returns a job for as many of a lane's claims as its account can take, and nil for the others.
func (o *Outbox) bookReserved(ctx context.Context, through laneAccount, claims []Claim) ([]*sendJob, error) {
	open, err := o.openingOf(ctx, through)
	if err != nil {
		return nil, err
	}
	booked, err := dispatcher{Outbox: o, table: reminderTable}.book(ctx, open, claims)
	jobs := make([]*sendJob, len(claims))
	for i := range booked {
		jobs[i] = &booked[i]
	}
	return jobs, err
}
