package workflow_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/worldtest"
)

// newBarrier returns a function that waits until it has been called so often. It gives up before a call would time out.
func newBarrier(callers int) (arrive func()) {
	var arrived atomic.Int32
	all := make(chan struct{})
	return func() {
		if int(arrived.Add(1)) == callers {
			close(all)
		}
		select {
		case <-all:
		case <-time.After(4 * time.Second):
		}
	}
}

// Every store has the same shopper and the same cart id, so a row that reached the wrong store would change what it sends.
// A statement that cannot be merged only makes the stores run alone, so the test also counts transactions.
func TestSmallStoresShareTransactionsAndNothingElse(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	stores := w.LiveStores("Oud House", 16, oneCouponStep())
	shopper := stores[0].NewShopper("Sara")
	var (
		carts    []fakesalla.Cart
		webhooks []fakesalla.Webhook
	)
	for i, store := range stores {
		carts = append(carts, store.PutCart(fakesalla.Cart{ID: "77", Shopper: shopper}))
		webhooks = append(webhooks, store.CartAbandoned(carts[i]))
		if i%4 != 0 {
			store.Grant(shopper)
		}
		if i%4 == 1 {
			store.PutOrder(fakesalla.Order{Shopper: shopper})
		}
	}
	// The stores answer together, so that their units are ready together.
	firstReads, orderReads := newBarrier(len(stores)), newBarrier(len(stores)*3/4)
	for _, store := range stores {
		store.OnCall(func(call fakesalla.Call) *fakesalla.Fault {
			if call.Kind == fakesalla.CartDetails {
				firstReads()
			} else if call.Kind == fakesalla.OrderList && call.Customer != "" {
				orderReads()
			}
			return nil
		})
	}
	w.Settle()
	f := fixture{Store: stores[0], t: t, w: w}
	release := f.holdInboxes(stores...) // so that one poll finds every store's event
	w.Deliver(webhooks...)
	release()
	w.Skip(time.Hour)

	for i, store := range stores {
		f := fixture{Store: store, t: t, w: w}
		f.wantState(carts[i], []string{"suppressed no_consent", "converted ordered", "dispatched", "dispatched"}[i%4])
		if f.wantSMSCount(i % 4 / 2); i%4 >= 2 && !strings.Contains(f.lastTo(carts[i]).Text, f.coupons(1)[0].Code) {
			t.Errorf("store %d sent %q, without its own coupon", i, f.lastTo(carts[i]).Text)
		}
	}
	for _, trigger := range []string{"abandoned.cart", "verification", "gate"} {
		if f.count(`SELECT count(DISTINCT (store_id, tx::text)) - count(DISTINCT tx::text) FROM cart_log WHERE trigger = '`+trigger+`'`) == 0 {
			t.Errorf("no two stores shared a transaction for %s", trigger)
		}
	}
}
