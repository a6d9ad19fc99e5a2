package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

func transitions(history []world.ChangeView) (all []string) {
	for _, change := range history {
		all = append(all, change.From+">"+change.To)
	}
	return all
}

func TestCartRecord(t *testing.T) {
	w, s := liveStore(t)
	sara := s.Consenting("Sara")
	s.SMS.Script(shop.Address(sara.Phone), fakeproviders.Behaviour{Reply: fakeproviders.BadRecipient})
	cart := s.Abandon(fakesalla.Cart{Shopper: sara, Total: "103.50"})
	w.Pass(2 * time.Hour)
	order := s.PutOrder(fakesalla.Order{Shopper: sara, Cart: cart.ID})
	w.Deliver(s.OrderCreated(order))
	w.Settle()

	view := s.View(cart)
	assert.Equal(t, "the cart's own history", transitions(view.History), []string{
		">observed", "observed>verified_abandoned", "verified_abandoned>eligible", "eligible>scheduled",
		"scheduled>eligible", "eligible>scheduled", "scheduled>dispatched", "dispatched>converted",
	})
	if len(view.Messages) != 2 {
		t.Fatalf("messages: %+v", view.Messages)
	}
	assert.Equal(t, "the SMS's history", transitions(view.Messages[0].History), []string{">pending", "pending>sending", "sending>failed"})
	assert.Equal(t, "the email's history", transitions(view.Messages[1].History), []string{">pending", "pending>sending", "sending>sent"})
	permit := view.Messages[1].History[1]
	if permit.Trigger != "gate" || permit.Read != 3 || permit.PolicyVersion != 2 || permit.Facts == nil {
		t.Errorf("the permit is not explained: %+v", permit)
	}

	type message struct {
		Attempt, Step   int
		Channel, Status string
	}
	type read struct {
		Number          int
		Trigger, Result string
	}
	type record struct {
		ID, State, Arm, Order string
		Total                 shop.Money
		CheckoutURL           string `json:"checkout_url"`
		Messages              []message
		Reads                 []read
	}
	reply := w.Must(http.MethodGet, s.Path("/carts/"+string(cart.ID)), "")
	assert.Equal(t, "the record", world.Decode[record](w, reply), record{
		ID: string(cart.ID), State: "converted", Arm: "reminded", Order: string(order.ID),
		Total: shop.Money{Amount: "103.50", Currency: "SAR"}, CheckoutURL: cart.CheckoutURL,
		Messages: []message{{1, 1, "sms", "failed"}, {2, 1, "email", "sent"}},
		Reads:    []read{{1, "verification", "active"}, {2, "gate", "active"}, {3, "gate", "active"}},
	})
	if reference := s.Received(sara)[0].Reference; !strings.Contains(reply.Body, `"reference":"`+reference+`"`) {
		t.Errorf("the record lacks the reference %s", reference)
	}
	for _, personal := range []string{sara.Name, sara.Phone[1:], sara.Email} {
		if strings.Contains(reply.Body, personal) {
			t.Errorf("the record holds %q", personal)
		}
	}
}

func TestEmptyListsAreNotNull(t *testing.T) {
	w, s := liveStore(t)
	cart := s.PutCart(fakesalla.Cart{})
	w.Deliver(s.CartPurchased(cart))
	w.Settle()
	record := get[map[string]json.RawMessage](w, s.Path("/carts/"+string(cart.ID)))
	assert.Equal(t, "messages and reads", string(record["messages"])+string(record["reads"]), "[][]")
}

func TestCartsArePagedAndFiltered(t *testing.T) {
	w, s := liveStore(t)
	var ids []withID
	for _, shopper := range []fakesalla.Shopper{
		s.Consenting("A"), s.NewShopper("B"), s.Consenting("C"), s.Consenting("D"), s.Consenting("E"),
	} {
		ids = slices.Insert(ids, 0, withID{string(s.Abandon(fakesalla.Cart{Shopper: shopper}).ID)})
		w.Settle()
	}
	carts := func(p struct{ Carts []withID }) []withID { return p.Carts }
	assert.Equal(t, "pages", pages(w, s.Path("/carts"), 2, carts), [][]withID{ids[:2], ids[2:4], ids[4:]})
	assert.Equal(t, "suppressed", get[struct{ Carts []withID }](w, s.Path("/carts?state=suppressed")).Carts, ids[3:4])
	if body := w.Must(http.MethodGet, s.Path("/carts"), "").Body; strings.Contains(body, "checkout") {
		t.Errorf("the list shows checkout URLs: %s", body)
	}

	execute(t, w, `UPDATE carts SET heard_at = (SELECT min(heard_at) FROM carts)`)
	assert.Equal(t, "pages of carts heard of at once", pages(w, s.Path("/carts"), 3, carts), [][]withID{ids[:3], ids[3:]})
}

func TestAnotherStoresCartIsNotFound(t *testing.T) {
	w, s := liveStore(t)
	other := w.LiveStore("Another", "")
	cart := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")})
	w.Settle()
	path := other.Path("/carts/" + string(cart.ID))
	expectProblem(t, w, "its record", w.Call(http.MethodGet, path, ""), http.StatusNotFound)
	expectProblem(t, w, "a decision", w.Call(http.MethodPost, path+"/decisions", `{"action": "stop"}`), http.StatusNotFound)
	assert.Equal(t, "the other store's list", get[struct{ Carts []withID }](w, other.Path("/carts")).Carts, []withID{})
	assert.Equal(t, "state", s.View(cart).State, "scheduled")
}

func TestDecisions(t *testing.T) {
	w, s := liveStore(t)
	cart := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")})
	w.Settle()
	decide := func(action string) world.Reply {
		return w.Call(http.MethodPost, s.Path("/carts/"+string(cart.ID)+"/decisions"), fmt.Sprintf(`{"action": %q, "note": "اتصلت <b>"}`, action))
	}
	for _, action := range []string{"resume", "mark_sent", "send_again"} {
		expectProblem(t, w, action+" while scheduled", decide(action), http.StatusConflict)
	}

	reply := decide("stop")
	if reply.Status != http.StatusOK {
		t.Fatalf("stop: %d %s", reply.Status, reply.Body)
	}
	stopped := world.Decode[world.CartView](w, reply)
	last := stopped.History[len(stopped.History)-1]
	assert.Equal(t, "the stopped cart", []string{stopped.State, stopped.Reason, last.Actor, last.Trigger, last.Note},
		[]string{"suppressed", "stopped_by_operator", "admin", "stop", "اتصلت <b>"})

	assert.Equal(t, "resume", decide("resume").Status, http.StatusOK)
	w.Settle()
	assert.Equal(t, "state", s.View(cart).State, "scheduled")
}
