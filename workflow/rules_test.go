package workflow_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestUsedStepStaysUsedUnderANewPolicy(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		delays []string
		want   []int
	}{
		"the same again":               {[]string{"1h", "24h"}, []int{1, 2}},
		"a step put in front":          {[]string{"30m", "1h", "24h"}, []int{1, 3}},
		"the first step moved later":   {[]string{"3h", "24h"}, []int{1, 2}},
		"the remaining step taken out": {[]string{"5h"}, []int{1}},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, twoSteps(""))
			cart := f.abandon()
			f.w.Pass(2 * time.Hour)
			f.Publish(worldtest.Policy("", c.delays...))
			f.w.Pass(2 * day)
			f.wantSteps(cart, c.want...)
			f.wantState(cart, "dispatched")
		})
	}
}

func TestUsedStepStaysUsedWhenTheCartReturns(t *testing.T) {
	f := setUp(t, twoSteps(`"max_cart_age": "12h"`))
	cart := f.abandon()
	f.w.Pass(13 * time.Hour)
	f.wantState(cart, "expired too_old")
	f.Publish(twoSteps(""))
	cart = f.touch(cart)
	f.w.Pass(2 * day)
	f.wantSteps(cart, 1, 2)
}

func TestNewPolicyReplansWhatIsWaiting(t *testing.T) {
	f := setUp(t, worldtest.Policy(`"settle": "6h"`, "12h"))
	scheduled := f.abandon()
	f.w.Pass(7 * time.Hour)
	settling := f.abandon()
	version := f.Publish(oneStep(""))
	f.w.Pass(2 * time.Hour)
	for _, cart := range []fakesalla.Cart{scheduled, settling} {
		f.wantSteps(cart, 1)
		if got := f.View(cart).PolicyVersion; got != version {
			t.Errorf("the cart ran under version %d, want %d", got, version)
		}
	}
}

// Field case: activation mails years of carts.
func TestOldCartsGetNothingUnlessABackfillIsAskedFor(t *testing.T) {
	f := setUp(t, twoSteps(""))
	aged := func(age time.Duration) fakesalla.Cart {
		return f.Abandon(fakesalla.Cart{Shopper: f.Consenting("Sara"), UpdatedAt: f.w.Clock.Now().Add(-age)})
	}
	yesterday, lastWeek, ancient, finished := aged(day), aged(8*day), aged(700*day), f.abandon()
	f.w.Pass(2 * day)
	f.Publish(worldtest.Policy("", "1h", "24h", "72h"))
	f.w.Pass(2 * day)
	f.wantSteps(finished, 1, 2) // a finished sequence does not restart
	f.wantState(yesterday, "suppressed before_go_live")
	for _, old := range []fakesalla.Cart{lastWeek, ancient} {
		f.wantState(old, "expired too_old")
	}
	for _, old := range []fakesalla.Cart{yesterday, lastWeek, ancient} {
		if f.wantSteps(old); len(f.Reads(old.ID)) > 0 {
			t.Error("an old cart cost a read")
		}
	}

	f.Publish(twoSteps(`"backfill": "48h"`))
	f.wantSteps(yesterday, 2)
	f.wantSteps(lastWeek)
}

// permittedAt returns when the cart's only message passed the gate.
func (f fixture) permittedAt(cart fakesalla.Cart) time.Time {
	f.t.Helper()
	f.wantMessages(cart, "1 sms sent")
	all := f.View(cart).Messages
	history := all[len(all)-1].History
	return history[slices.IndexFunc(history, func(c world.ChangeView) bool { return c.To == "sending" })].At.Truncate(time.Minute)
}

func TestQuietHours(t *testing.T) {
	t.Parallel()
	const byDefault = `"quiet_hours": null`
	for name, c := range map[string]struct {
		zone, hours   string
		left, wantsAt string
	}{
		"an ordinary night": {"Asia/Riyadh", byDefault, "2027-01-04T19:30:00+03:00", "2027-01-05T09:00:00+03:00"},
		"a Ramadan morning": {"Asia/Riyadh", byDefault, "2027-02-20T09:00:00+03:00", "2027-02-20T12:00:00+03:00"},
		"a Ramadan night":   {"Asia/Riyadh", byDefault, "2027-02-20T21:00:00+03:00", "2027-02-21T12:00:00+03:00"},
		"after Ramadan":     {"Asia/Riyadh", byDefault, "2027-03-15T09:00:00+03:00", "2027-03-15T10:00:00+03:00"},
		// Field case: a clock change causes endless rescheduling.
		"the clocks go back": {
			"Europe/Paris", `"quiet_hours": [{"from": "22:00", "to": "09:00"}]`, "2026-10-24T22:00:00+02:00", "2026-10-25T08:00:00Z",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			left, _ := time.Parse(time.RFC3339, c.left)
			f := storeIn(t, worldtest.NewAt(t, left.Add(-time.Hour)), oneStep(c.hours))
			f.Patch(`{"timezone": "` + c.zone + `"}`)
			f.w.Clock.SkipTo(left)
			cart := f.abandon()
			f.w.Pass(2 * day)
			if want, _ := time.Parse(time.RFC3339, c.wantsAt); !f.permittedAt(cart).Equal(want) {
				t.Errorf("sent at %s, want %s", f.permittedAt(cart), want.UTC())
			}
			if reads := len(f.Reads(cart.ID)); reads != 2 {
				t.Errorf("%d reads, want 2: waiting should cost none", reads)
			}
		})
	}
}

