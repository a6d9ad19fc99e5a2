package cartview

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/base/spell"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// open stands for an end that is not known.
const open = -1

var midnight = time.Date(2027, time.January, 4, 0, 0, 0, 0, time.UTC)

func at(hour int) time.Time {
	if hour == open {
		return time.Time{}
	}
	return midnight.Add(time.Duration(hour) * time.Hour)
}

func wait(cause shop.WaitCause, channel shop.Channel, from, until int) workflow.Wait {
	return workflow.Wait{For: cause, Step: 1, Channel: channel, From: at(from), Until: at(until)}
}

func held(cause shop.WaitCause, work spell.Work, from, until int) spell.Spell {
	return spell.Spell{Obstacle: spell.Obstacle{Cause: cause, Holds: work}, From: at(from), Until: at(until)}
}

func describe(w workflow.Wait) string {
	return strings.Join(strings.Fields(fmt.Sprintln(w.For, w.Channel, w.From.Hour())), " ")
}

func TestSpellsExplainOnlyTheTurnsThatTheyHold(t *testing.T) {
	const now = 20
	bySMS, toRead := wait(shop.WaitTurn, shop.SMS, 10, open), wait(shop.WaitTurn, "", 10, open)
	for name, test := range map[string]struct {
		own     workflow.Wait
		spells  []spell.Spell
		want    string
		current shop.WaitCause
	}{
		"nothing":            {bySMS, nil, "turn 10", shop.WaitTurn},
		"a pause":            {bySMS, []spell.Spell{held(shop.WaitPause, spell.Sending, 5, open)}, "pause 10", shop.WaitPause},
		"a pause that ended": {bySMS, []spell.Spell{held(shop.WaitPause, spell.Sending, 12, 14)}, "turn 10, pause 12, turn 14", shop.WaitTurn},
		"its channel":        {bySMS, []spell.Spell{held(shop.WaitGuard, spell.On(shop.SMS), 5, open)}, "guard sms 10", shop.WaitGuard},
		"another channel":    {bySMS, []spell.Spell{held(shop.WaitGuard, spell.On(shop.Email), 5, open)}, "turn 10", shop.WaitTurn},
		"a pause and a read": {toRead, []spell.Spell{held(shop.WaitPause, spell.Sending, 5, open)}, "turn 10", shop.WaitTurn},
		"a send and reads":   {bySMS, []spell.Spell{held(shop.WaitQuota, spell.FirstReads, 5, 22)}, "turn 10", shop.WaitTurn},
		"only swept reads":   {toRead, []spell.Spell{held(shop.WaitQuota, spell.SweptReads, 5, 22)}, "turn 10", shop.WaitTurn},
		"an end to come":     {toRead, []spell.Spell{held(shop.WaitQuota, spell.FirstReads, 5, 22)}, "quota 10", shop.WaitQuota},
		"a step not yet due": {
			wait(shop.WaitTime, "", 10, 22), []spell.Spell{held(shop.WaitPause, spell.Sending, 5, open)}, "time 10", shop.WaitTime,
		},
		"two at once": {
			bySMS,
			[]spell.Spell{held(shop.WaitPause, spell.Sending, 5, open), held(shop.WaitToken, spell.Everything, 12, 14)},
			"pause 10, token 12, pause 14", shop.WaitPause,
		},
	} {
		got := explain(Summary{}, []workflow.Wait{test.own}, test.spells, nil, at(now))
		assert.Equal(t, name, strings.Join(sliceutil.Map(got.Waits, describe), ", "), test.want)
		assert.Equal(t, name+", now", got.Current.For, test.current)
	}
}

func TestAPassedStepIsPutDownToItsLongestHoldUp(t *testing.T) {
	passed := func(step int, reason, heldBy policy.Reason) workflow.PassedStep {
		return workflow.PassedStep{PassedStep: policy.PassedStep{Step: step, Reason: reason, HeldBy: heldBy}}
	}
	night, read, review := wait(shop.WaitQuietHours, "", 0, 12), wait(shop.WaitRead, "", 12, 13), wait(shop.WaitReview, "", 13, 18)
	overtaken := []workflow.PassedStep{passed(1, policy.Overtaken, "")}
	for name, test := range map[string]struct {
		waits    []workflow.Wait
		passed   []workflow.PassedStep
		activeAt int
		want     []shop.WaitCause
	}{
		"and not to quiet hours": {[]workflow.Wait{night, read}, overtaken, 0, []shop.WaitCause{shop.WaitRead}},
		"of several":             {[]workflow.Wait{read, review}, overtaken, 0, []shop.WaitCause{shop.WaitReview}},
		"since its shopper was last back": {
			[]workflow.Wait{read, review, wait(shop.WaitRead, "", 19, 20)}, overtaken, 19, []shop.WaitCause{shop.WaitRead},
		},
		"or to the rule that the planner names": {
			[]workflow.Wait{night}, []workflow.PassedStep{passed(1, policy.TooOld, policy.FrequencyCap)}, 0, []shop.WaitCause{shop.WaitFrequencyCap},
		},
		"as are the steps behind it": {
			[]workflow.Wait{read},
			[]workflow.PassedStep{passed(1, policy.TooOld, ""), passed(2, policy.ConditionNotMet, ""), passed(3, policy.TooOld, "")},
			0,
			[]shop.WaitCause{shop.WaitRead, "", shop.WaitRead},
		},
	} {
		got := explainPassed(test.passed, test.waits, at(test.activeAt), at(23))
		assert.Equal(t, name, sliceutil.Map(got, func(p PassedStep) shop.WaitCause { return p.HeldBy }), test.want)
	}
}

func TestOneShortageOfQuotaIsOneWait(t *testing.T) {
	second := func(n int) time.Time { return midnight.Add(time.Duration(n) * time.Second) }
	short := func(from, until int) spell.Spell {
		return spell.Spell{Obstacle: spell.Obstacle{Cause: shop.WaitQuota, Holds: spell.FirstReads}, From: second(from), Until: second(until)}
	}
	own := []workflow.Wait{
		{For: shop.WaitQuota, Step: 1, From: second(0), Until: second(5)},
		{For: shop.WaitTurn, Step: 1, From: second(5)},
	}
	w := explain(Summary{}, own, []spell.Spell{short(5, 30), short(32, 90), short(200, 220), short(221, 300)}, nil, second(250))
	last := workflow.Wait{For: shop.WaitQuota, Step: 1, From: second(200)}
	assert.Equal(t, "now", w.Current, last)
	assert.Equal(t, "waits", w.Waits, []workflow.Wait{
		{For: shop.WaitQuota, Step: 1, From: second(0), Until: second(90)},
		{For: shop.WaitTurn, Step: 1, From: second(90), Until: second(200)},
		last,
	})
}
