package retention_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/retention"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

const home = "home@example.com"

type standing struct {
	Allowed, Granted []string
	OptedOut         bool `json:"opted_out"`
	Elsewhere        bool `json:"opted_out_elsewhere"`
	Erased           bool
}

func lookUp(s *world.Store, address string) string {
	s.World.Settle()
	found := world.Decode[standing](s.World, s.World.Must(http.MethodPost, s.Path("/consents/lookup"), `{"address": "`+address+`"}`))
	return fmt.Sprintf("%+v", found)
}

const (
	bySMS    = "{Allowed:[sms] Granted:[sms] OptedOut:false Elsewhere:false Erased:false}"
	byEmail  = "{Allowed:[email] Granted:[email] OptedOut:false Elsewhere:false Erased:false}"
	unknown  = "{Allowed:[] Granted:[] OptedOut:false Elsewhere:false Erased:false}"
	isErased = "{Allowed:[] Granted:[] OptedOut:true Elsewhere:false Erased:true}"
)

func export(s *world.Store, request string) (retention.Dossier, string) {
	reply := s.World.Must(http.MethodPost, s.Path("/shoppers/export"), request)
	return world.Decode[retention.Dossier](s.World, reply), reply.Body
}

func find(s *world.Store, text string) int {
	type found struct{ Carts []struct{} }
	return len(world.Decode[found](s.World, s.World.Must(http.MethodPost, s.Path("/carts/find"), `{"text": "`+text+`"}`)).Carts)
}

func agreeNow(s *world.Store, address string, channel shop.Channel) {
	s.World.Clock.Skip(time.Minute)
	s.World.Must(http.MethodPost, s.Path("/consents"), fmt.Sprintf(
		`{"records": [{"address": %q, "channel": %q, "status": "granted", "source": "checkout", "evidence": "The box", "at": %q}]}`,
		address, channel, s.World.Clock.Now().Format(time.RFC3339)))
}

func atHome(s *world.Store, name string) fakesalla.Shopper {
	shopper := s.NewShopper(name)
	shopper.Email = home
	s.Grant(shopper)
	s.World.Deliver(s.CustomerUpdated(shopper, true))
	return shopper
}

func TestExportAndErasureSpareACustomerWhoSharesAnAddress(t *testing.T) {
	t.Parallel()
	for name, request := range map[string]func(fakesalla.Shopper) string{
		"by her phone":          func(s fakesalla.Shopper) string { return `{"address": "` + s.Phone + `"}` },
		"by the shared address": func(s fakesalla.Shopper) string { return fmt.Sprintf(`{"address": %q, "customer": %q}`, home, s.ID) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := worldtest.New(t)
			s := w.LiveStore("Store", "")
			staying, leaving := atHome(s, "Staying"), atHome(s, "Leaving")
			order := s.PutOrder(fakesalla.Order{Shopper: staying, PlacedAt: w.Clock.Now().Add(-9 * day)})
			w.Deliver(s.OrderCreated(order))
			theirs := s.Abandon(fakesalla.Cart{Shopper: staying})
			w.Skip(time.Minute)
			hers := s.Abandon(fakesalla.Cart{Shopper: leaving})
			w.Pass(20 * time.Minute)

			dossier, text := export(s, request(leaving))
			carts := sliceutil.Map(dossier.Carts, func(c retention.CartEntry) shop.CartID { return c.ID })
			assert.Equal(t, "carts", carts, []shop.CartID{hers.ID})
			assert.Equal(t, "addresses", fmt.Sprint(dossier.Addresses, dossier.Shared), fmt.Sprintf("[%s] [%s]", leaving.Phone, home))
			for _, others := range []string{staying.Name, staying.Phone[4:], string(staying.ID), string(theirs.ID), string(order.ID)} {
				if strings.Contains(text, others) {
					t.Errorf("her export holds the other's %s: %s", others, text)
				}
			}

			w.Must(http.MethodPost, s.Path("/shoppers/erase"), request(leaving))
			assert.Equal(t, "lookups", []string{lookUp(s, leaving.Phone), lookUp(s, staying.Phone), lookUp(s, home)},
				[]string{isErased, bySMS, byEmail})
			assert.Equal(t, "carts found by either phone", []int{find(s, leaving.Phone), find(s, staying.Phone)}, []int{0, 1})
			traces := slices.Concat(tablesContaining(s, "Leaving"), tablesContaining(s, leaving.Phone[4:]), tablesContaining(s, string(leaving.ID)))
			assert.Equal(t, "what is left of her", traces, nil)
			left, _ := export(s, `{"address": "`+home+`"}`)
			assert.Equal(t, "the other's orders and events", []int{len(left.Orders), len(left.Events)}, []int{1, 3})
			s.Sweep()
			w.Pass(2 * time.Hour)
			reminders := []int{len(s.SMS.Received(shop.Address(leaving.Phone))), len(s.Received(staying))}
			assert.Equal(t, "reminders to either", reminders, []int{0, 1})
		})
	}
}

