package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
)

func countConsents(t *testing.T, w *world.World) (count int) {
	t.Helper()
	if err := w.Pool.QueryRow(t.Context(), `SELECT count(*) FROM consents`).Scan(&count); err != nil {
		t.Fatal(err)
	}
	return count
}

func TestFullBatchOfLongEvidenceFits(t *testing.T) {
	w, s := liveStore(t)
	evidence := strings.Repeat(`\u0646`, consent.MaxEvidenceRunes) // Arabic, as many encoders write it
	records := make([]string, consent.MaxRecords)
	for i := range records {
		records[i] = fmt.Sprintf(
			`{"address": "s%d@example.com", "channel": "email", "status": "granted", "source": "till", "evidence": "%s"}`, i, evidence)
	}
	reply := w.Must(http.MethodPost, s.Path("/consents"), `{"records": [`+strings.Join(records, ",")+`]}`)
	assert.Equal(t, "reply", world.Decode[map[string]int](w, reply), map[string]int{"recorded": consent.MaxRecords})
	assert.Equal(t, "rows", countConsents(t, w), consent.MaxRecords)
}

func TestRecordKeepsItsOwnTime(t *testing.T) {
	w, s := liveStore(t)
	sara := s.NewShopper("Sara")
	w.Must(http.MethodPost, s.Path("/consents"), fmt.Sprintf(`{"records": [
		{"address": %q, "channel": "sms", "status": "granted", "source": "till", "evidence": "A form",
			"at": "2026-06-01T12:00:00+03:00", "purpose": "marketing"},
		{"address": %[1]q, "channel": "sms", "status": "revoked", "source": "call", "evidence": "", "at": "2026-01-01T00:00:00Z"}]}`, sara.Phone))
	s.Abandon(fakesalla.Cart{Shopper: sara})
	w.Pass(2 * time.Hour)
	assert.Equal(t, "reminders under a grant dated after the revocation", len(s.Received(sara)), 1)
}
