package world

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/shop"
)

// Store is a Salla shop, its accounts with the providers, and its merchant's view
// of Awda.
type Store struct {
	*fakesalla.Shop
	World      *World
	SMS, Email *fakeproviders.Account
	WhatsApp   *fakeproviders.Account // which LiveStore does not connect
}

// OpenStore returns a shop that has not installed Awda.
func (w *World) OpenStore(name string) *Store {
	return &Store{
		Shop: w.Salla.OpenShop(name), World: w,
		SMS: w.Providers.OpenUnifonic(), Email: w.Providers.OpenSMTP(), WhatsApp: w.Providers.OpenWhatsApp(),
	}
}

// LiveStore returns a store that is installed, has SMS and email and is live. An
// empty policy keeps the default one.
func (w *World) LiveStore(name, policy string) *Store {
	w.Host.Helper()
	return w.LiveStores(name, 1, policy)[0]
}

// LiveStores is LiveStore for many stores. They are installed together, so Awda is waited for only once.
func (w *World) LiveStores(name string, count int, policy string) []*Store {
	w.Host.Helper()
	stores := make([]*Store, count)
	for i := range stores {
		stores[i] = w.OpenStore(name)
		w.Deliver(stores[i].Authorized())
	}
	for _, s := range stores {
		s.awaitInstalled()
		s.Connect(s.SMS)
		s.Connect(s.Email)
		if policy != "" {
			s.Publish(policy)
		}
		s.Patch(`{"mode": "live"}`)
	}
	w.Settle()
	return stores
}

// Path returns the API path of something of the store's.
func (s *Store) Path(rest string) string { return "/stores/" + string(s.StoreID()) + rest }

// Install authorises Awda, and waits until the store exists.
func (s *Store) Install() {
	s.World.Host.Helper()
	s.World.Deliver(s.Authorized())
	s.awaitInstalled()
}

func (s *Store) awaitInstalled() {
	s.World.Host.Helper()
	s.World.Await("the store to exist", func() bool { return s.World.Call(http.MethodGet, s.Path(""), "").Status == http.StatusOK })
}

// Connect connects an account's channel to it.
func (s *Store) Connect(account *fakeproviders.Account) {
	s.World.Host.Helper()
	s.World.Must(http.MethodPut, s.Path("/channels/"+string(account.Channel)),
		fmt.Sprintf(`{"provider": %q, "settings": %s}`, account.Provider, account.Settings()))
}

// Publish publishes a policy document, and returns its version.
func (s *Store) Publish(document string) int {
	s.World.Host.Helper()
	return Decode[struct{ Version int }](s.World, s.World.Must(http.MethodPost, s.Path("/policies"), document)).Version
}

// Patch changes the store's switches.
func (s *Store) Patch(body string) {
	s.World.Host.Helper()
	s.World.Must(http.MethodPatch, s.Path(""), body)
}

// Consenting returns a new shopper who has agreed to SMS and email.
func (s *Store) Consenting(name string) fakesalla.Shopper {
	s.World.Host.Helper()
	shopper := s.NewShopper(name)
	s.Grant(shopper)
	return shopper
}

// Grant records the shoppers' consent to SMS and email.
func (s *Store) Grant(shoppers ...fakesalla.Shopper) {
	s.World.Host.Helper()
	s.record("granted", shoppers, shop.SMS, shop.Email)
}

// GrantWhatsApp records the shoppers' consent to WhatsApp.
func (s *Store) GrantWhatsApp(shoppers ...fakesalla.Shopper) {
	s.World.Host.Helper()
	s.record("granted", shoppers, shop.WhatsApp)
}

// Revoke records that the shoppers take their consent back.
func (s *Store) Revoke(shoppers ...fakesalla.Shopper) {
	s.World.Host.Helper()
	s.record("revoked", shoppers, shop.SMS, shop.Email)
}

func (s *Store) record(status string, shoppers []fakesalla.Shopper, channels ...shop.Channel) {
	s.World.Host.Helper()
	const perCall = 1000
	var records []map[string]string
	for _, shopper := range shoppers {
		person := shop.Person{Phone: shop.Address(shopper.Phone), Email: shop.Address(shopper.Email)}
		for _, channel := range channels {
			if address := string(person.Address(channel)); address != "" {
				records = append(records, map[string]string{
					"address": address, "channel": string(channel), "status": status,
					"source": "checkout", "evidence": "The marketing box at checkout",
				})
			}
		}
	}
	for chunk := range slices.Chunk(records, perCall) {
		s.World.Must(http.MethodPost, s.Path("/consents"), `{"records": `+encode(s.World, chunk)+`}`)
	}
}

// Abandon puts a cart in the shop and delivers its webhook.
func (s *Store) Abandon(cart fakesalla.Cart) fakesalla.Cart {
	s.World.Host.Helper()
	cart = s.PutCart(cart)
	s.World.Deliver(s.CartAbandoned(cart))
	return cart
}

// Fire posts store events by each of their hooks, as Salla would, whatever Awda answers.
func (s *Store) Fire(webhooks ...fakesalla.Webhook) {
	s.World.Host.Helper()
	for _, webhook := range webhooks {
		for _, delivery := range s.Deliveries(webhook) {
			s.World.Post(delivery)
		}
	}
}

// Sweep asks for a sweep, and waits until Awda has done what it can of it.
func (s *Store) Sweep() {
	s.World.Host.Helper()
	s.World.Must(http.MethodPost, s.Path("/reconcile"), "")
	s.World.Settle()
}

// Alerts returns the kinds of the store's open alerts, newest first.
func (s *Store) Alerts() []string {
	s.World.Host.Helper()
	type alert struct{ Kind string }
	page := Decode[struct{ Alerts []alert }](s.World, s.World.Must(http.MethodGet, s.Path("/alerts?open=true"), ""))
	return sliceutil.Map(page.Alerts, func(a alert) string { return a.Kind })
}

// Decide makes an operator's decision on a cart, and returns the status of the answer.
func (s *Store) Decide(cart fakesalla.Cart, action string) int {
	s.World.Host.Helper()
	body := fmt.Sprintf(`{"action": %q, "note": "Checked in the provider's dashboard"}`, action)
	return s.World.Call(http.MethodPost, s.pathOf(cart.ID)+"/decisions", body).Status
}

// Received returns the messages that reached a shopper, oldest first.
func (s *Store) Received(shopper fakesalla.Shopper) []fakeproviders.Attempt {
	phone, email := shop.Address(shopper.Phone), shop.Address(shopper.Email)
	received := slices.Concat(s.WhatsApp.Received(phone), s.SMS.Received(phone), s.Email.Received(email))
	slices.SortFunc(received, func(a, b fakeproviders.Attempt) int { return a.At.Compare(b.At) })
	return received
}