func TestASharedAddressAsksWhichCustomerIsMeant(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("Store", "")
	first, second := atHome(s, "First"), atHome(s, "Second")
	w.Settle()
	for _, route := range []string{"/shoppers/export", "/shoppers/erase"} {
		reply := w.Call(http.MethodPost, s.Path(route), `{"address": "`+home+`"}`)
		if reply.Status != http.StatusUnprocessableEntity || !strings.Contains(reply.Body, fmt.Sprint(first.ID, ", ", second.ID)) {
			t.Errorf("%s: %d %s", route, reply.Status, reply.Body)
		}
		mistyped := w.Call(http.MethodPost, s.Path(route), fmt.Sprintf(`{"address": %q, "customer": %q}`, first.Phone, second.ID))
		assert.Equal(t, "a customer who lacks the address", mistyped.Status, http.StatusUnprocessableEntity)
	}
	assert.Equal(t, "the address", lookUp(s, home), byEmail)
}

func TestErasingOneOfManyGuestsSparesTheRest(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("Store", "")
	var phones []string
	for range 5 {
		phones = append(phones, s.Consenting("Guest").Phone)
		s.Abandon(fakesalla.Cart{Shopper: fakesalla.Shopper{Phone: phones[len(phones)-1], Email: home}})
	}
	w.Settle()
	erase(s, phones[0])
	assert.Equal(t, "carts, and another's phone", fmt.Sprint(find(s, home), lookUp(s, phones[1])), "4"+bySMS)
}

func TestACustomerMetAfterAnErasureKeepsHerOwnAddress(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("Store", "")
	leaving := atHome(s, "Leaving")
	w.Settle()
	erase(s, leaving.Phone)
	sister := s.Consenting("Sister")
	sister.Email = home
	s.Abandon(fakesalla.Cart{Shopper: sister})
	w.Pass(2 * time.Hour)
	assert.Equal(t, "her reminders", len(s.Received(sister)), 1)
	agreeNow(s, home, shop.Email)
	assert.Equal(t, "after her consent", []string{lookUp(s, home), lookUp(s, leaving.Phone)}, []string{byEmail, isErased})
}

func TestErasedStaysErased(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("Store", "")
	her := s.Consenting("Zumurruda")
	reminded := s.Abandon(fakesalla.Cart{Shopper: her, Total: "731.50"})
	w.Pass(2 * time.Hour)
	erase(s, her.Phone)

	s.Sweep()
	next := s.Abandon(fakesalla.Cart{Shopper: her, Total: "731.50"})
	w.Deliver(s.CartUpdated(reminded), s.CustomerUpdated(her, false))
	w.Deliver(s.OrderCreated(s.PutOrder(fakesalla.Order{Shopper: her, Cart: next.ID, Total: "731.50"})))
	w.Settle()
	for _, cart := range []fakesalla.Cart{reminded, next} {
		w.Must(http.MethodPost, s.Path("/carts/"+string(cart.ID)+"/reread"), "")
		preview := w.Call(http.MethodPost, s.Path("/policies/previews"), `{"cart": "`+string(cart.ID)+`"}`)
		got := fmt.Sprint(preview.Status, s.Decide(cart, "resume"), " ", s.View(cart).Reason)
		assert.Equal(t, "its preview, a resume and its reason", got,
			"404 409 opted_out")
	}
	s.Sweep()
	w.Pass(2 * day)

	assert.Equal(t, "carts found", []int{find(s, her.Phone), find(s, her.Email), find(s, string(her.ID))}, []int{0, 0, 0})
	assert.Equal(t, "carts found in the store",
		strings.TrimSpace(w.Must(http.MethodPost, s.Path("/carts/search"), `{"phone": "`+her.Phone+`"}`).Body), `{"carts":[]}`)
	for _, text := range []string{her.Name, her.Phone[4:], her.Email, string(her.ID), "731.5"} {
		assert.Equal(t, "tables with "+text, tablesContaining(s, text), nil)
	}
	personal := []string{"cart_people", "order_people", "customer_aliases", "customer_addresses", "customers", "cart_reads", "findings"}
	for _, table := range personal {
		assert.Equal(t, "rows of "+table, worldtest.Rows(w, table), 0)
	}
	assert.Equal(t, "her messages", len(s.Received(her)), 1)
}

