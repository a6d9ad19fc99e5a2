package outgoing_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/testkit/assert"
)

func TestThreeExhaustedDeliveriesInAWeekSwitchItOff(t *testing.T) {
	w, s := liveStore(t)
	e := s.OpenEndpoint(grants)
	e.AnswerStatus(http.StatusServiceUnavailable)
	exhaust := func(count int) {
		cause(s, count)
		for range 7 {
			w.Skip(7 * time.Hour)
		}
	}
	exhaust(1)
	w.Skip(6 * day)
	exhaust(2)
	assert.Equal(t, "with the first more than a week before the third", stateOf(e).Enabled, true)
	exhaust(1)
	assert.Equal(t, "the reason", stateOf(e).Reason, "exhausted_deliveries")
	assert.Equal(t, "alerts", s.Alerts(), []string{"endpoint_off"})

	patch(e, `{"enabled": true}`)
	exhaust(1)
	assert.Equal(t, "switching on forgets the earlier ones", stateOf(e).Enabled, true)
}

func TestARunOfFailuresSwitchesItOffAndASuccessResetsTheRun(t *testing.T) {
	for settings, limit := range map[string]int{"": 40, `, "failure_limit": 10`: 10} {
		t.Run(settings, func(t *testing.T) {
			_, s := liveStore(t)
			e := s.OpenEndpoint(grants + settings)
			e.AnswerStatus(http.StatusInternalServerError)
			cause(s, limit-1)
			assert.Equal(t, "failures", stateOf(e).Failures, limit-1)
			e.AnswerStatus(http.StatusOK)
			ping(e)
			assert.Equal(t, "after a good ping", stateOf(e).Failures, 0)

			e.AnswerStatus(http.StatusInternalServerError)
			cause(s, limit-1)
			assert.Equal(t, "one short of the limit", stateOf(e).Enabled, true)
			ping(e)
			assert.Equal(t, "a failed ping counts", stateOf(e).Reason, "failed_attempts")
			assert.Equal(t, "alerts", s.Alerts(), []string{"endpoint_off"})
		})
	}
}

func TestGoneSwitchesItOffAndItsEventsAreKeptForAReplay(t *testing.T) {
	w, s := liveStore(t)
	mail := w.UseMailServer()
	s.Patch(`{"language": "en"}`)
	e, watcher := s.OpenEndpoint(grants), s.OpenEndpoint(`"events": ["alert.raised", "alert.resolved"]`)
	e.AnswerStatus(http.StatusGone)
	cause(s, 1)
	assert.Equal(t, "the reason", stateOf(e).Reason, "gone")
	cause(s, 2)
	w.Pass(3 * day)
	assert.Equal(t, "while it is off", statuses(s), map[string]int{"pending": 1, "held": 2, "success": 1})
	assert.Equal(t, "requests", len(e.Received()), 1)
	letters := mail.Received(s.OwnAddress())
	if len(letters) != 1 || !strings.Contains(letters[0].Subject, "A webhook endpoint was switched off") {
		t.Errorf("the store was emailed %+v", letters)
	}
	for _, path := range []string{
		e.Path("/ping"), e.Path("/replay"), s.Path("/webhook-deliveries/" + logOf(s, "status=held")[0].ID + "/resend"),
	} {
		assert.Equal(t, path, w.Call(http.MethodPost, path, "").Status, http.StatusConflict)
	}

	e.AnswerStatus(http.StatusOK)
	on := patch(e, `{"enabled": true}`)
	assert.Equal(t, "switched on", endpoint{Enabled: on.Enabled, Reason: on.Reason, Failures: on.Failures}, endpoint{Enabled: true})
	w.Settle()
	assert.Equal(t, "the waiting one goes by itself", len(e.Received()), 2)
	assert.Equal(t, "replayed", replay(e), 2)
	assert.Equal(t, "in the end", statuses(s), map[string]int{"success": 5})
	assert.Equal(t, "the alert's events", sliceutil.Map(eventsAt(t, watcher), func(e event) string { return e.Type + " " + e.Data.Kind }),
		[]string{"alert.raised endpoint_off", "alert.resolved endpoint_off"})

	assert.Equal(t, "switched off by hand", patch(e, `{"enabled": false}`).Reason, "switched_off")
	assert.Equal(t, "alerts", s.Alerts(), []string{})
}
