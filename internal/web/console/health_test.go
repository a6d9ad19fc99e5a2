package console_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
)

func TestAFailedSweepSaysSoInTheVisitorsLanguage(t *testing.T) {
	w, s := liveStore(t)
	s.OnCall(func(fakesalla.Call) *fakesalla.Fault { return &fakesalla.Fault{Status: http.StatusInternalServerError} })
	for range 3 {
		w.Skip(time.Minute)
		s.Sweep()
	}
	sweep := get[struct{ Sweeps []struct{ ID, Error string } }](s, "/sweeps").Sweeps[0]
	assert.Equal(t, "the API's error", sweep.Error, "salla: list carts: HTTP status 500")
	english, arabic := w.SignIn(s.Key("viewer"), "en"), w.SignIn(s.Key("viewer"), "ar")
	expectPage(t, english.Get(s.Page("/health/sweeps")), http.StatusOK, "Failed Salla answered with error 500.")
	page := english.Get(s.Page("/health/sweeps/" + sweep.ID))
	expectPage(t, page, http.StatusOK, "This sweep failed")
	assert.Equal(t, "it claims no difference", strings.Contains(page.Body, "no difference"), false)
	for _, path := range []string{"", "/health/alerts", "/health/sweeps"} {
		expectPage(t, arabic.Get(s.Page(path)), http.StatusOK, "ردّت سلة بالخطأ 500.")
	}

	_, err := w.Pool.Exec(t.Context(), `UPDATE alerts SET sentences = NULL`)
	assert.NoError(t, err)
	expectPage(t, arabic.Get(s.Page("/health/alerts")), http.StatusOK, sweep.Error)
}

func TestAReplayShowsWhatCameOfIt(t *testing.T) {
	w, s := liveStore(t)
	w.Deliver(s.Event("abandoned.cart", json.RawMessage(`"unreadable"`)))
	w.Settle()
	id := get[struct {
		Letters []struct{ ID string } `json:"dead_letters"`
	}](s, "/dead-letters").Letters[0].ID
	operator, path := w.SignIn(s.Key("operator"), "en"), s.Page("/health/dead-letters/"+id)
	result := operator.Post(path+"/replay", url.Values{}).Header.Get("Location")
	w.Settle()
	expectPage(t, operator.Get(result), http.StatusOK, "The event failed again", "is missing or unreadable", "Replayed on")

	expectPage(t, operator.Post(path+"/discard", url.Values{}), http.StatusSeeOther)
	expectPage(t, operator.Post(path+"/replay", url.Values{}), http.StatusNotFound, "has left this list already")
}
