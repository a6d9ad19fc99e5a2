package demo

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

const (
	historyDays = 30
	shadowDays  = 3 // the first of them
	// "The simulated store", and its "simulated shopper".
	historyStore, historyShopper = "متجر المحاكاة (simulated)", "متسوق افتراضي"
	browserAgent                 = "Mozilla/5.0 (iPhone) Safari"
)

// The chances of what a simulated shopper does.
const (
	agrees       = 0.8
	usesWhatsApp = 0.7
	buysAnyway   = 0.02 // on each of their cart's days
	clicks       = 0.25 // on a reminder
	buysOnClick  = 0.35
	optsOut      = 0.01
	reads        = 0.7 // a WhatsApp message
)

// One order in so many uses the store's own coupon, and one in so many is cancelled.
const usesCodeEvery, cancelledEvery = 5, 7

// wares are what the simulated store sells.
var wares = []struct {
	name    string
	picture fakesalla.Picture
}{
	{"قهوة سعودية بالهيل", fakesalla.Coffee},
	{"تمر سكري فاخر", fakesalla.Dates},
	{"دهن عود", fakesalla.Oud},
	{"عسل سدر", fakesalla.Honey},
	{"دلّة نحاسية", fakesalla.Dallah},
	{"بخور معمول", fakesalla.Incense},
}

// month simulates a store's shoppers from a fixed seed. It scripts only what the shoppers
// do, and the real engine decides the rest.
type month struct {
	*world.Store
	chance   *rand.Rand
	products []shop.ProductID
	scarce   fakesalla.Product // it sells out now and then
	open     []*openCart
	orders   int
}

// openCart is a cart whose shopper may still act.
type openCart struct {
	fakesalla.Cart
	seen int // reminders that they have reacted to
}

// simulateMonth opens a store and runs it for a month. It leaves the clock in the afternoon of the last day.
func simulateMonth(w *world.World) *world.Store {
	w.Skip(max(0, time.Now().AddDate(0, 0, -historyDays).Sub(w.Clock.Now())))
	m := &month{Store: w.LiveStore(historyStore, testedPolicy()), chance: rand.New(rand.NewPCG(1, 0))}
	m.ConnectWhatsApp()
	m.Patch(`{"mode": "shadow"}`)
	w.Must(http.MethodPut, m.Path("/prices"), `{"currency": "SAR", "whatsapp": "0.17", "sms": "0.08", "email": "0.004"}`)
	for _, sold := range wares {
		product := m.PutProduct(fakesalla.Product{Name: sold.name, ImageURL: w.Salla.PictureURL(sold.picture)})
		if m.products = append(m.products, product.ID); sold.picture == fakesalla.Dallah {
			m.scarce = product
		}
	}
	defaults := policy.Default()
	for left := historyDays; left > 0; left-- {
		if left == historyDays-shadowDays {
			m.Patch(`{"mode": "live", "rollout_percent": 90}`) // so that the shadow report of the last 30 days has carts
		}
		afternoon := sendingHourOn(w.Clock.Now().Add(day))
		w.Clock.SkipTo(afternoon.Add(-2 * time.Hour))
		m.changeStock(left)
		m.open = slices.DeleteFunc(m.open, m.act)
		m.leaveCarts(left)
		// The clock stops for the first reads and the first step. After a single jump, the carts would say that Awda was late.
		w.Skip(time.Duration(defaults.Settle))
		w.Skip(time.Duration(defaults.Steps[0].After - defaults.Settle))
		w.Skip(afternoon.Sub(w.Clock.Now()))
		m.confirmDeliveries()
	}
	w.Skip(2 * time.Hour) // past the grace of the last unknown outcomes
	m.Sweep()
	m.converse()
	m.scheduleWhiteFriday()
	return m.Store
}

// scheduleWhiteFriday gives the store a season to look at, from the next fourth Friday of November.
func (m *month) scheduleWhiteFriday() {
	w, start := m.World, m.World.Clock.Now().Add(2*day)
	for start.Month() != time.November || start.Weekday() != time.Friday || (start.Day()-1)/7 != 3 {
		start = start.Add(day)
	}
	draft := world.Decode[struct{ Revision int }](w, w.Must(http.MethodPost, m.Path("/programmes/white_friday/use"), ""))
	w.Must(http.MethodPost, m.Path("/policies/draft/schedule?revision="+strconv.Itoa(draft.Revision)),
		fmt.Sprintf(`{"name": "الجمعة البيضاء", "starts_at": "%sT00:00", "ends_at": "%sT00:00"}`,
			start.Format(time.DateOnly), start.Add(4*day).Format(time.DateOnly)))
	w.Settle()
}

// testedPolicy is the default with a holdout, an alternative second step that gives large first orders a coupon, and an
// A/B test against its first step alone.
func testedPolicy() string {
	document := policy.Default()
	highValue, _ := policy.HighValueProgramme.Over(&document, shop.HomeCurrency) // it has amounts in that currency
	offer := highValue.Steps[1]
	offer.After = document.Steps[1].After
	document.HoldoutPercent, document.Steps = 25, slices.Insert(document.Steps, 1, offer)
	document.Variants = []policy.Variant{{Name: "تذكير واحد", Percent: 50, Steps: document.Steps[:1]}} // "one reminder"

	text, _ := json.Marshal(document) // a document always encodes
	return string(text)
}

