package providertest

import (
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/providers"
)

var lookupChecks = checks{
	"a lookup follows a message":     followed,
	"a failed lookup proves nothing": failedLookup,
}

var replayChecks = checks{
	"a replay of what arrived sends nothing": replayedAfterAcceptance,
	"a replay of what was lost sends it":     replayedAfterLoss,
	"a replay of what still runs is unknown": replayedTooSoon,
}

var callbackChecks = checks{
	"a callback names a message whose reply was lost": calledBack,
	"a forged callback proves nothing":                forged,
	"a malformed callback proves nothing":             malformed,
}

var outcomes = map[fakeproviders.Status]providers.Outcome{
	fakeproviders.Sent:      providers.Accepted,
	fakeproviders.Delivered: providers.Delivered,
	fakeproviders.Failed:    providers.Unreachable,
}

func followed(r *Rig) {
	message := r.Message(1)
	r.Find(message, providers.Unknown)
	r.Account.OnAttempt(func(fakeproviders.Attempt) fakeproviders.Behaviour {
		return fakeproviders.Behaviour{Reply: fakeproviders.AcceptAndDrop, Hidden: true}
	})
	r.Send(message, providers.Unknown)
	r.Find(message, providers.Unknown)

	for status, want := range outcomes {
		r.Account.Reveal(message.To, status)
		if got, id := r.Find(message, want).ProviderID, r.Account.Attempts()[0].ID; got != id {
			r.Errorf("provider id %q, want %q", got, id)
		}
	}
	r.Find(r.Message(2), providers.Unknown)
	r.WantAttempts(1, 1)
}

func failedLookup(r *Rig) {
	r.Send(r.Message(1), providers.Accepted)
	r.Account.Revoke()
	r.Find(r.Message(1), providers.Unknown)
	if got := r.Account.Lookups(); got != 1 {
		r.Errorf("the provider saw %d lookups, want 1", got)
	}
	if err := r.standIns.Close(); err != nil {
		r.Fatal(err)
	}
	r.Find(r.Message(1), providers.Unknown)
}

func replayedAfterAcceptance(r *Rig) {
	if window := r.Sender.(providers.Replayer).ReplayWindow(); window <= 0 || window >= 24*time.Hour {
		r.Errorf("the window is %v, and a key lasts 24h", window)
	}
	r.sendWithReply(fakeproviders.AcceptAndDrop, r.Message(1), providers.Unknown)
	for range 2 {
		if got, id := r.Send(r.Message(1), providers.Accepted).ProviderID, r.Account.Attempts()[0].ID; got != id {
			r.Errorf("provider id %q, want %q", got, id)
		}
	}
	r.WantAttempts(3, 1)
}

func replayedAfterLoss(r *Rig) {
	r.sendWithReply(fakeproviders.LoseAndDrop, r.Message(1), providers.Unknown)
	r.Send(r.Message(1), providers.Accepted)
	r.WantAttempts(2, 1)
}

func replayedTooSoon(r *Rig) {
	r.Account.Script(r.Message(1).To, fakeproviders.Behaviour{During: func() { r.Send(r.Message(1), providers.Unknown) }})
	r.Send(r.Message(1), providers.Accepted)
	r.WantAttempts(2, 1)
}

func calledBack(r *Rig) {
	message := r.Message(1)
	r.sendWithReply(fakeproviders.AcceptAndDrop, message, providers.Unknown)
	attempt, seen := r.Account.Attempts()[0], map[string]bool{}
	for status, outcome := range outcomes {
		kind := providers.Receipt
		if r.provider.Unsigned {
			kind, outcome = providers.Hint, providers.Unknown
		}
		callback := r.Account.Receipt(attempt, status)
		got := r.Notice(callback)
		if got.Kind != kind || got.Reference != message.Reference || got.Result.ProviderID != attempt.ID {
			r.Errorf("got %+v, want a %s for %+v", got, kind, attempt)
		}
		r.checkResult(got.Result, message, outcome)
		if repeat := r.Notice(callback); repeat.ID != got.ID || seen[got.ID] {
			r.Errorf("id %q, then %q; others had %v", got.ID, repeat.ID, seen)
		}
		seen[got.ID] = true
	}
	r.WantAttempts(1, 1)
}

func forged(r *Rig) {
	r.Send(r.Message(1), providers.Accepted)
	receipt := r.Account.Receipt(r.Account.Attempts()[0], fakeproviders.Failed)
	altered, bare := r.receive(receipt), r.receive(receipt)
	altered.Body = append(altered.Body, ' ')
	bare.Header = nil
	for name, callback := range map[string]providers.Callback{
		"another key": r.receive(receipt.Forged()), "another body": altered, "no signature": bare,
	} {
		if r.provider.Unsigned {
			r.provesNothing(callback)
		} else if r.Sender.(providers.Listener).Verify(callback) {
			r.Errorf("a callback with %s passed", name)
		}
	}
}

func malformed(r *Rig) {
	for _, body := range []string{"", "null", "[]", "{}", "7", `{"entry":[{"changes":7}],"type":7,"data":[]`, "\xff\x00%zz=&;", "<html>"} {
		r.provesNothing(providers.Callback{URL: r.callbackURL + "?ref=" + r.Message(1).Reference, Body: []byte(body)})
	}
}

// provesNothing requires that a callback gives hints at most, and otherwise an error.
func (r *Rig) provesNothing(callback providers.Callback) {
	r.Helper()
	notices, err := r.Sender.(providers.Listener).Notices(callback)
	if len(notices) == 0 && err == nil {
		r.Errorf("%q gave no error", callback.Body)
	}
	for _, notice := range notices {
		if notice.Kind != providers.Hint || notice.Result.Outcome != providers.Unknown {
			r.Errorf("%q gave %+v", callback.Body, notice)
		}
	}
}
