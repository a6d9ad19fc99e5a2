package workflow_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// On a quota of 120 calls a minute, this many carts at once are too many for three calls each, or for two at the gate,
// and few enough that none has to wait.
const saleQuota, saleCarts = 120, 32

// setUpSale is setUp for a store on a small quota. Gates wait for each other as long as they do in production, and a
// busy machine does not make a first read stale.
func setUpSale(t *testing.T, policy string) fixture {
	t.Helper()
	t.Parallel()
	w := worldtest.New(t, func(c *app.Config) { c.Poll, c.CallTimeout, c.Lease = 250*time.Millisecond, time.Minute, 4*time.Minute })
	f := storeIn(t, w, policy)
	f.SetQuota(saleQuota)
	f.Sweep() // from whose replies Awda learns the quota
	return f
}

// rush has consenting shoppers leave carts whose first reads are all due after the default settle time.
func (f fixture) rush(count int) []fakesalla.Cart {
	f.t.Helper()
	shoppers := f.shoppers(count, f.NewShopper)
	f.Grant(shoppers...)
	carts := sliceutil.Map(shoppers, func(s fakesalla.Shopper) fakesalla.Cart { return f.PutCart(fakesalla.Cart{Shopper: s}) })
	f.Fire(sliceutil.Map(carts, f.CartAbandoned)...)
	return carts
}

// readsOf counts calls by what they read.
type readsOf struct{ Carts, OwnOrders, SharedOrders, OneOrder int }

// readsDuring lets time jump, and counts the calls that follow. None may be refused.
func (f fixture) readsDuring(jump time.Duration) (reads readsOf) {
	f.t.Helper()
	before := len(f.Calls())
	f.w.Skip(jump)
	for _, call := range f.Calls()[before:] {
		switch {
		case call.Status == http.StatusTooManyRequests:
			f.t.Errorf("the store refused a call for its quota: %+v", call)
		case call.Kind == fakesalla.CartDetails:
			reads.Carts++
		case call.Kind == fakesalla.OrderDetails:
			reads.OneOrder++
		case call.Kind == fakesalla.OrderList && call.Customer != "":
			reads.OwnOrders++
		case call.Kind == fakesalla.OrderList:
			reads.SharedOrders++
		}
	}
	return reads
}

func (f fixture) wantShared(gates int, reads readsOf) {
	f.t.Helper()
	if reads.Carts != gates || reads.SharedOrders == 0 || reads.OwnOrders+reads.SharedOrders > gates/3 {
		f.t.Errorf("%d gates made the reads %+v, want one of each cart and few of orders", gates, reads)
	}
}

const defaultSettle = `"settle": "5m"`

func TestShortQuotaMakesAReminderCostAboutOneCall(t *testing.T) {
	f := setUpSale(t, twoSteps(defaultSettle))
	for range 40 { // more than a page, all announced
		f.w.Deliver(f.OrderCreated(f.PutOrder(fakesalla.Order{Shopper: f.NewShopper("Noura")})))
	}
	carts := f.rush(saleCarts)
	// Only the API shows these two, and the second is dated so early that it is not on the first page.
	f.PutOrder(fakesalla.Order{Shopper: carts[0].Shopper})
	f.PutOrder(fakesalla.Order{Shopper: carts[1].Shopper, PlacedAt: f.w.Clock.Now().Add(-3 * time.Hour)})

	reads := f.readsDuring(time.Hour)
	f.wantShared(saleCarts, reads)
	f.wantState(carts[0], "converted ordered")
	f.wantState(carts[1], "suppressed recent_order")
	f.wantSMSCount(saleCarts - 2)
	permit := f.View(carts[2]).Messages[0].History[1]
	assert.Equal(t, "the read behind the permit", []any{permit.To, permit.Read}, []any{"sending", 1})

	// The second step has no first read to use, but its gates share their read of orders too.
	f.w.Skip(10 * time.Minute)
	f.SetQuota(saleQuota - 20) // the whole of it would be ample for the carts that are left
	f.Sweep()
	f.PutOrder(fakesalla.Order{Shopper: carts[2].Shopper})
	f.wantShared(saleCarts-2, f.readsDuring(23*time.Hour))
	f.wantSteps(carts[2], 1)
	recorded := worldtest.Rows(f.w, fmt.Sprintf("cart_reads WHERE cart_id = '%s'", carts[2].ID))
	assert.Equal(t, "the recorded reads of a cart that a shared read stopped", recorded, len(f.Reads(carts[2].ID)))
	f.wantSteps(carts[3], 1, 2)
}

func TestAmpleQuotaKeepsEveryRead(t *testing.T) {
	f := setUpSale(t, oneStep(defaultSettle))
	f.rush(10)
	assert.Equal(t, "reads", f.readsDuring(time.Hour), readsOf{Carts: 20, OwnOrders: 10})
}

