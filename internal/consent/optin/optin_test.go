package optin_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/consent/optin"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func storefront(w *world.World, name string) *world.Store {
	s := w.LiveStore(name, worldtest.Policy("", "1h"))
	s.Patch(`{"storefront_consent": true}`)
	return s
}

func post(w *world.World, body string) world.Reply {
	return w.Fetch(http.MethodPost, w.URL()+"/storefront/consents", "", body)
}

type record struct{ Channel, Status, Source, Evidence string }

func ledger(s *world.Store, address string) []record {
	reply := s.World.Must(http.MethodPost, s.Path("/consents/lookup"), fmt.Sprintf(`{"address": %q}`, address))
	return world.Decode[struct{ Records []record }](s.World, reply).Records
}

func totals(s *world.Store) optin.Answers {
	return worldtest.Get[struct{ Totals optin.Answers }](s, "/storefront").Totals
}

func TestYesGrantsOnceTheStoreShowsTheCartInEitherOrder(t *testing.T) {
	w := worldtest.New(t)
	s := storefront(w, "دار الورد")
	early, late := s.NewCart(s.NewShopper("سارة")), s.Abandon(fakesalla.Cart{Shopper: s.NewShopper("هند")})
	w.Settle()
	calls := len(s.Calls())
	assert.Equal(t, "the answer", s.Agree(early).Status, http.StatusAccepted)
	w.Settle()
	assert.Equal(t, "grants before any cart", worldtest.Rows(w, "consents"), 0)
	assert.Equal(t, "calls to Salla", len(s.Calls()), calls)
	assert.Equal(t, "the late one's reason", s.View(late).Reason, "no_consent")

	s.Abandon(early)
	s.Agree(late)
	w.Pass(2 * time.Hour)
	for _, cart := range []fakesalla.Cart{early, late} {
		assert.Equal(t, "reminders", len(s.Received(cart.Shopper)), 1)
		assert.Equal(t, "grants for the phone", len(ledger(s, cart.Shopper.Phone)), 2)
		assert.Equal(t, "grants for the email", len(ledger(s, cart.Shopper.Email)), 1)
	}

	again := s.NewCart(early.Shopper)
	s.Agree(again)
	s.Abandon(again)
	w.Settle()
	assert.Equal(t, "grants after a later cart", worldtest.Rows(w, "consents"), 6)
	assert.Equal(t, "confirmed", totals(s).Confirmed, 2)
	assert.Equal(t, "posts left waiting", worldtest.Rows(w, "opt_ins WHERE posted_at IS NOT NULL"), 0)
}

func TestForgedPostGrantsNothingAndGetsTheSameAnswer(t *testing.T) {
	w := worldtest.New(t)
	s, other, silent := storefront(w, "Ours"), storefront(w, "Theirs"), w.LiveStore("Silent", worldtest.Policy("", "1h"))
	victim, optedOut, unasked := s.NewCart(s.NewShopper("سارة")), s.NewCart(s.NewShopper("هند")), silent.NewCart(silent.NewShopper("ريم"))
	forger := s.NewShopper("منى")
	w.Must(http.MethodPost, s.Path("/consents"), fmt.Sprintf(
		`{"records": [{"address": %q, "channel": "sms", "status": "revoked", "source": "phone", "evidence": "A call"}]}`, optedOut.Shopper.Phone))
	w.Skip(time.Minute)

	forge := func() []world.Reply {
		return []world.Reply{
			s.Agree(fakesalla.Cart{ID: victim.ID, Shopper: forger}),
			s.Agree(s.NewCart(victim.Shopper)),
			other.Agree(victim),
			s.Agree(optedOut),
			silent.Agree(unasked),
			post(w, fmt.Sprintf(`{"store": "404", "cart": %q, "customer": %q}`, victim.ID, victim.Shopper.ID)),
			post(w, fmt.Sprintf(`{"store": %q, "cart": %q, "customer": %q, "version": 99}`, s.Merchant(), victim.ID, victim.Shopper.ID)),
			post(w, fmt.Sprintf(`{"store": %q, "cart": %q, "customer": %q, "event": "declined"}`, s.Merchant(), victim.ID, victim.Shopper.ID)),
			post(w, fmt.Sprintf(`{"store": %q, "cart": "1", "customer": "1", "phone": %q}`, s.Merchant(), victim.Shopper.Phone)),
		}
	}
	replies := forge()
	s.Abandon(victim)
	s.Abandon(optedOut)
	silent.Abandon(unasked)
	w.Settle()
	replies = append(replies, forge()...)
	w.Pass(2 * time.Hour)
	assert.Equal(t, "records besides the opt-out", worldtest.Rows(w, "consents")-1, 0)
	assert.Equal(t, "messages", s.SMS.Count()+s.Email.Count()+silent.SMS.Count(), 0)
	assert.Equal(t, "the opted-out cart", s.View(optedOut).Reason, "opted_out")

	for _, reply := range append(replies, s.Agree(victim)) {
		if reply.Status != http.StatusAccepted || reply.Body != "" {
			t.Errorf("a post got %d %q", reply.Status, reply.Body)
		}
	}
	w.Settle()
	assert.Equal(t, "reminders after the real yes", len(s.Received(victim.Shopper)), 1)
}

