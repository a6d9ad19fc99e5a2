package api_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestAttestationWakesCartsThatLackedConsent(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("Dar Alward", worldtest.Policy(`"consent": "attested"`, "1h"))
	path, sara := s.Path("/consents/attestation"), s.NewShopper("Sara")
	cart := s.Abandon(fakesalla.Cart{Shopper: sara})
	w.Pass(2 * time.Hour)
	assert.Equal(t, "before", s.View(cart).Reason, "no_consent")
	expectProblem(t, w, "no statement yet", w.Call(http.MethodGet, path, ""), http.StatusNotFound)
	expectProblem(t, w, "an empty statement", w.Call(http.MethodPut, path, `{"statement": " "}`), 422, "statement")

	put := w.Must(http.MethodPut, path, `{"statement": "مربع غير محدد عند الدفع"}`)
	assert.Equal(t, "the statement", w.Must(http.MethodGet, path, "").Body, put.Body)
	type statement struct{ Statement, Actor string }
	assert.Equal(t, "its fields", world.Decode[statement](w, put), statement{"مربع غير محدد عند الدفع", "admin"})
	w.Pass(time.Minute)
	assert.Equal(t, "reminders", len(s.Received(sara)), 1)

	noura := s.NewShopper("Noura")
	cart = s.Abandon(fakesalla.Cart{Shopper: noura})
	w.Settle()
	assert.Equal(t, "withdrawal", w.Call(http.MethodDelete, path, "").Status, http.StatusNoContent)
	w.Pass(2 * time.Hour)
	assert.Equal(t, "after", s.View(cart).Reason, "no_consent")
	assert.Equal(t, "reminders after the withdrawal", len(s.Received(noura)), 0)
}

const grantThenOptOut = `{"records": [
	{"address": "0551234567", "channel": "whatsapp", "status": "revoked", "source": "call", "evidence": "She rang",
		"at": "2026-02-01T00:00:00Z"},
	{"address": "0551234567", "channel": "sms", "status": "granted", "source": "till", "evidence": "وقّعت", "at": "2026-01-01T00:00:00Z"}]}`

func TestLookupGivesAnAddressesWholeLedger(t *testing.T) {
	w, s := liveStore(t)
	w.Must(http.MethodPost, s.Path("/consents"), grantThenOptOut)
	type record struct {
		Channel, Status, At, Source, Evidence, Actor string
		InForce                                      bool `json:"in_force"`
	}
	type history struct {
		Address  string
		Granted  []string
		OptedOut bool `json:"opted_out"`
		Records  []record
	}
	lookUp := func(s *world.Store) history {
		return world.Decode[history](w, w.Must(http.MethodPost, s.Path("/consents/lookup"), `{"address": "٠٥٥ ١٢٣ ٤٥٦٧"}`))
	}
	assert.Equal(t, "the ledger", lookUp(s), history{"+966551234567", []string{}, true, []record{
		{"sms", "granted", "2026-01-01T00:00:00Z", "till", "وقّعت", "admin", false},
		{"whatsapp", "revoked", "2026-02-01T00:00:00Z", "call", "She rang", "admin", true},
	}})
	other := w.LiveStore("Other", worldtest.Policy("", "1h"))
	assert.Equal(t, "another store's", lookUp(other), history{"+966551234567", []string{}, false, []record{}})
	expectProblem(t, w, "no address", w.Call(http.MethodPost, s.Path("/consents/lookup"), `{"address": "sara@"}`), 422, "address")
}

func TestExportIsADownload(t *testing.T) {
	w, s := liveStore(t)
	w.Must(http.MethodPost, s.Path("/consents"), grantThenOptOut)
	reply := w.Must(http.MethodGet, s.Path("/consents/export?separator=semicolon"), "")
	assert.Equal(t, "type", reply.Header.Get("Content-Type"), "text/csv; charset=utf-8")
	assert.Equal(t, "name", reply.Header.Get("Content-Disposition"), "attachment; filename="+string(s.StoreID())+"-consents.csv")
	assert.Equal(t, "records", strings.Count(reply.Body, "\r\n'+966551234567;"), 2)

	execute(t, w, `UPDATE consents SET sealed_evidence = 'spoilt'`)
	expectProblem(t, w, "a ledger that cannot be read", w.Call(http.MethodGet, s.Path("/consents/export"), ""), http.StatusInternalServerError)
}
