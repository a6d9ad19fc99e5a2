package main

import (
	"testing"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/testkit/assert"
)

func second(n int) time.Time { return time.Unix(int64(n), 0) }

func readsAt(seconds []int) []read {
	return sliceutil.Map(seconds, func(n int) read { return read{second(n), second(n)} })
}

func TestSendAfterASilentPurchaseIsJudgedByTheGatesLastLook(t *testing.T) {
	const due, bought = 10, 20
	for name, c := range map[string]struct {
		reads, ownLists, storeLists []int
		unpaidOrder, missed         bool
	}{
		"her own list came too early":       {reads: []int{1, 18}, ownLists: []int{19}},
		"her own list showed it":            {reads: []int{1, 19}, ownLists: []int{21}, storeLists: []int{18}, missed: true},
		"a shared list came too early":      {reads: []int{21}, storeLists: []int{19, 22}},
		"the shared list showed it":         {reads: []int{19}, storeLists: []int{21}, missed: true},
		"the shared list was stale":         {reads: []int{25}, storeLists: []int{19}, missed: true},
		"the list is from before the step":  {reads: []int{11}, storeLists: []int{9}, missed: true},
		"her own list is of an earlier try": {reads: []int{11, 30}, ownLists: []int{12}, missed: true},
		"no list at all":                    {reads: []int{19}, missed: true},
		"an order's only read came early":   {reads: []int{19}, unpaidOrder: true},
		"an order's last read showed it":    {reads: []int{19, 21}, storeLists: []int{19}, unpaidOrder: true, missed: true},
		"an order was not read when due":    {reads: []int{9}, unpaidOrder: true, missed: true},
	} {
		seen := sightings{reads: readsAt(c.reads), orderLists: readsAt(c.ownLists)}
		missed := seen.missedPurchase(second(bought), second(due), c.unpaidOrder, sliceutil.Map(c.storeLists, second))
		assert.Equal(t, name, missed, c.missed)
	}
}

func TestOnlyAnOutageThatStruckAPermitExcusesItsLoss(t *testing.T) {
	freeze := outage{span: span{second(20), second(37)}, struck: span{second(20), second(20)}}
	restart := outage{span: span{second(20), second(23)}, struck: span{second(20), second(23)}}
	for name, c := range map[string]struct {
		outage              outage
		permitted           int
		overloaded, excused bool
	}{
		"held when its process froze":       {outage: freeze, permitted: 18, excused: true},
		"issued while a process was frozen": {outage: freeze, permitted: 25},
		"issued as the database went down":  {outage: restart, permitted: 21, excused: true},
		"issued once it was back":           {outage: restart, permitted: 25},
		"no longer usable":                  {outage: restart, permitted: 10},
		"not yet handed back, in overload":  {outage: restart, permitted: 10, overloaded: true, excused: true},
		"lapsed before, even in overload":   {outage: restart, permitted: 2, overloaded: true},
	} {
		assert.Equal(t, name, c.outage.tookPermit(second(c.permitted), c.overloaded), c.excused)
	}
}
