package quota

import (
	"cmp"
	"math"
	"time"

	"github.com/awda/awda/shop"
)

const (
	assumedLimit   = 60
	customerLimit  = 500
	customerPeriod = 10 * time.Minute
	longestReset   = time.Minute

	gateFloor    = 0.10
	lowestFloor  = gateFloor / 2 // how low the sweeps' reserve may take the balance
	sweepReserve = 0.05          // the part of the rate that sweeps get however busy the store is

	ampleFloor = 0.50 // above this, no call needs to be saved

	roundoff = 1e-6 // of a call
)

// floors gives the part of the limit that each purpose must leave unused. The lower its floor, the longer a purpose is
// served when calls run short.
var floors = map[shop.Purpose]float64{
	shop.ForGate:         gateFloor,
	shop.ForSharedGate:   0.15,
	shop.ForVerification: 0.25,
	shop.ForSweep:        0.40,
	shop.ForBacklog:      0.50,
	shop.ForEnrichment:   0.60,
	shop.ForSpare:        0.70,
}

// batches gives the part of the limit that gathers before a purpose's work begins. A tenth is six seconds of refill. The
// gate gathers twice that, since it must be able to pay for two reads of each message. Its batch is complete before that of
// the first reads is, so it still comes first.
var batches = map[shop.Purpose]float64{
	shop.ForGate:         0.20,
	shop.ForVerification: 0.10,
	shop.ForBacklog:      0.10,
}

// bucket is the shape of a token bucket.
type bucket struct {
	size      float64
	perSecond float64
}

// customerBucket refills at half the limit's rate, so that enrichment's burst and
// a whole period's refill together stay below the limit.
var customerBucket = bucket{customerLimit, customerLimit / 2 / customerPeriod.Seconds()}

func (b bucket) refill(balance float64, elapsed time.Duration) float64 {
	return min(b.size, balance+b.perSecond*elapsed.Seconds())
}

// wait returns how long it takes until the calls can be drawn without going below the floor. A full bucket grants any
// cost, since a large one would otherwise wait for ever.
func (b bucket) wait(balance, calls, floor float64) time.Duration {
	short := min(b.size, floor*b.size+calls) - balance
	if short <= roundoff {
		return 0
	}
	return time.Duration(math.Ceil((short-roundoff/2)/b.perSecond*1000)) * time.Millisecond
}

// room is how many single calls would not have to wait.
func (b bucket) room(balance, floor float64) int {
	return whole(balance - min(b.size-1, floor*b.size))
}

func whole(calls float64) int { return max(0, int(calls+roundoff)) }

// budget is what one store has left.
type budget struct {
	statedLimit  int // zero until the store has said
	balance      float64
	sweepShare   float64 // what sweeps may draw from the balance below their floor
	customers    float64
	refilledAt   time.Time
	blockedUntil time.Time
}

func (b *budget) limit() int { return cmp.Or(b.statedLimit, assumedLimit) }

func (b *budget) storeBucket() bucket {
	limit := float64(b.limit())
	return bucket{limit, limit / time.Minute.Seconds()}
}

func (b *budget) shareBucket() bucket {
	store := b.storeBucket()
	return bucket{max(1, sweepReserve*store.size), sweepReserve * store.perSecond}
}

// refill brings the budget up to now, which fills a new one. A process whose
// clock is behind adds nothing.
func (b *budget) refill(now time.Time) {
	elapsed := now.Sub(b.refilledAt)
	if elapsed <= 0 {
		return
	}
	b.balance = b.storeBucket().refill(b.balance, elapsed)
	b.sweepShare = b.shareBucket().refill(b.sweepShare, elapsed)
	b.customers = customerBucket.refill(b.customers, elapsed)
	b.refilledAt = now
}

