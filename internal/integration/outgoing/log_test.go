package outgoing_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/testkit/assert"
)

func TestLogIsFilteredSearchedPagedAndKeptForThirtyDays(t *testing.T) {
	w, s := liveStore(t)
	good, bad := s.OpenEndpoint(grants), s.OpenEndpoint(grants)
	bad.AnswerStatus(http.StatusNotFound)
	cause(s, 2)
	pinged := ping(good)
	for query, want := range map[string]int{
		"": 5, "endpoint=" + bad.ID: 2, "event=ping": 1, "event=consent.granted": 4, "status=pending": 2,
		"status=success&event=consent.granted": 2,
		"id=" + pinged.ID:                      1, "id=" + pinged.WebhookID: 1, "id=" + eventsAt(t, good)[0].ID: 2, "id=nothing": 0,
	} {
		assert.Equal(t, "deliveries for "+query, len(logOf(s, query)), want)
	}
	first := call[deliveryPage](w, http.MethodGet, s.Path("/webhook-deliveries?limit=3"), "")
	assert.Equal(t, "two pages", append(first.Deliveries, logOf(s, "limit=3&cursor="+first.Next)...), logOf(s, ""))
	assert.Equal(t, "the body sent",
		call[delivery](w, http.MethodGet, s.Path("/webhook-deliveries/"+pinged.ID), "").Body, good.Received()[2].Body)

	bad.AnswerStatus(http.StatusOK)
	w.Skip(29 * day)
	assert.Equal(t, "after 29 days", len(logOf(s, "")), 5)
	w.Skip(day + time.Hour)
	w.Await("old deliveries to go", func() bool { return len(logOf(s, "")) == 2 })
	assert.Equal(t, "the attempts that are left", sliceutil.Map(logOf(s, "")[0].Attempts, func(a attempt) int { return a.Number }), []int{2})
}

func TestResendIsOneMoreAttempt(t *testing.T) {
	w, s := liveStore(t)
	e := s.OpenEndpoint(grants)
	resend := func() delivery {
		return call[delivery](w, http.MethodPost, s.Path("/webhook-deliveries/"+logOf(s, "")[0].ID+"/resend"), "")
	}
	cause(s, 1)
	e.AnswerStatus(http.StatusBadGateway)
	d := resend()
	assert.Equal(t, "a successful delivery, resent in vain", []string{d.Status, d.Attempts[1].Status}, []string{"success", "failed"})
	assert.Equal(t, "the same body", e.Received()[1].Body, e.Received()[0].Body)
	w.Pass(day)
	assert.Equal(t, "requests", len(e.Received()), 2)

	cause(s, 1)
	resend()
	w.Pass(3 * time.Minute)
	assert.Equal(t, "a waiting one keeps its schedule", len(logOf(s, "")[0].Attempts), 3)
	e.AnswerStatus(http.StatusOK)
	assert.Equal(t, "until a resend succeeds", resend().Status, "success")
	w.Pass(day)
	assert.Equal(t, "requests", len(e.Received()), 6)
}

func TestPingsAndResendsAreLimited(t *testing.T) {
	w, s := liveStore(t)
	e := s.OpenEndpoint(grants)
	cause(s, 1)
	for path, most := range map[string]int{e.Path("/ping"): 10, s.Path("/webhook-deliveries/" + logOf(s, "")[0].ID + "/resend"): 30} {
		for range most {
			w.Must(http.MethodPost, path, "")
		}
		if reply := w.Call(http.MethodPost, path, ""); reply.Status != http.StatusTooManyRequests || reply.Header.Get("Retry-After") == "" {
			t.Errorf("%s once more: %+v", path, reply)
		}
		w.Skip(time.Minute)
		w.Must(http.MethodPost, path, "")
	}
	assert.Equal(t, "requests", len(e.Received()), 1+11+31)
}