func TestAGuestsCartIsEmptiedOnceItShowsAnErasedCustomer(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("Store", "")
	her, guest := s.Consenting("Zumurruda"), fakesalla.Shopper{Name: "Zumurruda", Phone: s.Consenting("Guest").Phone}
	w.Deliver(s.CustomerUpdated(her, true))
	cart := s.Abandon(fakesalla.Cart{Shopper: guest, Total: "731.50"})
	w.Pass(2 * time.Hour)
	erase(s, her.Phone)
	cart.Shopper = her
	s.PutCart(cart)
	w.Pass(2 * day)
	assert.Equal(t, "the cart", fmt.Sprint(s.View(cart).Reason, " ", s.SMS.Count(), find(s, guest.Phone), worldtest.Rows(w, "cart_reads")),
		"opted_out 1 0 0")
}

func TestADatedConsentBringsAnErasedShopperBackWholly(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("Store", "")
	her := s.Consenting("Sara")
	reminded := s.Abandon(fakesalla.Cart{Shopper: her})
	w.Pass(2 * time.Hour)
	erase(s, her.Email)
	erase(s, her.Phone) // a second erasure must not split her in two
	waiting := s.Abandon(fakesalla.Cart{Shopper: her})
	s.Grant(her)
	assert.Equal(t, "after an undated consent", lookUp(s, her.Phone), isErased)

	agreeNow(s, her.Email, shop.Email)
	assert.Equal(t, "her addresses", []string{lookUp(s, her.Email), lookUp(s, her.Phone)}, []string{byEmail, bySMS})
	s.Sweep()
	w.Pass(2 * time.Hour)
	assert.Equal(t, "the reminded cart, the other and her messages",
		fmt.Sprint(s.View(reminded).Reason, " ", s.View(waiting).State, " ", len(s.Received(her))), "opted_out dispatched 2")
}

func TestTheLookupSaysWhatTheEngineWillDo(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("Store", "")
	const elsewhere = "{Allowed:[] Granted:[] OptedOut:true Elsewhere:true Erased:false}"
	for name, meet := range map[string]func(fakesalla.Shopper){
		"a cart":    func(her fakesalla.Shopper) { s.Abandon(fakesalla.Cart{Shopper: her}) },
		"an order":  func(her fakesalla.Shopper) { w.Deliver(s.OrderCreated(s.PutOrder(fakesalla.Order{Shopper: her}))) },
		"a sign-up": func(her fakesalla.Shopper) { w.Deliver(s.CustomerUpdated(her, true)) },
	} {
		her := s.Consenting("Sara")
		meet(her)
		assert.Equal(t, "known by "+name, lookUp(s, her.Email), byEmail)
		s.Revoke(fakesalla.Shopper{Phone: her.Phone})
		assert.Equal(t, "known by "+name+", and opted out by phone", lookUp(s, her.Email), elsewhere)
	}

	muted, stranger := s.Consenting("Muted"), s.NewShopper("Stranger")
	w.Deliver(s.CustomerUpdated(muted, false))
	assert.Equal(t, "with notifications off", lookUp(s, muted.Email), strings.Replace(byEmail, "Allowed:[email]", "Allowed:[]", 1))
	assert.Equal(t, "without consent", lookUp(s, stranger.Email), unknown)
	w.Must(http.MethodPut, s.Path("/consents/attestation"), `{"statement": "Checkout asks everyone."}`)
	s.Publish(`{"consent": "attested"}`)
	assert.Equal(t, "under an attestation", lookUp(s, stranger.Email), strings.Replace(unknown, "Allowed:[]", "Allowed:[email]", 1))
}

func TestTheExportHoldsHerOtherAddressAndIsADownload(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("Store", "")
	her := s.Consenting("Sara")
	s.Abandon(fakesalla.Cart{Shopper: her})
	w.Pass(2 * time.Hour)
	reply := w.Must(http.MethodPost, s.Path("/shoppers/export"), `{"address": "`+her.Phone+`"}`)
	d := world.Decode[retention.Dossier](w, reply)
	assert.Equal(t, "the file", reply.Header.Get("Content-Disposition"), "attachment; filename="+string(s.StoreID())+"-shopper.json")
	consents := sliceutil.Map(d.Consents, func(c retention.ConsentEntry) string { return fmt.Sprint(c.Address, " ", c.Channel) })
	assert.Equal(t, "consents", consents, []string{her.Email + " email", her.Phone + " sms"})
	assert.Equal(t, "the audit log's entry", string(d.Audited[0].Operation), "record-consents")
	rest := fmt.Sprint(d.Customer.ID, " ", len(d.Draws), len(d.Carts[0].Activity), len(d.Carts[0].Messages), d.Events[0].Kind)
	assert.Equal(t, "the rest", rest,
		string(her.ID)+" 1 1 1abandoned.cart")
}

