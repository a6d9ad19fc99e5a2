package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
)

type deadLetter struct {
	ID, Store, Kind, Error string
	Blocking               bool
}

type deadLetterPage struct {
	DeadLetters []deadLetter `json:"dead_letters"`
}

func deadLetters(t *testing.T, w *world.World, prefix string, count int) []deadLetter {
	t.Helper()
	w.Settle()
	letters := get[deadLetterPage](w, prefix+"/dead-letters").DeadLetters
	if len(letters) != count {
		t.Fatalf("%s/dead-letters: got %+v, want %d", prefix, letters, count)
	}
	return letters
}

func TestDeadLettersAreListedAndDiscarded(t *testing.T) {
	w, s := liveStore(t)
	other := w.LiveStore("Another", "")
	w.Deliver(
		s.Event("abandoned.cart", json.RawMessage(`{}`)),
		other.Event("order.created", json.RawMessage(`{}`)),
		fakesalla.Sign(w.Config.SallaWebhookSecret[0], []byte("not JSON")),
	)
	all := deadLetters(t, w, "", 3)
	assert.Equal(t, "stores and kinds", []string{all[0].Store, all[0].Kind, all[1].Store, all[1].Kind, all[2].Store},
		[]string{string(s.StoreID()), "abandoned.cart", string(other.StoreID()), "order.created", ""})
	if all[0].Error == "" {
		t.Error("a dead letter does not say what is wrong")
	}
	assert.Equal(t, "pages", pages(w, "/dead-letters", 2, func(p deadLetterPage) []deadLetter { return p.DeadLetters }),
		[][]deadLetter{all[:2], all[2:]})
	assert.Equal(t, "one store's", deadLetters(t, w, s.Path(""), 1), all[:1])

	for _, id := range []string{all[1].ID, all[2].ID, "x", "99999999999999999999"} {
		path := s.Path("/dead-letters/" + id)
		expectProblem(t, w, "replay "+path, w.Call(http.MethodPost, path+"/replay", ""), http.StatusNotFound)
		expectProblem(t, w, "discard "+path, w.Call(http.MethodDelete, path, ""), http.StatusNotFound)
	}

	assert.Equal(t, "replay", w.Call(http.MethodPost, "/dead-letters/"+all[2].ID+"/replay", "").Status, http.StatusAccepted)
	assert.Equal(t, "still unreadable", deadLetters(t, w, "", 3), all)

	for _, path := range []string{s.Path("/dead-letters/" + all[0].ID), "/dead-letters/" + all[2].ID} {
		assert.Equal(t, "discard "+path, w.Call(http.MethodDelete, path, "").Status, http.StatusNoContent)
		expectProblem(t, w, "discard again "+path, w.Call(http.MethodDelete, path, ""), http.StatusNotFound)
	}
	assert.Equal(t, "those left", deadLetters(t, w, "", 1), all[1:2])
}

func TestReplayAppliesADeadLetter(t *testing.T) {
	w, s := liveStore(t)
	cart := s.PutCart(fakesalla.Cart{})
	execute(t, w, `ALTER TABLE carts ADD CONSTRAINT fault CHECK (false)`)
	w.Deliver(s.CartPurchased(cart))
	w.Pass(12 * time.Hour)
	letter := deadLetters(t, w, s.Path(""), 1)[0]
	assert.Equal(t, "blocking", letter.Blocking, true)
	assert.Equal(t, "alerts", s.Alerts(), []string{"dead_letter_blocking"})

	execute(t, w, `ALTER TABLE carts DROP CONSTRAINT fault`)
	assert.Equal(t, "replay", w.Call(http.MethodPost, s.Path("/dead-letters/"+letter.ID+"/replay"), "").Status, http.StatusAccepted)
	deadLetters(t, w, s.Path(""), 0)
	assert.Equal(t, "state", s.View(cart).State, "converted")
	assert.Equal(t, "alerts after it", len(s.Alerts()), 0)
}

func TestABlockingDeadLetterShowsWhomItHoldsBackAndWhatArrived(t *testing.T) {
	w, s := liveStore(t)
	sara := s.Consenting("Sara")
	hers := s.Abandon(fakesalla.Cart{Shopper: sara})
	s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Hind")})
	w.Deliver(s.Event("abandoned.cart", json.RawMessage(`{"access_token": "very-secret"}`)))
	w.Settle()
	assert.Equal(t, "alerts for a letter that blocks nobody", len(s.Alerts()), 0)

	const unreadable = `{"status": {"slug": "completed"}, "customer": {"first_name": "Sara", "email": %q}}`
	w.Deliver(s.Event("order.created", fmt.Appendf(nil, unreadable, sara.Email)))
	id := deadLetters(t, w, s.Path(""), 2)[1].ID
	assert.Equal(t, "alerts", s.Alerts(), []string{"dead_letter_blocking"})
	for role, seesHer := range map[string]bool{"operator": true, "viewer": false} {
		key := s.Key(role)
		listed := w.Fetch(http.MethodGet, w.URL()+"/api/v1"+s.Path("/dead-letters"), key, "").Body
		page := w.SignIn(key, "en").Get(s.Page("/health/dead-letters")).Body
		for _, shown := range []string{listed, page} {
			holds := func(text string) bool { return strings.Contains(shown, text) }
			assert.Equal(t, "what a "+role+" is shown",
				[]bool{holds(string(hers.ID)), holds("completed"), holds("very-secret"), holds("Sara"), holds(sara.Email)},
				[]bool{true, true, false, seesHer, seesHer})
		}
		assert.Equal(t, "the held carts", strings.Contains(listed, `"held_carts":["`+string(hers.ID)+`"]`), true)
	}

	w.Pass(3 * time.Hour)
	assert.Equal(t, "her reminders meanwhile", len(s.Received(sara)), 0)
	w.Must(http.MethodDelete, s.Path("/dead-letters/"+id), "")
	w.Settle()
	assert.Equal(t, "alerts and her reminders once it is discarded", []int{len(s.Alerts()), len(s.Received(sara))}, []int{0, 1})
}
