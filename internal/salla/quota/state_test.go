package quota

import (
	"slices"
	"testing"
	"time"

	"github.com/awda/awda/shop"
)

func TestBatchAppliesRepliesAndThenServesTheGateFirst(t *testing.T) {
	l := storeState{budget: budget{statedLimit: 100, balance: 100}}
	var waits []time.Duration
	for _, receipt := range l.apply([]operation{
		{cost: Cost{Purpose: shop.ForBacklog, Calls: 1}},
		{cost: Cost{Purpose: shop.ForGate, Calls: 1}},
		{reply: &Reply{Limit: 100, Remaining: 51}},
	}) {
		waits = append(waits, receipt.wait)
	}
	if want := []time.Duration{600 * time.Millisecond, 0, 0}; !slices.Equal(waits, want) {
		t.Errorf("the waits are %v, want %v", waits, want)
	}
}
