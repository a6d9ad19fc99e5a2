package main

import "testing"

func TestEachGuardIsStillWhereItIsLookedFor(t *testing.T) {
	for name, guard := range guards {
		if _, err := guard.removed("../../.."); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
