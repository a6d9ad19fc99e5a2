package policy

import (
	"cmp"
	"hash/fnv"

	"github.com/awda/awda/shop"
)

// Fingerprint stands for what a message says on its channel, so that its step can be known again in a later version,
// wherever that has moved it. It is stored.
type Fingerprint int64

// Fingerprint goes by the message's first text only, so that a change to its translation or its coupon keeps it.
func (m Message) Fingerprint() Fingerprint {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(string(m.Channel) + "\n" + cmp.Or(m.Text.Arabic, m.Template.Arabic, m.Text.English, m.Template.English)))
	return Fingerprint(hash.Sum64()) //nolint:gosec // any 64 bits will do
}

// repeats reports whether a step would say again what the cart was sent under an earlier version. A policy that has one
// text in several steps means to repeat it, so the cart may get a text as often as the steps up to this one have it.
func (p *planner) repeats(step int) bool {
	if len(p.SentEarlier) == 0 {
		return false
	}
	for _, m := range p.Steps[step].Messages {
		if sent := p.timesSent(m.Fingerprint()); sent > 0 && sent >= p.timesWritten(m.Channel, m.Fingerprint(), step) {
			return true
		}
	}
	return false
}

func (p *planner) timesSent(text Fingerprint) (times int) {
	for _, sent := range p.SentEarlier {
		if sent == text {
			times++
		}
	}
	return times
}

// timesWritten counts the delays, up to a step's, at which some step has a text.
func (p *planner) timesWritten(channel shop.Channel, text Fingerprint, upTo int) int {
	delays := map[Duration]bool{}
	for _, step := range p.Steps[:upTo+1] {
		if step.MessageOn(channel).Fingerprint() == text {
			delays[step.After] = true
		}
	}
	return len(delays)
}
