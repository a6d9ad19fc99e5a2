// Package providertest has the contract tests that every provider must pass, and the helpers
// that the providers' own tests share.
package providertest

import (
	"maps"
	"testing"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// Provider connects the contract to one implementation.
type Provider struct {
	// Open opens an account with its stand-in.
	Open func(*fakeproviders.Providers) *fakeproviders.Account
	// New makes a sender for that account.
	New func(Site) (providers.Sender, error)
	// Secret names the setting that must never show in a result.
	Secret string
	// Can lists what the real service allows. The sender must implement exactly the matching interfaces.
	Can Abilities

	Unsigned    bool // the service signs no callback
	NoReference bool // it takes no reference of ours
}

// Abilities are a service's ways to settle an unknown outcome, and its published rate.
type Abilities struct {
	Find, Replay, Listen bool
	PerSecond            int
}

type checks map[string]func(*Rig)

// Run checks the provider against its stand-in.
func Run(t *testing.T, provider Provider) {
	t.Helper()
	rig := NewRig(t, provider)
	can := abilitiesOf(rig.Sender)
	if can != provider.Can {
		t.Fatalf("the sender offers %+v, want %+v", can, provider.Can)
	}
	all := maps.Clone(sendChecks)
	add := func(more checks, applies bool) {
		if applies {
			maps.Copy(all, more)
		}
	}
	maps.Copy(all, refusalChecks)
	add(lookupChecks, can.Find)
	add(replayChecks, can.Replay)
	add(callbackChecks, can.Listen)
	add(emailChecks, rig.Account.Channel == shop.Email)
	for name, check := range all {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(NewRig(t, provider))
		})
	}
}

func abilitiesOf(sender providers.Sender) Abilities {
	var can Abilities
	_, can.Find = sender.(providers.Finder)
	_, can.Replay = sender.(providers.Replayer)
	_, can.Listen = sender.(providers.Listener)
	if pacer, ok := sender.(providers.Pacer); ok {
		can.PerSecond = pacer.PerSecond()
	}
	return can
}