// A new table that keeps rows under a cart or an identifier must be given its place in the export.
func TestTheExportCoversEveryTableThatErasureDeletesFrom(t *testing.T) {
	t.Parallel()
	const hashesOnly = "" // the table holds nothing but ids and hashes that the other parts show
	parts := map[string]string{
		"arms": "draws", "entries": "draws", "complaints": "spam_reports", "consents": "consents", "import_listings": "imported",
		"customers": "notifications_off", "opt_ins": "storefront_answers", "recipient_ids": "whatsapp_ids", "recipient_stops": "whatsapp_ids",
		"cart_history": "history", "clicks": "clicks", "coupons": "coupons", "links": "messages",
		"outbox": "attempts", "past_activity": "activity", "audit_mentions": "audit_entries",
		"conversations": "conversation", "conversation_entries": "conversation", "chat_outbox": "conversation",
		"cart_people": hashesOnly, "customer_aliases": hashesOnly, "listed_carts": hashesOnly, "messaged_addresses": hashesOnly,
		"order_people": hashesOnly,
	}
	blank, err := json.Marshal(retention.Dossier{
		Customer: &retention.CustomerEntry{}, Carts: []retention.CartEntry{{}}, Consents: []retention.ConsentEntry{{}},
	})
	if err != nil {
		t.Fatal(err)
	}
	pool := pgtest.Pool(t)
	for _, column := range []string{"cart_id", "identifier"} {
		for _, table := range pgtest.TablesWith(t, pool, "store_id", column) {
			if part, placed := parts[table]; !placed || part != hashesOnly && !strings.Contains(string(blank), `"`+part+`":`) {
				t.Errorf("the export has no part for %s", table)
			}
		}
	}
}

func TestErasureLeavesOtherShoppersEventsWhole(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("Store", "")
	leaving, staying := s.NewShopper("Leaving"), s.NewShopper("Staying")
	for _, shopper := range []fakesalla.Shopper{leaving, staying} {
		s.Abandon(fakesalla.Cart{Shopper: shopper})
		unused := fmt.Sprintf(`{"id": 1, "by": {"name": "%s's review", "mobile": %s}}`, shopper.Name, shopper.Phone[4:])
		w.Deliver(s.Event("review.added", json.RawMessage(unused)))
		for _, letter := range []string{"discarded", "kept"} {
			w.Deliver(s.Event("abandoned.cart", fmt.Appendf(nil, `"%s's %s letter, from %s"`, shopper.Name, letter, shopper.Email)))
		}
	}
	w.Settle()
	letters := worldtest.Get[struct {
		Letters []struct{ ID string } `json:"dead_letters"`
	}](s, "/dead-letters").Letters
	for _, discarded := range []int{0, 2} {
		w.Must(http.MethodDelete, s.Path("/dead-letters/"+letters[discarded].ID), "")
	}

	erase(s, leaving.Phone)
	for _, text := range []string{"", "'s review", "'s discarded letter", "'s kept letter"} {
		assert.Equal(t, "her "+text, tablesContaining(s, "Leaving"+text), nil)
		assert.Equal(t, "the other's "+text, tablesContaining(s, "Staying"+text), []string{"inbox_events"})
	}
}

func TestErasureLeavesADeadLetterThatHoldsSomebodyElseBack(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("Store", "")
	leaving, staying, alone := atHome(s, "Leaving"), atHome(s, "Staying"), s.NewShopper("Alone")
	s.Abandon(fakesalla.Cart{Shopper: staying})
	for _, shopper := range []fakesalla.Shopper{leaving, alone} {
		w.Deliver(s.CustomerUpdated(shopper, true))
		w.Deliver(s.Event("order.created", fmt.Appendf(nil, `{"customer": {"id": %s, "first_name": %q, "email": %q}}`,
			shopper.ID, shopper.Name, shopper.Email)))
		w.Settle()
		erase(s, shopper.Phone)
	}
	w.Pass(2 * time.Hour)
	assert.Equal(t, "letters, alerts, her name and the other's reminders",
		fmt.Sprint(s.DeadLetters(), s.Alerts(), tablesContaining(s, "Leaving"), len(s.Received(staying))),
		"[order.created] [dead_letter_blocking] [] 0")
}

func TestARepeatedWebhookDoesNotWaitForItsStoredEvent(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t, worldtest.FullPool)
	s := w.LiveStore("Store", "")
	webhook := s.CartAbandoned(s.PutCart(fakesalla.Cart{Shopper: s.NewShopper("Sara")}))
	w.Deliver(webhook)
	w.Settle()
	erasure, err := w.Pool.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = erasure.Rollback(t.Context()) }()
	if _, err := erasure.Exec(t.Context(), `UPDATE inbox_events SET sealed_body = NULL`); err != nil {
		t.Fatal(err)
	}
	assert.Equal(t, "the repeat's answer", w.Post(webhook), http.StatusOK)
}
