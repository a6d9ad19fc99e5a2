package api_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/consent/importfile"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
)

func TestImportWakesAndStopsCarts(t *testing.T) {
	w, s := liveStore(t)
	sara, noura, reem := s.NewShopper("Sara"), s.Consenting("Noura"), s.Consenting("Reem")
	s.Revoke(reem)
	var carts []fakesalla.Cart
	for _, shopper := range []fakesalla.Shopper{sara, noura, reem} {
		carts = append(carts, s.Abandon(fakesalla.Cart{Shopper: shopper}))
	}
	reasons := func() []string {
		w.Settle()
		return []string{s.View(carts[0]).Reason, s.View(carts[1]).State, s.View(carts[2]).Reason}
	}
	type skip struct {
		Row   int
		Cause string
	}
	type report struct {
		Granted, Revoked int
		Skipped          []skip
	}
	file := fmt.Sprintf("\ufeffphone,status\n%s,subscribed\n%s,suppressed\n%s,subscribed\n9.66501E+11,subscribed",
		sara.Phone, noura.Phone, reem.Phone)
	importing := func(dryRun string) {
		reply := w.Must(http.MethodPost, s.Path("/consents/imports?channel=sms&source=till&dry_run="+dryRun), file)
		assert.Equal(t, "the report", world.Decode[report](w, reply), report{1, 1, []skip{{4, "opted_out"}, {5, "damaged"}}})
	}
	importing("true")
	assert.Equal(t, "after a dry run", reasons(), []string{"no_consent", "scheduled", "opted_out"})
	importing("false")
	w.Settle()
	assert.Equal(t, "the imported opt-out", s.View(carts[1]).Reason, "opted_out")
	w.Pass(2 * time.Hour)
	assert.Equal(t, "reminders", []int{len(s.Received(sara)), len(s.Received(noura)), len(s.Received(reem))}, []int{1, 0, 0})
}

func TestRefusedImportNamesItsRemedy(t *testing.T) {
	w, s := liveStore(t)
	for _, c := range [][3]string{
		{"", "phone\n0551234567", "query.channel"},
		{"channel=sms", "", "body"},
		{"channel=sms&progress=true", "phone,mobile\n0551234567,0551234568", "query.column"},
		{"channel=sms", "name,phone,city\nSara,0551234567,Riyadh", "query.all_consented"},
		{"channel=sms&preview=other", "phone,status\n0551234567,yes", "query.preview"},
		{"channel=sms&all_consented=true", "phone,date\n0551234567,01/02/2026", "query.date_order"},
		{"channel=sms&dry_run=maybe", "phone\n0551234567", "query.dry_run"},
		{"channel=sms&dryrun=true", "phone\n0551234567", "query.dryrun"},
		{"channel=sms&source=" + strings.Repeat("x", 201), "phone\n0551234567", "query.source"},
	} {
		expectProblem(t, w, c[0], w.Call(http.MethodPost, s.Path("/consents/imports?"+c[0]), c[1]), 422, c[2])
	}
	assert.Equal(t, "records", countConsents(t, w), 0)
}

func TestImportPastALimit(t *testing.T) {
	w, s := liveStore(t)
	path, long := s.Path("/consents/imports?channel=sms&all_consented=true"), "phone\n"+strings.Repeat("1\n", importfile.MaxRows+1)
	expectProblem(t, w, "too many rows", w.Call(http.MethodPost, path, long), http.StatusRequestEntityTooLarge)

	lines := strings.Split(strings.TrimSpace(w.Must(http.MethodPost, path+"&progress=true", long).Body), "\n")
	assert.Equal(t, "the first line", lines[0], `{"progress":{"stage":"reading","done":10000}}`)
	type refusal struct{ Problem struct{ Status int } }
	assert.Equal(t, "the last line", world.Decode[refusal](w, world.Reply{Body: lines[len(lines)-1]}).Problem.Status,
		http.StatusRequestEntityTooLarge)

	neverSent, _ := io.Pipe()
	defer neverSent.Close()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, w.URL()+"/api/v1"+path, neverSent)
	if err != nil {
		t.Fatal(err)
	}
	request.ContentLength = importfile.MaxBytes + 1
	request.Header = http.Header{"Authorization": {"Bearer " + w.Config.AdminToken}, "Expect": {"100-continue"}}
	response, err := w.Client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	assert.Equal(t, "too many bytes, before any is sent", response.StatusCode, http.StatusRequestEntityTooLarge)
}