func TestAnnouncedOrderThatTheListLacksEndsTheSharing(t *testing.T) {
	f := setUpSale(t, oneStep(defaultSettle))
	f.SetQuirks(fakesalla.Quirks{ListCache: day, CacheIgnoresToDate: true})
	f.rush(saleCarts)
	f.wantShared(saleCarts, f.readsDuring(time.Hour))

	carts := f.rush(saleCarts)
	f.Fire(f.OrderCreated(f.PutOrder(fakesalla.Order{Shopper: f.NewShopper("Noura")})))
	f.PutOrder(fakesalla.Order{Shopper: carts[0].Shopper}) // the cached list hides this one too
	assert.Equal(t, "own reads", f.readsDuring(time.Hour).OwnOrders, saleCarts)
	f.wantSteps(carts[0])
	f.wantSteps(carts[1], 1)

	f.SetQuirks(fakesalla.Quirks{})
	f.w.Restart()
	f.rush(saleCarts)
	assert.Equal(t, "reads ever after", f.readsDuring(time.Hour), readsOf{Carts: saleCarts, OwnOrders: saleCarts})
}

func TestOrderThatTheStoreDeniesIsAskedForAgain(t *testing.T) {
	f := setUpSale(t, oneStep(defaultSettle))
	f.SetQuirks(fakesalla.Quirks{ListCache: day, CacheIgnoresToDate: true})
	f.Fire(f.OrderCreated(fakesalla.Order{ID: "404", Shopper: f.NewShopper("Noura"), PlacedAt: f.w.Clock.Now()}))
	for range 2 {
		carts := f.rush(saleCarts)
		f.PutOrder(fakesalla.Order{Shopper: carts[0].Shopper})
		reads := f.readsDuring(time.Hour)
		assert.Equal(t, "own reads, and reads of that order", []int{reads.OwnOrders, reads.OneOrder}, []int{saleCarts, 1})
		f.wantSteps(carts[0])
	}
}

func TestOrderFromASourceIsNotSoughtInTheStoresList(t *testing.T) {
	f := setUpSale(t, oneStep(defaultSettle))
	carts := f.rush(saleCarts + 1)
	f.sellAtTheTill(carts[0].Shopper)
	f.wantShared(saleCarts, f.readsDuring(time.Hour))
	f.wantState(carts[0], "converted ordered")
	f.wantSMSCount(saleCarts)
}

// sellAtTheTill tells Awda of an order by a source, so that Salla knows nothing of it.
func (f fixture) sellAtTheTill(buyer fakesalla.Shopper) {
	f.t.Helper()
	const secret = "whsec_dGhlIHRpbGwncyBzZWNyZXQ="
	source := world.Decode[struct{ URL string }](f.w, f.w.Must(http.MethodPost, f.Path("/sources"),
		`{"preset": "standard", "secret": "`+secret+`", "mapping": [{"event": "sale", "action": "order", "phone": "phone"}]}`))
	body, now := fmt.Sprintf(`{"type": "sale", "phone": %q}`, buyer.Phone), time.Now()
	signature := assert.Must(assert.Must(standardwebhooks.NewWebhook(secret)).Sign("sale-1", now, []byte(body)))
	header := http.Header{"Webhook-Id": {"sale-1"}, "Webhook-Timestamp": {fmt.Sprint(now.Unix())}, "Webhook-Signature": {signature}}
	assert.Equal(f.t, "the answer to the sale", f.w.Send(http.MethodPost, source.URL, header, body).Status, http.StatusOK)
	f.w.Settle()
}

func TestNoCartIsReadWhoseOrdersCouldNotBe(t *testing.T) {
	f := setUpSale(t, oneStep(defaultSettle))
	f.PutOrder(fakesalla.Order{Shopper: f.NewShopper("Noura"), Garbled: true}) // so every gate makes its own read in the end
	var carts []fakesalla.Cart
	for range 4 { // few enough at a time to be read at once
		carts = append(carts, f.rush(20)...)
		f.w.Skip(5 * time.Minute)
	}
	f.w.Clock.Skip(time.Hour)
	f.drain("every reminder", func() bool { return f.SMS.Count() == len(carts) })
	// The failed shared read and the product's take a few of the calls that were counted on.
	if twice := sliceutil.WithoutFunc(carts, func(c fakesalla.Cart) bool { return len(f.Reads(c.ID)) == 2 }); len(twice) > 8 {
		t.Errorf("the gate read %d of %d carts more than once", len(twice), len(carts))
	}
}

func TestSharedListEscapesACacheOfQueries(t *testing.T) {
	f := setUpSale(t, oneStep(defaultSettle))
	f.SetQuirks(fakesalla.Quirks{ListCache: day})
	f.rush(saleCarts)
	f.w.Skip(time.Hour)
	carts := f.rush(saleCarts)
	f.PutOrder(fakesalla.Order{Shopper: carts[0].Shopper})
	f.wantShared(saleCarts, f.readsDuring(time.Hour))
	f.wantSteps(carts[0])
}

