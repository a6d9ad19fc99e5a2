package console_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestTheJourneyAndTheLimitsFollowTheSteps(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("Dar Alward", "")
	b := editing(t, s, s.Key("marketer"))
	step := func(number int) string { return fmt.Sprintf(".journey li:nth-child(%d)", number+1) }
	b.Sees(".journey", "Cart left on Thu 7 Jan, 21:00")
	b.Sees(step(1), "Held by quiet hours until Fri 8 Jan, 09:00")

	b.Click("#open-1")
	b.Set("steps[1].after:unit", "hours")
	b.Fill("steps[1].after", "4")
	b.Sees("#moved", "Least gap between two messages: from 16 hours to 3 hours")
	b.Sees(step(2), "Fri 8 Jan, 12:00")
	b.Click("#add-step")
	b.Sees("#moved", "Most messages to a shopper: from 3 to 4")
	b.Click(".settings summary")
	b.Set("steps[3].when.customers", "returning")
	b.Sees(step(4), "This step is for other carts or shoppers")
	b.Set("journey.customer", "returning")
	b.Set("journey.time", "10:00")
	b.Sees(step(4), "Mon 11 Jan, 10:00")

	// A limit that is typed stays, even at its old value, and what it costs is said at the step.
	b.Click("#open-limits")
	assert.Equal(t, "the gap's field", b.Value("min_gap"), "3")
	b.Fill("frequency_cap.messages", "3")
	b.Fill("max_cart_age", "6")
	b.Sees(step(4), "Held by the limit on messages to a shopper until the cart has expired")
	b.Sees(".settings", "This step is never sent")
	b.Sees("#open-3", "1 warning")
	b.Click("#add-variant")
	b.Fill("variants[0].percent", "30")
	b.Sees("#control", "70% of people")
	b.Click("#add-variant")
	assert.Equal(t, "the shares", b.Value("variants[0].percent")+" "+b.Value("variants[1].percent"), "30 35")
	b.Click(`[value="remove variants[1]"]`)
	b.Click("#open-0-of-1")
	b.Fill("variants[0].steps[0].after", "2")
	b.Sees(step(1), "Thu 7 Jan, 12:00")
	lookAt(b, "job-editor-journey.en")

	b.Click(`.look [name="lang"]`)
	b.Sees(step(4), "حد رسائل العميل")
	lookAt(b, "job-editor-journey.ar")
	b.Click("#save")
	saved := get[version](s, "/policies/draft").Document
	assert.Equal(t, "the limits", fmt.Sprint(saved.MinGap, saved.FrequencyCap.Messages, saved.MaxCartAge), "2h 3 144h")
	assert.Equal(t, "the quiet hours", len(saved.QuietHours), len(get[version](s, "/policies/current").Document.QuietHours))

	w.Must(http.MethodPost, s.Path("/policies/draft/publish?revision=1"), "")
	b.Go(w.URL() + s.Page("/policy/edit"))
	b.Fill("steps[0].after", "2")
	b.Sees("#ends-test", "يُنهي اختبار")
	b.Click("#save")
	b.Sees("#publish", "وأنهِ الاختبار")
	lookAt(b, "job-draft-ends-test.ar")
}
