package conversation

import (
	"testing"
	"time"

	"github.com/awda/awda/shop"
)

func TestRefusal(t *testing.T) {
	wrote := time.Date(2027, time.January, 4, 7, 0, 0, 0, time.UTC)
	type scene struct {
		facts
		offers bool
		after  time.Duration // since she wrote
	}
	for name, test := range map[string]struct {
		arrange func(*scene)
		want    Refusal
	}{
		"at once":                    {func(*scene) {}, ""},
		"the window's last second":   {func(s *scene) { s.after = 24*time.Hour - time.Second }, ""},
		"the window's end":           {func(s *scene) { s.after = 24 * time.Hour }, WindowClosed},
		"her message arrived late":   {func(s *scene) { s.after, s.heardAt = 25*time.Hour, wrote.Add(20*time.Hour) }, WindowClosed},
		"she has only reacted":       {func(s *scene) { s.writtenAt = time.Time{} }, WindowClosed},
		"SMS after a day":            {func(s *scene) { s.channel, s.after = shop.SMS, 25*time.Hour }, ""},
		"shadow mode":                {func(s *scene) { s.store.Mode = shop.Shadow }, ""},
		"a pause":                    {func(s *scene) { s.store.Paused = true }, Paused},
		"the guard's pause":          {func(s *scene) { s.store.Accounts[shop.WhatsApp] = shop.Account{Guarded: true} }, ChannelPaused},
		"no account":                 {func(s *scene) { s.store.Accounts = nil }, NoChannel},
		"an uninstall":               {func(s *scene) { s.store.Connection = shop.Disconnected }, Uninstalled},
		"a dead letter":              {func(s *scene) { s.deadLetter = true }, DeadLetter},
		"a link":                     {func(s *scene) { s.offers = true }, ""},
		"an opt-out since":           {func(s *scene) { s.optedOutAt = wrote.Add(time.Minute) }, OptedOut},
		"an opt-out in that second":  {func(s *scene) { s.optedOutAt = s.heardAt.Add(time.Millisecond) }, OptedOut},
		"one before it had arrived":  {func(s *scene) { s.optedOutAt, s.heardAt = wrote.Add(time.Minute), wrote.Add(time.Hour) }, OptedOut},
		"she wrote again":            {func(s *scene) { s.optedOutAt = wrote.Add(-time.Hour) }, ""},
		"she wrote again, and links": {func(s *scene) { s.optedOutAt, s.offers = wrote.Add(-time.Hour), true }, TextOnly},
	} {
		s := scene{facts: facts{
			row:   &row{channel: shop.WhatsApp, writtenAt: wrote, heardAt: wrote.Add(time.Second / 2)},
			store: shop.Store{Connection: shop.Connected, Accounts: map[shop.Channel]shop.Account{shop.WhatsApp: {}, shop.SMS: {}}},
		}}
		test.arrange(&s)
		if got := s.refusal(s.offers, wrote.Add(s.after)); got != test.want {
			t.Errorf("%s: got %q, want %q", name, string(got), string(test.want))
		}
	}
}

func TestHasLink(t *testing.T) {
	for text, want := range map[string]bool{
		"See https://shop.example/p/1": true, "www.rose.sa": true, "زوري rose.sa/offers اليوم": true, "wa.me/966500000000": true,
		"Yes. It costs 49.50.": false, "نعم.متوفر": false, "Write to care@rose.sa": false,
	} {
		if got := hasLink(text); got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
}