func TestFailedSharedReadFallsBackOnEachPersonsOwn(t *testing.T) {
	f := setUpSale(t, oneStep(defaultSettle))
	carts := f.rush(saleCarts)
	f.PutOrder(fakesalla.Order{Shopper: carts[0].Shopper})
	f.PutOrder(fakesalla.Order{Shopper: f.NewShopper("Noura"), Garbled: true})
	assert.Equal(t, "own reads", f.readsDuring(time.Hour).OwnOrders, saleCarts)
	f.wantSteps(carts[0])
	f.wantSMSCount(saleCarts - 1)
}

func TestFirstReadsKeepToTheDailyLimit(t *testing.T) {
	f := setUpSale(t, worldtest.Policy(defaultSettle+`, "steps": [{"after": "1h", "messages": [
		{"channel": "whatsapp", "template": {"ar": "step"}, "parameters": ["1"]}]}]`))
	account := whatsAppWithLimit("TIER_20")(f.w.Providers)
	f.use(account)
	f.GrantWhatsApp(sliceutil.Map(f.rush(saleCarts), func(c fakesalla.Cart) fakesalla.Shopper { return c.Shopper })...)
	f.w.Skip(time.Hour)
	if sent := account.Count(); sent != 20 {
		t.Errorf("%d messages went out on a limit of 20", sent)
	}
	f.wantAlerts("channel_daily_limit")
	f.w.Skip(day + time.Minute)
	assert.Equal(t, "messages by the next day", account.Count(), saleCarts)
}

// drain lets the store's quota refill six seconds at a time, until a condition holds.
func (f fixture) drain(what string, done func() bool) {
	f.t.Helper()
	calls, idleSince := 0, time.Now()
	f.w.Await(what, func() bool {
		busy := f.count(`SELECT (SELECT count(*) FROM carts WHERE lease_until > now()) + (SELECT count(claim) FROM outbox)`) > 0
		if made := len(f.Calls()); busy || made > calls {
			calls, idleSince = made, time.Now()
		} else if time.Since(idleSince) > 100*time.Millisecond {
			f.w.Clock.Skip(6 * time.Second)
			idleSince = time.Now()
		}
		return done()
	})
}

func TestCallsGoFirstToCartsThatCanBeRemindedSoonest(t *testing.T) {
	f := setUp(t, oneStep(defaultSettle+`, "backfill": "24h", "holdout_percent": 30`))
	f.Patch(`{"rollout_percent": 70}`)
	shoppers := f.shoppers(60, f.NewShopper)
	f.Grant(shoppers[20:]...)
	carts := make([]fakesalla.Cart, len(shoppers))
	for i, shopper := range shoppers { // the last to be announced is the first to be due
		carts[i] = f.PutCart(fakesalla.Cart{Shopper: shopper, UpdatedAt: f.w.Clock.Now().Add(-time.Hour - time.Duration(i)*time.Minute)})
	}
	f.Fire(sliceutil.Map(carts, f.CartAbandoned)...)
	f.SetQuota(30)
	f.Sweep()
	f.w.Clock.Skip(5 * time.Minute)
	began := f.w.Clock.Now()
	f.Spend(12)
	f.drain("every cart to be dealt with", func() bool {
		// The first 20 have no consent, so a figure that leaves them out while they wait would be too high.
		if reach := worldtest.Get[struct{ Reach cartview.Reach }](f.Store, "/overview").Reach; reach.Reachable > 0 && reach.NoConsent == 0 {
			t.Errorf("Home says that every cart can be reached: %+v", reach)
		}
		return f.count(`SELECT count(*) FROM carts WHERE state IN ('observed', 'scheduled')`) == 0
	})

	var needed, spare []time.Time // the reads of each kind
	for _, cart := range slices.Backward(carts) {
		view, reads := f.View(cart), sliceutil.Map(f.Reads(cart.ID), func(c fakesalla.Call) time.Time { return c.At })
		switch view.Arm {
		case "reminded":
			f.wantSteps(cart, 1)
			needed = append(needed, reads[0])
		case "holdout":
			needed, spare = append(needed, reads[0]), append(spare, reads[1:]...)
		default:
			spare = append(spare, reads...)
			if !slices.ContainsFunc(view.Waits, func(w workflow.Wait) bool { return w.For == shop.WaitQuota }) && reads[0].Sub(began) > time.Minute {
				t.Errorf("cart %s waited for spare quota, but says %+v", cart.ID, view.Waits)
			}
		}
	}
	const batches = 12 // within one, carts are read in any order, and a read that is refused waits for the next
	for i, later := range needed[batches:] {
		if needed[i].After(later) {
			t.Errorf("a cart was read %s after one that was due much later", needed[i].Sub(later))
		}
	}
	// A few calls are spare whenever the quota is full, and on a busy machine it fills again between claims.
	last := slices.MaxFunc(needed, time.Time.Compare)
	if early := sliceutil.WithoutFunc(spare, last.Before); len(early) > len(spare)/3 || len(spare) < 30 {
		t.Errorf("%d of %d spare reads came before the last that was needed", len(early), len(spare))
	}
}