// changeStock sells one product out for two days in the middle of the month, and again at its end.
func (m *month) changeStock(daysLeft int) {
	status, changes := map[int]string{12: "out", 10: "", 3: "out"}[daysLeft]
	if changes {
		m.scarce.Status = status
		m.World.Deliver(m.ProductEvent("product.status.updated", m.PutProduct(m.scarce)))
	}
}

func (m *month) happens(chance float64) bool { return m.chance.Float64() < chance }

// leaveCarts abandons one day's carts. On the last days it loses a few of the provider's answers
// and one webhook, so that the console has carts to review and a sweep has something to find.
func (m *month) leaveCarts(daysLeft int) {
	var agreeing, onWhatsApp []fakesalla.Shopper
	var events []fakesalla.Webhook
	for n := range 11 + m.chance.IntN(8) {
		shopper := m.NewShopper(historyShopper)
		switch {
		case daysLeft <= 2 && n < 4: // several, since the holdout or a click takes some of them
			agreeing = append(agreeing, shopper)
			m.SMS.Script(shop.Address(shopper.Phone), fakeproviders.Behaviour{Reply: fakeproviders.AcceptAndDrop, Hidden: true})
		case m.happens(agrees):
			if agreeing = append(agreeing, shopper); m.happens(usesWhatsApp) {
				onWhatsApp = append(onWhatsApp, shopper)
			}
		}
		first := m.chance.IntN(len(m.products) - 1)
		cart := m.PutCart(fakesalla.Cart{
			Shopper: shopper, Total: strconv.Itoa(45+int(m.chance.ExpFloat64()*220)) + ".00", Products: m.products[first : first+1+m.chance.IntN(2)],
		})
		if m.open = append(m.open, &openCart{Cart: cart}); daysLeft > 1 || n != 2 {
			events = append(events, m.CartAbandoned(cart))
		}
	}
	m.Grant(agreeing...)
	m.GrantWhatsApp(onWhatsApp...)
	m.World.Deliver(events...)
}

// act lets a shopper react to what has reached them, and reports whether they are done.
func (m *month) act(v *openCart) (done bool) {
	received := m.Received(v.Shopper)
	buys := m.happens(buysAnyway)
	for _, reminder := range received[v.seen:] {
		if m.happens(optsOut) {
			m.Revoke(v.Shopper)
			return true
		}
		if m.happens(clicks) {
			m.click(reminder)
			buys = buys || m.happens(buysOnClick)
		}
	}
	if v.seen = len(received); buys {
		m.checkOut(v.Cart)
	}
	return buys || m.World.Clock.Now().Sub(v.UpdatedAt) > 5*day
}

// checkOut buys a cart. The order's total is not always the cart's, and not every order stands.
func (m *month) checkOut(cart fakesalla.Cart) {
	order := orderOf(cart)
	if m.orders++; m.orders%usesCodeEvery == 0 {
		const discount = 20
		total, _ := strconv.ParseFloat(cart.Total, 64) // leaveCarts wrote it
		order.CouponCode, order.Discount, order.Total = "WELCOME20", strconv.Itoa(discount), strconv.FormatFloat(total-discount, 'f', 2, 64)
	}
	if m.orders%cancelledEvery == 0 {
		order.Status = "canceled"
	}
	m.World.Deliver(buyWith(m.Store, cart, order)...)
}

func (m *month) click(reminder fakeproviders.Attempt) {
	path := "/c/" + reminder.Template.ButtonToken
	if reminder.Template.Name == "" {
		path = m.World.CartLink(reminder)[len(m.World.URL()):]
	}
	reply := world.Visitor{World: m.World}.Send(http.MethodGet, path, nil, http.Header{"User-Agent": {browserAgent}})
	if reply.Status != http.StatusFound {
		m.World.Host.Fatalf("a cart link answered %d", reply.Status)
	}
}

func (m *month) confirmDeliveries() {
	var receipts []fakeproviders.Callback
	for _, v := range m.open {
		for _, reminder := range m.Received(v.Shopper)[v.seen:] {
			if reminder.Template.Name != "" {
				receipts = append(receipts, m.WhatsApp.Receipt(reminder, fakeproviders.Delivered))
				if m.happens(reads) {
					receipts = append(receipts, m.WhatsApp.Receipt(reminder, fakeproviders.Read))
				}
			}
		}
	}
	if len(receipts) > 0 {
		m.CallBack(shop.WhatsApp, m.WhatsApp.Batch(receipts...))
		m.World.Settle()
	}
}

func orderOf(cart fakesalla.Cart) fakesalla.Order {
	return fakesalla.Order{Shopper: cart.Shopper, Cart: cart.ID, Total: cart.Total, Status: "completed"}
}

// buy has a cart bought in its store, and returns the events that tell of it.
func buy(s *world.Store, cart fakesalla.Cart) []fakesalla.Webhook {
	return buyWith(s, cart, orderOf(cart))
}

func buyWith(s *world.Store, cart fakesalla.Cart, order fakesalla.Order) []fakesalla.Webhook {
	cart.Status = shop.CartPurchased
	s.PutCart(cart)
	return []fakesalla.Webhook{s.CartPurchased(cart), s.OrderCreated(s.PutOrder(order))}
}
