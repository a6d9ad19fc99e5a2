package workflow

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

// waitsAfter lets time pass, advances the scene's cart as a unit would, and describes its waits.
func (s *scene) waitsAfter(t *testing.T, d time.Duration) []string {
	t.Helper()
	s.now = s.now.Add(d)
	s.advance(s.c)
	s.noteWaits(s.c)
	s.c.stored = s.c.cartRow
	var waits []Wait
	assert.NoError(t, json.Unmarshal([]byte(s.c.waits), &waits))
	return sliceutil.Map(waits, func(w Wait) string { return fmt.Sprint(w.For, " ", w.From.In(riyadh).Format("Mon 15:04")) })
}

func TestWaitsKeepThePastAndFollowThePlan(t *testing.T) {
	s := newScene()
	assert.Equal(t, "an hour after it was due", s.waitsAfter(t, 0), []string{"late_news Mon 11:00", "turn Mon 12:00"})
	stored := s.c.waits
	s.waitsAfter(t, time.Hour)
	assert.Equal(t, "with nothing changed, what is stored", s.c.waits, stored)
	assert.Equal(t, "at night", s.waitsAfter(t, 8*time.Hour),
		[]string{"late_news Mon 11:00", "turn Mon 12:00", "quiet_hours Mon 21:00", "turn Tue 09:00"})
	s.policy.Document.QuietHours = nil
	assert.Equal(t, "once the quiet hours are gone", s.waitsAfter(t, time.Hour),
		[]string{"late_news Mon 11:00", "turn Mon 12:00", "quiet_hours Mon 21:00", "turn Mon 22:00"})
}

func TestACartsWaitsAreBoundedAndKeepTheLongest(t *testing.T) {
	r := waitRecorder{at: noon}
	r.until(shop.WaitRead, noon.Add(time.Minute))
	r.until(shop.WaitReview, noon.Add(time.Hour))
	for range maxWaits {
		r.until(shop.WaitRead, r.at.Add(time.Minute))
		r.until(shop.WaitProvider, r.at.Add(2*time.Minute))
	}
	r.indefinitely(Wait{For: shop.WaitTurn, Channel: shop.SMS})
	kept := r.list.trimmed(r.at)
	assert.Equal(t, "waits", len(kept), maxWaits)
	assert.Equal(t, "its ends", []shop.WaitCause{kept[0].For, kept[maxWaits-1].For}, []shop.WaitCause{shop.WaitReview, shop.WaitTurn})
}
