package workflow

import (
	"context"
	"sync"
	"time"

	"github.com/awda/awda/outbox"
	"github.com/awda/awda/shop"
)

// With ample quota a reminder costs three calls: the cart's first read, and the gate's reads of the cart and of its person's
// orders. When quota is short, the claim is thrifty and saves two of them. A cart that is due at its first read goes straight
// to the gate with that read, and gates that wait together share one read of orders (gate_shared_orders.go).

// reservation is a message that a first read has led to, and that its reader has claimed.
type reservation struct {
	claim   outbox.Claim
	account shop.Account
}

// reserve claims the message that a thrifty first read has led to, if that could be sent now. The cart's lease thus passes
// to its message within one transaction, and no other process can come between the read and the gate.
func (u *unit) reserve(v verification) *reservation {
	c := u.carts[v.cart]
	m := c.pending()
	// An unpaid order's reminder always has reads of its own, since the store may be slow to show a payment.
	if !v.thrifty || !v.read.active() || c.id.Kind() != shop.AbandonedCart || c.stored.state != Observed {
		return nil
	}
	if m == nil || m.Spare || m.DueAt.After(u.now) {
		return nil
	}
	account := u.store.Accounts[m.Channel]
	if !u.maySend(m.Channel, outbox.Claim{Account: account.ID}) {
		return nil
	}
	return &reservation{claim: m.Reserve(u.store.ID, account.ID), account: account}
}

// owedCalls counts, for each store, the calls that this process's thrifty claims may yet make. The quota does not know of
// those, so further claims would otherwise spend it on carts whose orders could then not be read. A claim counts from the
// moment that it is made, since the next may come before its work begins. A call that it has made is briefly counted twice.
type owedCalls struct {
	mu      sync.Mutex
	byStore map[shop.StoreID]int
}

// owe counts some calls until the returned function is called.
func (o *owedCalls) owe(store shop.StoreID, calls int) (settle func()) {
	o.add(store, calls)
	return func() { o.add(store, -calls) }
}

func (o *owedCalls) add(store shop.StoreID, calls int) (owed int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if owed = o.byStore[store] + calls; owed == 0 {
		delete(o.byStore, store)
	} else {
		o.byStore[store] = owed
	}
	return owed
}

// allowance returns what a store's quota has left for new claims.
func (e *Engine) allowance(ctx context.Context, store shop.StoreID, purpose shop.Purpose) (shop.Allowance, error) {
	owed := e.owed.add(store, 0) // first, or a claim that ended in between would be in neither count
	allowed, err := e.config.Reader.Allowance(ctx, store, purpose)
	allowed.Calls, allowed.Ample = max(0, allowed.Calls-owed), max(0, allowed.Ample-owed)
	return allowed, err
}

// firstReadServes reports whether the gate has a first read that is still as good as a new one: two seconds old at
// most, on default settings.
func (g gate) firstReadServes() bool {
	return g.firstRead != nil && time.Since(g.firstRead.answered) <= g.config.ReadFreshFor/5
}

// purposeOf returns the purpose for which the gate reads a claim's cart.
func purposeOf(claim outbox.Claim) shop.Purpose {
	switch {
	case claim.Spare:
		return shop.ForSpare
	case mayShare(claim):
		return shop.ForSharedGate
	default:
		return shop.ForGate
	}
}

func mayShare(claim outbox.Claim) bool {
	return claim.Thrifty && !claim.Spare && claim.Cart.Kind() == shop.AbandonedCart
}

// shareOrders waits for a shared read of the store's orders, and reports whether that has recorded all of the person's. A guest
// is left to her own read, which asks the store to match her address.
func (e *Engine) shareOrders(ctx context.Context, req *permitRequest) bool {
	if !mayShare(req.claim) {
		return false
	}
	store, recorded := req.claim.Store, false
	if customer := req.read.cart.Person.Customer; customer != "" {
		// Its only error is a cancellation, which the person's own read will report.
		recorded, _ = e.sharedOrders.Do(ctx, store, ordersWanted{customer.Identifier(e.config.Hasher, store), req.ordersSince})
	}
	if recorded {
		e.metrics.sharing.WithLabelValues("shared").Inc()
	} else {
		e.metrics.sharing.WithLabelValues("own").Inc()
	}
	return recorded
}
