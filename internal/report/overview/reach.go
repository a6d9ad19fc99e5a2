package overview

import (
	"cmp"
	"slices"

	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// Obstacle is why a store sends no reminder to anyone.
type Obstacle string

// The obstacles that follow from a store's settings and policy. A live store gets an alert for them.
const (
	NoChannel  Obstacle = "no_channel"  // none that a step uses is connected
	NoTemplate Obstacle = "no_template" // only WhatsApp is, and none of its texts is approved
	NoRollout  Obstacle = "no_rollout"
	AllHeldOut Obstacle = "all_held_out"
)

// The obstacles that someone chose, or that have an alert of their own.
const (
	Disconnected   Obstacle = "disconnected"
	Held           Obstacle = "held"
	Paused         Obstacle = "paused"
	InShadow       Obstacle = "shadow"
	ChannelsPaused Obstacle = "channels_paused"
)

// Reach is how many of a store's latest carts could be reminded, and what share are.
type Reach struct {
	cartview.Reach
	RemindedPercent int      `json:"reminded_percent" doc:"The reachable share after the rollout and the holdout; 0 with an obstacle."`
	Obstacle        Obstacle `json:"obstacle,omitempty" doc:"Why nobody is reminded now, such as no_channel, no_template or all_held_out."`
}

// reachOf takes a store that has no carts yet to reach all of them.
func reachOf(store shop.Store, current *policy.Version, sample cartview.Reach) Reach {
	channels, _ := usableChannels(store, current)
	if len(channels) == 0 { // the sample has carts that were reminded while there was one
		sample.NoChannel, sample.Reachable = sample.NoChannel+sample.Reachable, 0
	}
	reach := Reach{Reach: sample, Obstacle: cmp.Or(switchedOff(store), unableToReach(store, current))}
	if reach.Obstacle == "" && !slices.ContainsFunc(channels, func(c shop.Channel) bool { return !store.Accounts[c].Halted() }) {
		reach.Obstacle = ChannelsPaused
	}
	if reach.Obstacle != "" {
		return reach
	}
	drawn := store.RolloutPercent * (100 - current.Document.HoldoutPercent) // of every 10,000
	reachable, carts := sample.Reachable, sample.Carts()
	if carts == 0 {
		reachable, carts = 1, 1
	}
	if reachable > 0 {
		reach.RemindedPercent = max(1, drawn*reachable/(100*carts)) // zero would say that nobody is
	}
	return reach
}

func switchedOff(store shop.Store) Obstacle {
	switch {
	case store.Connection != shop.Connected:
		return Disconnected
	case store.Hold != "":
		return Held
	case store.Paused:
		return Paused
	case store.Mode != shop.Live:
		return InShadow
	default:
		return ""
	}
}

// unableToReach says why a store would remind nobody even while it is live and nothing is paused, or returns "".
func unableToReach(store shop.Store, current *policy.Version) Obstacle {
	switch channels, unapproved := usableChannels(store, current); {
	case len(channels) == 0 && unapproved:
		return NoTemplate
	case len(channels) == 0:
		return NoChannel
	case store.RolloutPercent == 0:
		return NoRollout
	case current.Document.HoldoutPercent == 100:
		return AllHeldOut
	default:
		return ""
	}
}

// usableChannels lists the connected channels on which some step could go out to someone. It also reports whether it
// passed over WhatsApp for lack of an approved text.
func usableChannels(store shop.Store, current *policy.Version) (channels []shop.Channel, unapproved bool) {
	approvals := policy.Approvals{Approved: store.Templates, Earlier: current.Earlier}
	for _, name := range current.Document.VariantNames() {
		steps := current.Document.WithVariant(name).Steps
		arabic := approvals.StepsAwaiting(steps, shop.Arabic, store.Language)
		english := approvals.StepsAwaiting(steps, shop.English, store.Language)
		for i, step := range steps {
			for _, message := range step.Messages {
				switch _, connected := store.Accounts[message.Channel]; {
				case !connected:
				case message.Channel == shop.WhatsApp && slices.Contains(arabic, i+1) && slices.Contains(english, i+1):
					unapproved = true
				case !slices.Contains(channels, message.Channel):
					channels = append(channels, message.Channel)
				}
			}
		}
	}
	return channels, unapproved
}
