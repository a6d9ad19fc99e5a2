package policy

import (
	"slices"

	"github.com/awda/awda/shop"
)

// channel returns the first of a step's channels that open allows, that no failure rules out, and whose text is
// approved.
func (p *planner) channel(step int, open func(shop.Channel) bool) (channel shop.Channel, found bool) {
	for i := range p.Steps[step].Messages {
		channel := p.Steps[step].Messages[i].Channel
		if open(channel) && !p.ruledOutByFailure(step, channel) && !p.awaitsApproval(step, channel) {
			return channel, true
		}
	}
	return "", false
}

func (p *planner) reachable(step int) bool {
	_, found := p.channel(step, p.usable)
	return found
}

// Allowed returns the channels on which someone with these facts may be reminded,
// whether or not the store has connected them.
func (d *Document) Allowed(f Facts) []shop.Channel {
	p := planner{Document: d, Facts: f}
	return slices.DeleteFunc(shop.Channels(), func(channel shop.Channel) bool {
		return f.OptedOut || !p.addressed(channel) || !p.consented(channel) || p.ruledOutByFailure(0, channel)
	})
}

// whyUnreachable says why none of the steps from one index up to another has a channel.
func (p *planner) whyUnreachable(first, end int) Reason {
	var addressed, connected, consented bool
	for n, step := range p.Steps[first:end] {
		if !p.applies(first + n) {
			continue
		}
		for i := range step.Messages {
			channel := step.Messages[i].Channel
			if p.usable(channel) && p.awaitsApproval(first+n, channel) && !p.ruledOutByFailure(first+n, channel) {
				return NoChannel // until its texts are approved
			}
			if p.usable(channel) {
				return Undeliverable // only a failure or a bounce can have ruled it out
			}
			if p.addressed(channel) {
				addressed = true
				connected = connected || p.connected(channel)
				consented = consented || p.consented(channel)
			}
		}
	}
	switch {
	case !addressed:
		return NoAddress
	case consented && !connected:
		return NoChannel
	default:
		return NoConsent
	}
}

func (p *planner) usable(channel shop.Channel) bool {
	return p.addressed(channel) && p.consented(channel) && p.connected(channel)
}

func (p *planner) addressed(channel shop.Channel) bool { return slices.Contains(p.Addressed, channel) }

func (p *planner) connected(channel shop.Channel) bool { return slices.Contains(p.Connected, channel) }

func (p *planner) consented(channel shop.Channel) bool {
	return !p.Muted && !p.refused(channel) && (p.Consent == Attested && p.Attested || slices.Contains(p.Consented, channel))
}

func (p *planner) refused(channel shop.Channel) bool { return slices.Contains(p.Refused, channel) }

func (p *planner) ruledOutByFailure(step int, channel shop.Channel) bool {
	return slices.Contains(p.Bounced, channel) || slices.ContainsFunc(p.Failures, func(failure Failure) bool {
		return failure.Channel == channel && (failure.Unreachable || failure.Step == step+1 && failure.Refill == p.Used.Refill)
	})
}