// draw debits a cost, or returns how long it must wait.
func (b *budget) draw(cost Cost) time.Duration {
	if cost.Calls == 0 {
		return 0
	}
	calls, floor := float64(cost.Calls), floors[cost.Purpose]
	wait := b.storeBucket().wait(b.balance, calls, floor)
	fromShare := wait > 0 && cost.Purpose == shop.ForSweep
	if fromShare {
		wait = min(wait, max(b.shareBucket().wait(b.sweepShare, calls, 0), b.storeBucket().wait(b.balance, calls, lowestFloor)))
	}
	if cost.Customers {
		wait = max(wait, customerBucket.wait(b.customers, calls, floor))
	}
	if wait > 0 {
		return wait
	}
	b.balance -= calls
	if fromShare {
		b.sweepShare -= calls
	}
	if cost.Customers {
		b.customers -= calls
	}
	return 0
}

func (b *budget) allowance(purpose shop.Purpose) shop.Allowance {
	store := b.storeBucket()
	calls := store.room(b.balance, floors[purpose])
	if purpose == shop.ForSweep {
		calls = min(calls+whole(b.sweepShare), store.room(b.balance, lowestFloor))
	}
	return shop.Allowance{Calls: calls, Ample: min(calls, store.room(b.balance, ampleFloor)), Batch: b.batch(purpose)}
}

func (b *budget) batch(purpose shop.Purpose) int {
	return max(1, whole(batches[purpose]*float64(b.limit())))
}

// learn corrects the budget by a reply, and reports whether that changed it.
func (b *budget) learn(cost Cost, reply Reply, now time.Time) bool {
	before := *b
	if cost.Customers && b.hasCallsLeft(reply) {
		b.blockCustomers(reply.RetryAfter)
	} else {
		b.block(now, reply.RetryAfter)
	}
	switch {
	case reply.Limit <= 0:
	case !cost.Customers || reply.Limit == b.statedLimit:
		b.applyHeaders(reply, now)
	case reply.Limit == customerLimit:
		b.customers = lowered(b.customers, reply.Remaining)
	}
	return *b != before
}

// hasCallsLeft reports whether a reply shows that the store's general limit is not used up. A refusal must then have
// come from the separate limit on customers.
func (b *budget) hasCallsLeft(reply Reply) bool {
	if reply.Limit == b.statedLimit {
		return reply.Remaining > 0
	}
	return reply.Limit == customerLimit
}

// blockCustomers makes the customer endpoints wait at least so long, and no others.
func (b *budget) blockCustomers(wait time.Duration) {
	if wait > 0 {
		b.customers = min(b.customers, floors[shop.ForEnrichment]*customerBucket.size-wait.Seconds()*customerBucket.perSecond)
	}
}

// applyHeaders applies the store's own limit headers.
func (b *budget) applyHeaders(reply Reply, now time.Time) {
	remaining := min(max(reply.Remaining, 0), reply.Limit)
	switch b.statedLimit {
	case reply.Limit:
		b.balance = lowered(b.balance, remaining)
	case 0: // the first reply may not count the calls that were sent at the same time
		b.balance = max(0, min(float64(remaining), float64(reply.Limit-assumedLimit)+b.balance))
	default:
		b.balance = float64(remaining)
	}
	b.statedLimit = reply.Limit
	// Our own calls never go this low: another app is drawing, or the refill is
	// slower than assumed.
	if remaining == 0 || float64(remaining+1) < lowestFloor*float64(reply.Limit) {
		b.block(now, min(reply.Reset, longestReset))
	}
}

// lowered brings a balance down to what a header states. It ignores a difference of less than one call, which may be
// the header's rounding.
func lowered(balance float64, remaining int) float64 {
	if stated := float64(max(remaining, 0)); stated+1 <= balance {
		return stated
	}
	return balance
}

func (b *budget) block(now time.Time, wait time.Duration) {
	if until := now.Add(wait); wait > 0 && until.After(b.blockedUntil) {
		b.blockedUntil = until
	}
}
