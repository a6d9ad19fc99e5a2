package workflow

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// drawProgramme writes a document as a marketer would: one to five steps, from 30 minutes to 5 days apart, and no limit.
func drawProgramme(t *testing.T, random *rand.Rand) policy.Document {
	t.Helper()
	var (
		steps []policy.Step
		after time.Duration
	)
	for range 1 + random.IntN(5) {
		longest := []int{8, 96, 480}[random.IntN(3)] // in quarters of an hour, so that close steps are common
		after += time.Duration(2+random.IntN(longest-1)) * 15 * time.Minute
		channel := shop.Channels()[random.IntN(len(shop.Channels()))]
		message := policy.Default().Steps[0].MessageOn(channel)
		steps = append(steps, policy.Step{After: policy.Duration(after), Messages: []policy.Message{message}})
	}
	text, _ := json.Marshal(map[string][]policy.Step{"steps": steps})
	document, err := policy.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return document
}

// TestEveryStepGoesAtTheTimeThatItsJourneyGave leaves a cart at every hour of an ordinary week, of a week in Ramadan and
// of the weeks in which it begins and ends. Each programme's journeys are checked for all those carts, and a share of
// them, another for each programme, is followed through the timers and the gate.
func TestEveryStepGoesAtTheTimeThatItsJourneyGave(t *testing.T) {
	const programmes, hoursInWeek = 48, 7 * 24
	weeks := []time.Time{noon, noon.AddDate(0, 0, 31), noon.AddDate(0, 0, 42), noon.AddDate(0, 0, 59)}
	zones := []shop.ZoneName{"Asia/Riyadh", "Asia/Riyadh", "Asia/Riyadh", "Asia/Dubai", "Europe/London"}
	for seed := range programmes {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		document := drawProgramme(t, random)
		for hour := range len(weeks) * hoursInWeek {
			left := weeks[hour/hoursInWeek].Add(time.Duration(hour%hoursInWeek)*time.Hour + time.Duration(random.IntN(60))*time.Minute)
			zone := zones[random.IntN(len(zones))]
			journey := document.Journey(policy.SampleCart{
				LeftAt: left, Zone: riyadh, ShopperZone: zone.Location(), Reachable: shop.Channels(), Connected: shop.Channels(),
			})
			what := fmt.Sprintf("seed %d, left at %s in %s", seed, left, zone)
			if len(journey.Messages) != len(document.Steps) {
				t.Fatalf("%s: the journey drops %+v", what, journey.Dropped)
			}
			if (hour+seed)%(programmes/2) != 0 {
				continue
			}
			onTime, late := sendAll(t, document, left, zone, 0), sendAll(t, document, left, zone, 5*time.Minute)
			if !slices.EqualFunc(onTime, journey.Messages, func(sent *outbox.Message, planned policy.JourneyMessage) bool {
				return sent.Step == planned.Step && sent.Channel == planned.Channel && sent.PermittedAt.Equal(planned.At)
			}) {
				t.Fatalf("%s: sent %v, but the journey was %+v", what, describeSends(onTime), journey.Messages)
			}
			if len(late) != len(document.Steps) {
				t.Fatalf("%s: a busy engine sent only %v", what, describeSends(late))
			}
		}
	}
}

func describeSends(sent []*outbox.Message) (lines []string) {
	for _, m := range sent {
		lines = append(lines, fmt.Sprint(m.Step, " ", m.Channel, " ", m.PermittedAt))
	}
	return lines
}

// sendAll follows one cart until it expires, doing each piece of work some time after it falls due.
func sendAll(t *testing.T, document policy.Document, left time.Time, zone shop.ZoneName, lag time.Duration) (sent []*outbox.Message) {
	t.Helper()
	s := newScene()
	s.policy.Document, s.now = document, left
	s.c.heardAt, s.c.lastActivity, s.c.snapshot.Cart.CreatedAt = left, left, left
	s.c.snapshot.Email, s.c.snapshot.Zone = s.phone, zone
	s.consents[s.phone] = shop.Consent{Granted: shop.Channels()}
	for _, channel := range shop.Channels() {
		s.store.Accounts[channel] = shop.Account{ID: smsAccount}
	}
	for _, template := range document.OwnTemplates() {
		s.store.Templates = append(s.store.Templates, template.Name())
	}
	for s.advance(s.c); s.c.state.open() && s.err == nil; s.advance(s.c) {
		m := s.c.pending()
		if m == nil {
			s.now = s.c.wakeAt.Add(lag)
			continue
		}
		s.now = later(s.now, m.DueAt.Add(lag))
		claim := outbox.Claim{Cart: s.c.id, Attempt: m.Attempt, Account: smsAccount}
		prepared := preparation{refreshed: SubjectsOf(s.c.snapshot.Cart)}
		if s.decide(permitRequest{claim: claim, preparation: prepared, read: cartRead{answered: time.Now()}}, nil) != nil {
			m.MarkSent("", s.now)
			sent = append(sent, m)
		}
	}
	if s.err != nil {
		t.Fatal(s.err)
	}
	return sent
}

func TestANewVersionRepeatsNoTextAndExplainsALostStep(t *testing.T) {
	step := func(hours int, text string) policy.Step {
		sms := policy.Message{Channel: shop.SMS, Text: policy.Localized{English: text}}
		return policy.Step{After: policy.Duration(time.Duration(hours) * time.Hour), Messages: []policy.Message{sms}}
	}
	for name, tt := range map[string]struct {
		then []policy.Step
		want string // the next step, and those passed over
	}{
		"a step is put before it":        {[]policy.Step{step(0, "new"), step(4, "first"), step(24, "second")}, "3 [{2 already_sent }]"},
		"it is all that is left":         {[]policy.Step{step(0, "new"), step(4, "first")}, "0 [{2 already_sent }]"},
		"the policy means to repeat it":  {[]policy.Step{step(1, "first"), step(24, "first")}, "2 []"},
		"the policy now has fewer steps": {[]policy.Step{step(24, "second")}, "0 [{2 policy_changed }]"},
	} {
		s := newScene()
		s.policy.Document.Steps = []policy.Step{step(1, "first"), step(24, "second")}
		s.advance(s.c)
		m := s.c.pending()
		m.Begin(outbox.Claim{}, s.now)
		m.MarkSent("", s.now)
		s.policy.Number, s.policy.Document.Steps = 2, tt.then
		plan := s.advance(s.c)
		if got := fmt.Sprint(plan.Next.Step, " ", plan.Passed); got != tt.want {
			t.Errorf("%s: got %s, want %s", name, got, tt.want)
		}
	}
}
