package policy_test

import (
	"testing"

	"github.com/awda/awda/policy"
)

func TestPlanWaitsForAConversation(t *testing.T) {
	second := func(until float64) func(*scene) {
		return func(s *scene) {
			s.use(1)
			s.ConversationUntil = at(until)
		}
	}
	runPlanTests(t, []planTest{
		{"it ends before the step is due", second(20), send(2, 24, "")},
		{"it ends after", second(50), send(2, 50, policy.Conversation)},
		{"it shifts the sequence, so the next step overtakes nothing", second(98), send(2, 98, policy.Conversation)},
		{"it ends at night", second(62), send(2, 71, policy.QuietHours)},
		{"it has ended", func(s *scene) { second(98)(s); s.now = at(98.5) }, send(2, 98.5, "")},
		{"it outlasts the cart, but may be closed in time", second(170), send(2, 170, policy.Conversation)},
		{"the cart's last night has begun, so closing it would not help", func(s *scene) {
			second(170)(s)
			s.now, s.MaxCartAge = at(158), hours(160)
		}, dropped(170, policy.Conversation)},
	})
}