func TestPauseThatEndsInQuietHoursWaitsOn(t *testing.T) {
	f := setUp(t, oneStep(`"quiet_hours": [{"from": "20:00", "to": "09:00"}]`))
	cart := f.abandon()
	f.Patch(`{"paused": true}`)
	f.w.Pass(12 * time.Hour)
	f.Patch(`{"paused": false}`)
	f.w.Pass(10 * time.Hour)
	f.wantSteps(cart)
	f.w.Pass(2 * time.Hour)
	f.wantSteps(cart, 1)
}

func TestGapAndCapsSpanAPersonsCarts(t *testing.T) {
	t.Parallel()
	for name, limit := range map[string]string{
		"gap":       `"min_gap": "24h"`,
		"frequency": `"frequency_cap": {"messages": 1, "per": "24h"}`,
		"sequences": `"sequence_cap": {"sequences": 1, "per": "24h"}`,
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, oneStep(limit))
			first := f.abandon()
			f.scriptSMS(first, lost) // an unknown outcome counts too
			f.w.Skip(time.Hour)
			f.abandonAs(fakesalla.Shopper{Phone: first.Shopper.Phone})
			f.w.Skip(23 * time.Hour)
			f.wantSteps(first, 1)
			f.w.Skip(2 * time.Hour)
			f.wantSteps(first, 1, 1)
		})
	}
}

func TestStepThatCannotFitIsDropped(t *testing.T) {
	f := setUp(t, twoSteps(`"min_gap": "240h"`))
	first := f.abandon()
	f.w.Pass(2 * day)
	f.wantState(first, "dispatched")
	f.wantState(f.abandonAs(first.Shopper), "expired too_old")
	f.wantSteps(first, 1)
}

func TestNewStoreSaysWhatItLacksAndGoesOnWhenMended(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	f := fixture{Store: w.OpenStore("Oud House"), t: t, w: w}
	f.Install()
	f.Publish(oneStep(""))
	f.Patch(`{"mode": "live"}`)
	cart := f.abandonAs(f.NewShopper("Sara"))
	f.wantState(cart, "suppressed no_consent")
	history := f.View(cart).History
	if facts := string(history[len(history)-1].Facts); !strings.Contains(facts, `"step":1`) || !strings.Contains(facts, `"channel":"sms"`) {
		t.Errorf("what would have been sent is not recorded: %s", facts)
	}

	f.Grant(cart.Shopper)
	f.wantState(cart, "suppressed no_channel")
	f.wantSilence(cart)
	f.Connect(f.Email)
	f.wantMessages(cart, "1 email sent")
}

func TestAChangeReachesEveryPageOfOpenAndMendableCarts(t *testing.T) {
	f := setUp(t, worldtest.Policy("", "12h"))
	f.w.Must(http.MethodDelete, f.Path("/channels/sms"), "")
	f.w.Must(http.MethodDelete, f.Path("/channels/email"), "")
	mendable := f.abandonMany(130)
	f.w.Pass(time.Hour)
	if got := f.count(`SELECT count(*) FROM carts WHERE reason = 'no_channel'`); got != len(mendable) {
		t.Fatalf("%d of %d carts lack a channel", got, len(mendable))
	}
	f.Connect(f.SMS)
	fresh := f.abandonMany(10)
	f.w.Pass(time.Hour)
	if got, want := f.count(`SELECT count(*) FROM carts WHERE state = 'scheduled'`), len(mendable)+len(fresh); got != want {
		t.Errorf("%d of %d carts are scheduled", got, want)
	}
}

func TestDisconnectedChannelGivesWayToTheNext(t *testing.T) {
	f := setUp(t, oneStep(""))
	cart := f.abandon()
	f.w.Must(http.MethodDelete, f.Path("/channels/sms"), "")
	f.w.Pass(2 * time.Hour)
	f.wantMessages(cart, "1 email sent")
}
