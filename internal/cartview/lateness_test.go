package cartview

import (
	"testing"
	"time"

	"github.com/awda/awda/internal/base/spell"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

func TestAReminderIsLateByWhatTheQuotaHasHeldItSinceItFellDue(t *testing.T) {
	t.Parallel()
	type (
		waits  = []workflow.Wait
		spells = []spell.Spell
	)
	now := time.Date(2027, time.January, 4, 12, 0, 0, 0, time.UTC)
	ago := func(minutes int) time.Time { return now.Add(-time.Duration(minutes) * time.Minute) }
	wait := func(cause shop.WaitCause, from, until int) workflow.Wait {
		return workflow.Wait{For: cause, Step: 1, From: ago(from), Until: ago(until)}
	}
	turn := func(step int, channel shop.Channel, from int) workflow.Wait {
		return workflow.Wait{For: shop.WaitTurn, Step: step, Channel: channel, From: ago(from)}
	}
	short := func(work spell.Work, from, until int) spell.Spell {
		return spell.Spell{Obstacle: spell.Obstacle{Cause: shop.WaitQuota, Holds: work}, From: ago(from), Until: ago(until)}
	}
	late := func(held, since int) Lateness {
		return Lateness{Held: time.Duration(held) * time.Minute, Since: ago(since)}
	}
	unread, atTheGate, spent := turn(1, "", 40), turn(1, shop.SMS, 40), short(spell.Everything, 30, -5)
	earlier := wait(shop.WaitQuota, 90, 60)
	failing := spell.Spell{Obstacle: spell.Obstacle{Cause: shop.WaitChannel, Holds: spell.On(shop.SMS)}, From: ago(1)}
	for name, c := range map[string]struct {
		due    int
		waits  waits
		spells spells
		want   Lateness
	}{
		"at the gate":              {40, waits{atTheGate}, spells{spent}, late(30, 30)},
		"a spell recorded twice":   {40, waits{atTheGate}, spells{spent, short(spell.Everything, 29, -5)}, late(30, 30)},
		"in spells":                {40, waits{atTheGate}, spells{short(spell.Everything, 35, 25), short(spell.Everything, 9, 2)}, late(17, 35)},
		"put off by the gate":      {40, waits{wait(shop.WaitQuota, 20, -10), turn(1, shop.SMS, -10)}, nil, late(20, 20)},
		"only in the queue":        {40, waits{atTheGate}, spells{short(spell.FirstReads, 30, -5)}, Lateness{}},
		"on a channel that fails":  {40, waits{atTheGate}, spells{spent, failing}, Lateness{}},
		"unread":                   {40, waits{unread}, spells{short(spell.FirstReads, 30, -5)}, late(30, 30)},
		"unread, and only now due": {3, waits{unread}, spells{spent}, late(3, 3)},
		"unread, and not yet due":  {-3, waits{unread}, spells{spent}, Lateness{}},
		"beside spare work":        {40, waits{unread}, spells{short(spell.SpareWork, 30, -5)}, Lateness{}},
		"after a failed read":      {90, waits{earlier, wait(shop.WaitRead, 60, 40), atTheGate}, spells{spent}, late(60, 90)},
		"after quiet hours":        {90, waits{earlier, wait(shop.WaitQuietHours, 60, 40), atTheGate}, spells{spent}, late(30, 30)},
		"after an earlier step":    {90, waits{earlier, turn(2, shop.SMS, 40)}, spells{spent}, late(30, 30)},
	} {
		assert.Equal(t, name, overdueCart{Due: ago(c.due), Waits: c.waits}.lateness(c.spells, now), c.want)
	}
}
