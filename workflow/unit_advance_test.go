package workflow

import (
	"testing"
	"time"

	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

func TestAdvance(t *testing.T) {
	// answered schedules the first reminder, and lets its call end in a status.
	answered := func(s *scene, status outbox.Status) {
		s.advance(s.c)
		m := s.c.message(1)
		m.Begin(outbox.Claim{Account: smsAccount}, s.now)
		m.Status, m.AnsweredAt, m.OwnsStep = status, s.now, status != outbox.Failed
	}
	for name, tt := range map[string]struct {
		given func(*scene)
		want  outcome
		wakes time.Duration // after noon; zero if the test does not say
	}{
		"a due cart is scheduled": {
			given: func(*scene) {}, want: outcome{state: Scheduled, status: outbox.Pending},
		},
		"at night it waits for the morning": {
			given: func(s *scene) { s.now, s.c.lastActivity = noon.Add(11*time.Hour), noon.Add(9*time.Hour) },
			want:  outcome{state: Scheduled, status: outbox.Pending, messageReason: policy.QuietHours},
		},
		"a cart that was not read is not scheduled": {
			given: func(s *scene) { s.c.state = Observed }, want: outcome{state: Observed},
		},
		"no consent": {
			given: func(s *scene) { clear(s.consents) }, want: outcome{state: Suppressed, reason: policy.NoConsent},
		},
		"consent that comes later reopens the cart": {
			given: func(s *scene) { s.c.state, s.c.reason = Suppressed, policy.NoConsent }, want: outcome{state: Observed},
		},
		"an operator's stop does not lapse": {
			given: func(s *scene) { s.c.state, s.c.reason = Suppressed, policy.StoppedByOperator },
			want:  outcome{state: Suppressed, reason: policy.StoppedByOperator},
		},
		"too old": {
			given: func(s *scene) { s.now = noon.AddDate(0, 0, 8) }, want: outcome{state: Expired, reason: policy.TooOld},
		},
		"a flood goes to review": {
			given: func(s *scene) { s.c.flooded = true }, want: outcome{state: ReviewRequired, reason: policy.Flood},
		},
		"an order before the cart was left suppresses it": {
			given: func(s *scene) { s.order(-time.Hour) }, want: outcome{state: Suppressed, reason: policy.RecentOrder},
		},
		"an order after it converts it, and cancels its message": {
			given: func(s *scene) { s.advance(s.c); s.order(time.Hour) },
			want:  outcome{Converted, policy.Ordered, outbox.Cancelled, policy.Ordered},
		},
		"an opt-out cancels its message": {
			given: func(s *scene) { s.advance(s.c); s.consents[s.phone] = shop.Consent{OptedOut: true} },
			want:  outcome{Suppressed, policy.OptedOut, outbox.Cancelled, policy.OptedOut},
		},
		"the person's newer cart supersedes it": {
			given: func(s *scene) { s.advance(s.c); s.addCart("2", s.c.snapshot.Cart.Person, noon) },
			want:  outcome{Suppressed, policy.Superseded, outbox.Cancelled, policy.Superseded},
		},
		"a new policy plans its message again": {
			given: func(s *scene) { s.advance(s.c); s.policy.Number++ },
			want:  outcome{state: Scheduled, status: outbox.Cancelled, messageReason: replanned},
		},
		"a message that is with its provider is never cancelled": {
			given: func(s *scene) { answered(s, outbox.Sending); s.order(time.Hour) },
			want:  outcome{state: Converted, reason: policy.Ordered, status: outbox.Sending},
		},
		"after a send it waits for the second step": {
			given: func(s *scene) { answered(s, outbox.Sent) }, want: outcome{state: Dispatched, status: outbox.Sent}, wakes: 22 * time.Hour,
		},
		"a delivery": {
			given: func(s *scene) { answered(s, outbox.Delivered) }, want: outcome{state: Delivered, status: outbox.Delivered},
		},
		"an unknown outcome waits for evidence": {
			given: func(s *scene) { answered(s, outbox.Unknown) }, want: outcome{state: Dispatched, status: outbox.Unknown}, wakes: time.Hour,
		},
		"and goes to review after the grace period": {
			given: func(s *scene) { answered(s, outbox.Unknown); s.now = noon.Add(time.Hour) },
			want:  outcome{state: ReviewRequired, reason: policy.UnknownOutcome, status: outbox.Unknown},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene()
			tt.given(s)
			s.advance(s.c)
			s.check(t, tt.want)
			if tt.wakes != 0 && !s.c.wakeAt.Equal(noon.Add(tt.wakes)) {
				t.Errorf("it wakes at %v, want %v after noon", s.c.wakeAt, tt.wakes)
			}
			entries := len(s.log)
			if s.advance(s.c); len(s.log) != entries {
				t.Errorf("advancing it again changed it: %+v", s.log[entries:])
			}
		})
	}
}
