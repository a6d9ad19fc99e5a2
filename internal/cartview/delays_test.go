package cartview

import (
	"testing"
	"time"

	"github.com/awda/awda/internal/base/spell"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

func TestOnlyWhatTheQueueItselfHoldsIsQueuedLong(t *testing.T) {
	t.Parallel()
	now := time.Date(2027, time.January, 4, 12, 0, 0, 0, time.UTC)
	ago := func(minutes int) time.Time { return now.Add(-time.Duration(minutes) * time.Minute) }
	due := func(channel shop.Channel, minutes int) workflow.Wait {
		return workflow.Wait{For: shop.WaitTurn, Channel: channel, From: ago(minutes)}
	}
	held := func(cause shop.WaitCause, work spell.Work, from int, until time.Time) spell.Spell {
		return spell.Spell{Obstacle: spell.Obstacle{Cause: cause, Holds: work}, From: ago(from), Until: until}
	}
	spent := func(from, until int) spell.Spell { return held(shop.WaitQuota, spell.Everything, from, ago(until)) }
	paused := func(until time.Time) []spell.Spell {
		return []spell.Spell{held(shop.WaitPause, spell.Sending, 300, until)}
	}
	swept := workflow.Wait{For: shop.WaitTurn, Swept: true, From: ago(40)}
	for name, c := range map[string]struct {
		turn   workflow.Wait
		spells []spell.Spell
		want   bool
	}{
		"a burst":                   {due(shop.SMS, 29), nil, false},
		"a long queue":              {due(shop.SMS, 31), nil, true},
		"a long queue, and a burst": {due(shop.SMS, 200), []spell.Spell{spent(5, -1)}, true},
		"first reads without quota": {due("", 40), []spell.Spell{held(shop.WaitQuota, spell.FirstReads, 40, ago(-1))}, false},
		"swept reads without quota": {swept, []spell.Spell{held(shop.WaitQuota, spell.SweptReads, 40, ago(-1))}, false},
		"a pause":                   {due(shop.SMS, 200), paused(time.Time{}), false},
		"just after a pause":        {due(shop.SMS, 200), paused(ago(10)), false},
		"long after a pause":        {due(shop.SMS, 200), paused(ago(35)), true},
		"a channel that has failed": {due(shop.SMS, 50), []spell.Spell{held(shop.WaitChannel, spell.On(shop.SMS), 1, time.Time{})}, false},
	} {
		assert.Equal(t, name, queuedLong(c.turn, c.spells, now), c.want)
	}
}
