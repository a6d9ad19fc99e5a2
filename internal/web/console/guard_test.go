package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestOwnerSetsTheGuardsLimitSeesWhyItPausedAndResumes(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t, func(c *app.Config) {
		c.GuardWindow, c.GuardMessages, c.GuardEvents, c.GuardOptOutPercent, c.GuardComplaintPercent = 24*time.Hour, 10, 2, 4, 0.3
	})
	s := w.LiveStore("دار الورد", "")
	b := signIn(t, w, s.Key("owner"))
	b.Go(w.URL() + s.Page("/settings/guard"))
	for typed, problem := range map[string]string{"5": "at most 4", "NaN": "at most 4", "few": "a number such as"} {
		b.Fill("opt_out_percent", typed)
		b.Click("#save")
		b.Sees(".problem", problem)
	}
	b.Fill("opt_out_percent", "٢٫٥٪")
	b.Click("#save")
	b.Sees("main", "In force: 2.5%")
	inBothLanguages(b, "guard-limits")

	var shoppers []fakesalla.Shopper
	for range 10 {
		shoppers = append(shoppers, s.Abandon(fakesalla.Cart{Shopper: s.Consenting("سارة")}).Shopper)
	}
	w.Skip(time.Hour)
	s.Revoke(shoppers[:2]...)
	w.Await("the guard", func() bool {
		w.Clock.Skip(15 * time.Second)
		return len(s.Alerts()) > 0
	})
	const figures = "Opt-outs: 2, or 20%. With 95% confidence the rate is at least 3.68%, and the limit was 2.5%."
	viewer := w.SignIn(s.Key("viewer"), "en")
	for _, path := range []string{"/channels/sms", "/channels", ""} {
		page := viewer.Get(s.Page(path))
		expectPage(t, page, http.StatusOK, "Paused for too many opt-outs", figures)
		assert.Equal(t, "a viewer's button", strings.Contains(page.Body, "/resume"), false)
	}
	expectPage(t, viewer.Get(s.Page("/settings/changes")), http.StatusOK, "Limit for opt-outs (%) 2.5", "Paused for too many opt-outs")

	b.Go(w.URL() + s.Page("/channels"))
	inBothLanguages(b, "guard-channels")
	b.Go(w.URL() + s.Page(""))
	inBothLanguages(b, "guard-home")
	b.Click("button.resume")
	b.Sees("main", "it counts only new messages")
	assert.Equal(t, "alerts", len(s.Alerts()), 0)
	expectPage(t, w.SignIn(s.Key("operator"), "en").Post(s.Page("/channels/sms/resume"), url.Values{}),
		http.StatusConflict, "nothing to resume")
}
