package overview_test

import (
	"html"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func refuseForQuota(stores ...*world.Store) {
	for _, s := range stores {
		s.OnCall(func(fakesalla.Call) *fakesalla.Fault {
			return &fakesalla.Fault{Status: http.StatusTooManyRequests, RetryAfter: 10 * time.Minute}
		})
	}
}

var lateFigures = regexp.MustCompile(`up to (\d+) minutes? late.* late for (\d+) minutes?, since`)

// quotaAlert returns how many minutes late a store's open alert says that it is, and for how many. Both are zero if it has none.
func quotaAlert(s *world.Store) (by, during int) {
	type alert struct {
		Kind, Detail string
		ResolvedAt   time.Time `json:"resolved_at"`
	}
	for _, a := range worldtest.Get[struct{ Alerts []alert }](s, "/alerts").Alerts {
		if figures := lateFigures.FindStringSubmatch(a.Detail); a.Kind == "quota_spent" && a.ResolvedAt.IsZero() {
			return assert.Must(strconv.Atoi(figures[1])), assert.Must(strconv.Atoi(figures[2]))
		}
	}
	return 0, 0
}

// awaitLateness waits for the look that follows a jump of the clock. That look may be up to five minutes old.
func awaitLateness(s *world.Store, by, during int) {
	s.World.Await("the alert's figures", func() bool {
		gotBy, gotDuring := quotaAlert(s)
		return by-6 <= gotBy && gotBy <= by+1 && during-6 <= gotDuring && gotDuring <= during+1
	})
}

func TestRemindersThatAreLateForQuotaRaiseAnAlertThatSaysHowLateAndForHowLong(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	stores := w.LiveStores("Store", 4, worldtest.Policy("", "1h"))
	gated, unread, spare, paused := stores[0], stores[1], stores[2], stores[3]
	refuseForQuota(unread, spare, paused)
	first := gated.Abandon(fakesalla.Cart{Shopper: gated.Consenting("Sara")})
	unread.Abandon(fakesalla.Cart{Shopper: unread.Consenting("Sara")})
	spare.Abandon(fakesalla.Cart{Shopper: spare.NewShopper("Sara")})
	paused.Abandon(fakesalla.Cart{Shopper: paused.Consenting("Sara")})
	paused.Patch(`{"paused": true}`)
	w.Pass(20 * time.Minute)
	gated.Abandon(fakesalla.Cart{Shopper: gated.Consenting("Hind")})
	w.Pass(39 * time.Minute)
	refuseForQuota(gated)

	w.Pass(15 * time.Minute)
	assert.Equal(t, "the alerts after 14 minutes", slices.Concat(gated.Alerts(), unread.Alerts()), []string(nil))
	w.Pass(16 * time.Minute)
	awaitLateness(gated, 30, 30)
	awaitLateness(unread, 30, 30)
	for language, phrase := range map[string]string{"en": "minutes late because of the store's quota", "ar": "دقيقة بسبب حصة المتجر"} {
		home := w.SignIn(gated.Key("owner"), language).Get(gated.Page("")).Body
		if !strings.Contains(html.UnescapeString(home), phrase) {
			t.Errorf("Home lacks %q", phrase)
		}
	}

	w.Deliver(gated.CartPurchased(first))
	w.Pass(2 * time.Minute)
	w.Skip(5 * time.Minute)
	awaitLateness(gated, 17, 37) // the other cart fell due 20 minutes later
	assert.Equal(t, "the alerts of the stores with no late reminder", slices.Concat(spare.Alerts(), paused.Alerts()), []string(nil))

	for _, s := range stores[:2] {
		s.OnCall(func(fakesalla.Call) *fakesalla.Fault { return nil })
	}
	w.Pass(20 * time.Minute)
	w.Skip(5 * time.Minute)
	for _, s := range stores[:2] {
		awaitLateness(s, 0, 0)
		assert.Equal(t, "the reminders", s.SMS.Count(), 1)
	}
}

func TestAnUnreadCartIsNotLateDuringTheDefaultQuietHours(t *testing.T) {
	t.Parallel()
	sixInRiyadh := time.Date(2027, time.January, 4, 3, 0, 0, 0, time.UTC)
	w := worldtest.NewAt(t, sixInRiyadh)
	s := w.LiveStore("Store", "")
	refuseForQuota(s)
	s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")})
	w.Pass(3*time.Hour + 30*time.Minute)
	awaitLateness(s, 30, 30) // counted from nine, when quiet hours end
}
