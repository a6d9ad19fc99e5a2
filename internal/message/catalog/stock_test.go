package catalog_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

// step returns a step whose SMS begins with a text. The condition is a JSON object.
func step(after, when, text string) string {
	return fmt.Sprintf(`{"after": %q, "when": %s, "messages": [{"channel": "sms", "text": {
		"en": "%s | {{cart_link}} {{unsubscribe_link}}"}}]}`, after, when, text)
}

func (f fixture) publish(exclude string, steps ...string) {
	f.t.Helper()
	f.Publish(worldtest.Policy(`"exclude": ` + exclude + `, "steps": [` + strings.Join(steps, ",") + `]`))
}

func (f fixture) leave(customer fakesalla.Customer, products ...fakesalla.Product) fakesalla.Cart {
	cart := fakesalla.Cart{Shopper: customer.Shopper}
	for _, product := range products {
		cart.Products = append(cart.Products, product.ID)
	}
	return f.Abandon(cart)
}

func (f fixture) wantCart(cart fakesalla.Cart, want string) {
	f.t.Helper()
	view := f.View(cart)
	assert.Equal(f.t, "the cart", fmt.Sprint(view.State, " ", view.Reason), want)
}

func TestSoldOutCartWaitsForStock(t *testing.T) {
	f := setUp(t)
	f.publish(`{}`, step("1h", `{}`, "{{item_count}} {{product_name}}"), step("24h", `{"back_in_stock": true}`, "back: {{product_name}}"))
	abaya, musk := f.PutProduct(fakesalla.Product{Name: "Abaya", Status: "out"}), f.PutProduct(fakesalla.Product{Name: "Musk"})
	hidden, deleted := f.PutProduct(fakesalla.Product{Name: "Hidden", Status: "hidden"}), f.PutProduct(fakesalla.Product{Status: "deleted"})
	waits, mixed, never := f.customer(), f.customer(), f.customer()
	waiting, gone := f.leave(waits, abaya), f.leave(never, hidden, deleted)
	f.leave(mixed, musk, abaya, hidden)
	f.w.Pass(2 * time.Hour)
	f.wantCart(waiting, "suppressed sold_out")
	f.wantReminders(waits)
	f.wantReminders(mixed, "1 Musk")

	abaya.Status = "" // Salla has no event for a change of quantity
	f.PutProduct(abaya)
	f.w.Pass(2 * time.Hour)
	f.wantReminders(waits, "1 Abaya")
	f.w.Pass(day)
	f.wantReminders(waits, "1 Abaya", "back: Abaya")
	f.wantReminders(mixed, "1 Musk", "back: Abaya")
	f.wantCart(gone, "suppressed sold_out")
	f.wantReminders(never)
}

func TestSoldOutCartGetsNoCouponUnderTheDefaults(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	f := fixture{t: t, w: w, Store: w.LiveStore("Oud House", `{"steps": [{"after": "1h", "coupon": {"kind": "free_shipping"}, "messages": [{
		"channel": "sms", "text": {"en": "plain | {{unsubscribe_link}}"},
		"with_coupon": {"text": {"en": "{{coupon_code}} | {{unsubscribe_link}}"}}}]}]}`)}
	w.Skip(time.Minute)
	abaya, customer := f.PutProduct(fakesalla.Product{Name: "Abaya"}), f.customer()
	cart := f.leave(customer, abaya)
	w.Pass(30 * time.Minute)
	abaya.Status = "out" // and no event says so
	f.PutProduct(abaya)
	w.Pass(2 * day)
	f.wantCart(cart, "suppressed sold_out")
	f.wantReminders(customer)
	assert.Equal(t, "coupons", len(f.Coupons()), 0)
}

func TestEventOverrulesAFreshReadEvenIfNoOtherCanBeMade(t *testing.T) {
	f := setUp(t)
	f.publish(`{}`, step("5m", `{}`, "{{product_name}}"))
	abaya, musk := f.PutProduct(fakesalla.Product{Name: "Abaya"}), f.PutProduct(fakesalla.Product{Name: "Musk"})
	stopped, plainer := f.customer(), f.customer()
	cart := f.leave(stopped, abaya)
	f.leave(plainer, musk)
	f.w.Pass(time.Minute)
	f.OnCall(func(call fakesalla.Call) *fakesalla.Fault {
		if call.Kind == fakesalla.ProductDetails {
			return new(fakesalla.Fault)
		}
		return nil
	})
	abaya.Status = "out"
	f.w.Deliver(f.ProductEvent("product.status.updated", abaya))
	f.w.Deliver(f.ProductEvent("product.image.updated", musk))
	f.w.Pass(3 * time.Hour)
	f.wantCart(cart, "suppressed sold_out")
	f.wantReminders(plainer, "an item")
}

func TestPriceDropIsToldOfTheProductThatDropped(t *testing.T) {
	f := setUp(t)
	f.publish(`{}`, step("1h", `{"price_dropped": true}`, "{{product_name}} {{old_price}} {{new_price}}"))
	musk, abaya := f.PutProduct(fakesalla.Product{Name: "Musk"}), f.PutProduct(fakesalla.Product{Name: "Abaya", Price: "300"})
	before, after := f.customer(), f.customer()
	cart := f.leave(before, musk, abaya)
	f.w.Pass(90 * time.Minute)
	f.wantCart(cart, "suppressed awaits_change")

	abaya.Price = "249.50"
	f.w.Deliver(f.ProductEvent("product.price.updated", f.PutProduct(abaya)))
	f.w.Pass(time.Minute)
	f.wantReminders(before, "Abaya SAR 300.00 SAR 249.50")
	f.leave(after, abaya)
	f.w.Pass(3 * time.Hour)
	f.wantReminders(after)
}

