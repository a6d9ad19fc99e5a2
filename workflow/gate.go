package workflow

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/shop"
)

// gate implements outbox.Gate: the outbox may call a provider only with the gate's permit. For each claimed message
// the gate does three things, in this order:
//
//  1. It prepares whatever takes time, such as reading the products, a picture or a coupon (gate_prepare.go).
//  2. It reads the cart and its person's orders from the store, outside any transaction (readEvidence).
//  3. It locks the person and the cart, looks for stops, and decides (gate_decide.go).
//
// No backoff, pacing or other outside call comes between the reads and the provider's call, so a purchase has little
// time to slip in. If the permit is slow to commit, the outbox asks for a second look (gate_second_look.go).
//
// When the store's quota is short, the reads of step 2 are made to cost about one call (gate_thrift.go).
type gate struct {
	*Engine
	firstRead *cartRead // set only for the one message that this read has just led to
}

// permitRequest is a claimed message, with all that was read from the store to decide on it.
type permitRequest struct {
	claim outbox.Claim
	preparation

	read          cartRead
	readRecorded  bool          // it is the cart's first read
	earlierOrders sql.Null[int] // all of the person's, if they were counted
	orders        []shop.Order  // the person's since ordersSince, unless a shared read has recorded them
	ordersSince   time.Time
	ordersErr     error // why the orders could not be counted or read
}

// Admit returns the lanes whose store and account may send now.
func (g gate) Admit(ctx context.Context, lanes []outbox.Lane) (map[outbox.Lane]shop.Account, error) {
	accounts, err := g.config.Stores.Sending(ctx, sliceutil.Map(lanes, func(lane outbox.Lane) shop.StoreID { return lane.Store }))
	admitted := map[outbox.Lane]shop.Account{}
	for _, lane := range lanes {
		if account, ok := accounts[lane.Store][lane.Channel]; ok {
			admitted[lane] = account
		}
	}
	return admitted, err
}

// readsPerPermit counts the cart and its person's orders. A gate that hopes to share the second may have to make it after all.
const readsPerPermit = 2

// Room returns for how many messages the store's quota can pay the gate's reads. The others stay in the queue.
func (g gate) Room(ctx context.Context, store shop.StoreID, spare bool) (outbox.Room, error) {
	purpose := shop.ForGate
	if spare {
		purpose = shop.ForSpare
	}
	allowed, err := g.allowance(ctx, store, purpose)
	return outbox.Room{Messages: allowed.Gathered() / readsPerPermit, Ample: allowed.Ample / readsPerPermit}, err
}

// Expect counts the calls that a thrifty claim may make as owed, unless its cart's first read has counted them.
func (g gate) Expect(claim outbox.Claim) (answered func()) {
	if !mayShare(claim) || g.firstRead != nil {
		return func() {}
	}
	return g.owed.owe(claim.Store, readsPerPermit)
}

// Permit reads the cart and its person's orders from the store, and decides.
func (g gate) Permit(ctx context.Context, claim outbox.Claim) (*outbox.Permit, error) {
	if claim.Probe {
		return g.permitProbe(ctx, claim)
	}
	return g.permit(ctx, claim)
}

func (g gate) permit(ctx context.Context, claim outbox.Claim) (*outbox.Permit, error) {
	req := permitRequest{claim: claim}
	proceed, err := g.prepare(ctx, &req)
	switch {
	case throttledFor(err) > 0:
		// The store has no quota for the coupon. Treated as a throttled read, that postpones the message until it has.
		req.read.err = err
	case err != nil || !proceed:
		return nil, err
	default:
		g.readEvidence(ctx, &req)
	}
	// The store's concurrent requests share one call of decidePermits, which starts as soon as the one before has ended.
	return g.permits.Do(ctx, claim.Store, req)
}

// readEvidence fills a request with the store's answers. It keeps a failed read in the request
// instead of returning it, so that the decision can record why the message waits.
func (g gate) readEvidence(ctx context.Context, req *permitRequest) {
	if req.readRecorded = g.firstReadServes(); req.readRecorded {
		req.read = *g.firstRead
	} else {
		req.read = g.readCart(ctx, req.claim.Store, req.claim.Cart, purposeOf(req.claim))
	}
	if req.read.active() {
		req.ordersErr = g.readOrders(ctx, req)
	}
}

// readOrders counts all the person's orders, if the policy goes by that, and reads their recent ones.
func (e *Engine) readOrders(ctx context.Context, req *permitRequest) error {
	store, id := req.claim.Store, req.claim.Cart
	person, err := e.withoutPlaceholders(ctx, store, req.read.cart.Person)
	if err != nil {
		return err
	}
	if req.ordersToCount > 0 {
		req.earlierOrders.V, err = e.countOrders(ctx, store, person, req.ordersToCount)
		req.earlierOrders.Valid = err == nil
		e.countRead(store, id, "orders", err)
		if err != nil {
			return err
		}
	}
	req.ordersSince = req.read.cart.UpdatedAt.Add(-time.Duration(e.lastPolicy(store).RecentOrder))
	if e.shareOrders(ctx, req) {
		return nil
	}
	req.orders, err = e.config.Reader.Orders(ctx, store, person, req.ordersSince, req.read.purpose)
	if errors.Is(err, shop.ErrUnsearchable) {
		err = e.recordStoreOrders(ctx, store, person, req.ordersSince, req.read.purpose)
	}
	e.countRead(store, id, "orders", err)
	return err
}
