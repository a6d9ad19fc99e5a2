package api_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

func TestTwoEditorsCannotOverwriteEachOther(t *testing.T) {
	w, s := liveStore(t)
	for _, c := range []struct {
		what, method, path, body string
		status                   int
	}{
		{"a first save", http.MethodPut, "/draft", `{"revision": 0, "based_on": 2, "document": {"min_gap": "1h"}}`, 200},
		{"another first save", http.MethodPut, "/draft", `{"revision": 0, "based_on": 2, "document": {"min_gap": "2h"}}`, 409},
		{"a bad document", http.MethodPut, "/draft", `{"revision": 1, "based_on": 2, "document": {"min_gap": "x"}}`, 422},
		{"publishing an unseen revision", http.MethodPost, "/draft/publish?revision=9", "", 409},
		{"discarding one", http.MethodDelete, "/draft?revision=9", "", 409},
		{"a version meanwhile", http.MethodPost, "?replaces=2", `{}`, 201},
		{"publishing over it unawares", http.MethodPost, "/draft/publish?revision=1&replaces=2", "", 409},
		{"restoring over it unawares", http.MethodPost, "/1/restore?replaces=2", "", 409},
		{"publishing over it knowingly", http.MethodPost, "/draft/publish?revision=1&replaces=3&note=Sooner", "", 201},
		{"saving the published draft", http.MethodPut, "/draft", `{"revision": 1, "based_on": 2, "document": {}}`, 409},
	} {
		assert.Equal(t, c.what, w.Call(c.method, s.Path("/policies"+c.path), c.body).Status, c.status)
	}
	type version struct {
		Version int
		Note    string
	}
	assert.Equal(t, "the version in force", get[version](w, s.Path("/policies/current")), version{4, "Sooner"})
	assert.Equal(t, "a comparison", strings.TrimSpace(w.Must(http.MethodPost, s.Path("/policies/comparisons"), `{"policy": {}}`).Body),
		`{"differences":[{"location":"min_gap","before":"1h","after":"16h"}],"backfill":0,"warnings":[]}`)
}

func TestOverviewAgreesWithTheCarts(t *testing.T) {
	w, s := liveStore(t)
	bought := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara"), Total: "100.25"})
	unaided := s.Abandon(fakesalla.Cart{Shopper: s.NewShopper("Hind")})
	failing := s.NewShopper("Noura")
	failing.Email = ""
	s.Grant(failing)
	s.Abandon(fakesalla.Cart{Shopper: failing})
	w.Pass(time.Hour + time.Second)
	s.SMS.Reveal(shop.Address(failing.Phone), fakeproviders.Failed)
	s.CallBack(shop.SMS, s.SMS.Receipt(s.Received(failing)[0], fakeproviders.Failed))
	w.Pass(time.Hour)
	w.Deliver(s.CartPurchased(bought), s.CartPurchased(unaided))
	w.Settle()

	type state struct {
		State, Reason string
		Carts         int
	}
	type day struct {
		Day                   string
		Left, Sent, Recovered int
	}
	got := get[struct {
		States    []state
		Days      []day
		Recovered []shop.Money
	}](w, s.Path("/overview"))
	assert.Equal(t, "states", got.States, []state{{"converted", "purchased", 2}, {"suppressed", "undeliverable", 1}})
	assert.Equal(t, "the last days", got.Days[28:], []day{{Day: "2027-01-03"}, {"2027-01-04", 3, 1, 1}})
	assert.Equal(t, "recovered", got.Recovered, []shop.Money{{Amount: "100.25", Currency: "SAR"}})
}