func TestExclusionWaitsUntilItIsKnown(t *testing.T) {
	f := setUp(t)
	women := f.AddCategory("Women", "")
	silk := f.AddCategory("Silk", f.AddCategory("Nightwear", women))
	staff := f.AddGroup("Staff")
	f.publish(fmt.Sprintf(`{"categories": [%q], "groups": [%q]}`, women, staff), step("1h", `{}`, "hello"))
	gown, musk := f.PutProduct(fakesalla.Product{Categories: []shop.CategoryID{silk}}), f.PutProduct(fakesalla.Product{})
	f.SetScopes("carts.read", "orders.read", "webhooks.read_write")
	plain, private, colleague := f.customer(), f.customer(), f.customer()
	colleague.Groups = []shop.GroupID{staff}
	f.PutCustomer(colleague)
	// The excluded product is beyond those that are read for their stock alone.
	filler := slices.Repeat([]fakesalla.Product{musk}, 10)
	waiting, excluded := f.leave(plain, musk), []fakesalla.Cart{f.leave(private, append(filler, gown)...), f.leave(colleague, musk)}
	f.w.Pass(70 * time.Minute)
	f.wantReminders(plain)
	assert.Equal(t, "what the cart waits for", f.View(waiting).WaitingFor, shop.WaitDetails)
	assert.Equal(t, "alerts", f.Alerts(), []string{"details_unreadable", "details_unreadable"})

	f.SetScopes(fakesalla.AllScopes()...)
	f.w.Deliver(f.Authorized())
	f.w.Pass(2 * time.Hour)
	f.wantReminders(plain, "hello")
	for _, cart := range excluded {
		f.wantCart(cart, "suppressed excluded")
	}
	assert.Equal(t, "alerts", len(f.Alerts()), 0)
}

func TestAlternativesGoByOrdersCountryAndClicks(t *testing.T) {
	f := setUp(t)
	f.publish(`{}`,
		step("1h", `{"min_orders": 2}`, "loyal"), step("1h", `{"countries": ["AE"]}`, "abroad"), step("1h", `{}`, "hello"),
		step("24h", `{"last_reminder": "clicked"}`, "you looked"))
	loyal, once, abroad := f.customer(), f.customer(), fakesalla.Customer{Shopper: f.NewShopper("Mira")}
	abroad.Shopper.Phone = "+971501234567"
	f.Grant(abroad.Shopper)
	for _, customer := range []fakesalla.Customer{loyal, loyal, once} {
		f.PutOrder(fakesalla.Order{Shopper: customer.Shopper, PlacedAt: f.w.Clock.Now().Add(-30 * day)})
	}
	for _, customer := range []fakesalla.Customer{loyal, once, abroad} {
		f.abandon(customer)
	}
	f.w.Pass(30 * time.Hour)
	f.w.Send(http.MethodGet, f.w.CartLink(f.Received(once.Shopper)[0]), http.Header{"User-Agent": {"Mozilla/5.0"}}, "")
	f.w.Pass(time.Hour)
	f.wantReminders(loyal, "loyal")
	f.wantReminders(abroad, "abroad")
	f.wantReminders(once, "hello", "you looked")
}

func TestAThousandCartsShareTheirProductsReads(t *testing.T) {
	const carts, products = 1000, 20
	f := setUp(t)
	f.SetQuota(1_000_000)
	f.publish(`{}`, step("1h", `{}`, "{{product_name}}"))
	shoppers := make([]fakesalla.Shopper, carts)
	for i := range shoppers {
		shoppers[i] = f.NewShopper("Sara")
		shoppers[i].ID = ""
	}
	f.Grant(shoppers...)
	for i, shopper := range shoppers {
		product := f.PutProduct(fakesalla.Product{ID: shop.ProductID(strconv.Itoa(1 + i%products)), Name: "Oud"})
		f.leave(fakesalla.Customer{Shopper: shopper}, product)
	}
	f.w.Settle()
	f.wantFetches(products, 0)
	f.w.Skip(time.Hour + 5*time.Minute)
	f.wantFetches(2*products, 0)
	for _, shopper := range shoppers {
		f.wantReminders(fakesalla.Customer{Shopper: shopper}, "Oud")
	}
}

func TestListThatRunsOutOfQuotaLeavesItTimeToRefill(t *testing.T) {
	const pages = 5
	f := setUp(t)
	var last shop.CategoryID
	for range pages * 60 {
		last = f.AddCategory("Oud", "")
	}
	f.SetQuota(120)
	f.publish(fmt.Sprintf(`{"categories": [%q]}`, last), step("1h", `{}`, "hello"))
	f.Sweep() // from whose replies Awda learns the quota
	f.w.Skip(time.Minute)
	f.Spend(50) // which leaves less than the background may draw on
	f.leave(f.customer(), f.PutProduct(fakesalla.Product{}))
	for range 30 {
		f.w.Skip(time.Second / 2) // in which one call comes back
	}
	f.w.Skip(time.Minute)
	reads := len(sliceutil.WithoutFunc(f.Calls(), func(call fakesalla.Call) bool { return call.Kind != fakesalla.CategoryList }))
	if reads < pages || reads >= 2*pages {
		t.Errorf("%d calls for %d pages, want them all and at most one false start", reads, pages)
	}
}