func TestEvidenceIsTheWordingThatWasShown(t *testing.T) {
	w := worldtest.New(t)
	s := storefront(w, "Rose House")
	const wording = `{"question": {"ar": "هل يراسلك {{store_name}} عبر {{channels}}؟", "en": "May {{store_name}} write by {{channels}}?"},
		"channels": [%s]}`
	w.Must(http.MethodPut, s.Path("/storefront"), fmt.Sprintf(wording, `"sms"`))
	shown := world.Decode[struct {
		Version  int
		Question string
	}](w, w.Fetch(http.MethodGet, w.URL()+"/storefront/prompts/"+s.Merchant()+"?language=en", "", ""))
	assert.Equal(t, "the question", shown.Question, "May Rose House write by SMS?")
	w.Must(http.MethodPut, s.Path("/storefront"), fmt.Sprintf(wording, `"sms", "email"`))

	cart := s.NewCart(s.NewShopper("Sara"))
	post(w, fmt.Sprintf(`{"store": %q, "cart": %q, "customer": %q, "version": %d, "language": "en"}`,
		s.Merchant(), cart.ID, cart.Shopper.ID, shown.Version))
	s.Agree(cart) // a replay changes nothing
	s.Abandon(cart)
	w.Settle()
	assert.Equal(t, "grants for a channel that was not named", len(ledger(s, cart.Shopper.Email)), 0)
	records := ledger(s, cart.Shopper.Phone)
	if len(records) != 1 || records[0].Channel != "sms" || records[0].Source != "storefront" {
		t.Fatalf("the ledger has %+v", records)
	}
	version := fmt.Sprintf("Wording %d (en)", shown.Version)
	for _, part := range []string{shown.Question, version, "2027-01-04T07:0", string(cart.ID), string(cart.Shopper.ID)} {
		if !strings.Contains(records[0].Evidence, part) {
			t.Errorf("the evidence lacks %q: %s", part, records[0].Evidence)
		}
	}
}

func TestBadInputIsRefusedAndKeepsNothing(t *testing.T) {
	w := worldtest.New(t)
	s := storefront(w, "Ours")
	for body, status := range map[string]int{
		`no JSON`: http.StatusBadRequest,
		`{"store": "` + s.Merchant() + `", "cart": 1, "customer": 2}`:                 http.StatusBadRequest,
		`{"store": "` + s.Merchant() + `", "cart": "1\u0000", "customer": "2"}`:       http.StatusBadRequest,
		`{"store": "` + s.Merchant() + `", "event": "confirmed"}`:                     http.StatusBadRequest,
		`{"store": "` + s.Merchant() + `", "x": "` + strings.Repeat("x", 4000) + `"}`: http.StatusRequestEntityTooLarge,
	} {
		assert.Equal(t, fmt.Sprintf("%.70s", body), post(w, body).Status, status)
	}
	assert.Equal(t, "rows", worldtest.Rows(w, "opt_ins")+worldtest.Rows(w, "prompt_totals"), 0)

	for _, body := range []string{
		`{"question": {"ar": "هل نراسلك؟", "en": "{{store_name}} {{channels}}"}, "channels": ["sms"]}`,
		`{"question": {"ar": "{{store_name}} {{channels}}", "en": "{{store_name}} {{channels}} {{x}}"}, "channels": ["sms"]}`,
		`{"question": {"ar": "{{store_name}} {{channels}}", "en": "{{store_name}} {{channels}}"}, "channels": []}`,
	} {
		assert.Equal(t, body, w.Call(http.MethodPut, s.Path("/storefront"), body).Status, http.StatusUnprocessableEntity)
	}
}

func TestUnmatchedHalvesExpire(t *testing.T) {
	w := worldtest.New(t)
	s := storefront(w, "Ours")
	cart := s.NewCart(s.NewShopper("سارة"))
	s.Agree(cart)
	s.Abandon(fakesalla.Cart{Shopper: s.NewShopper("هند")})
	w.Skip(6 * 24 * time.Hour)
	assert.Equal(t, "rows after six days", worldtest.Rows(w, "opt_ins"), 2)
	w.Skip(25 * time.Hour)
	assert.Equal(t, "rows after a week", worldtest.Rows(w, "opt_ins"), 0)
	s.Abandon(cart)
	w.Settle()
	assert.Equal(t, "the cart", s.View(cart).Reason, "no_consent")
}
