package policy_test

import (
	"math"
	"strconv"
	"testing"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// These draws must never change: people would move between arms in mid-experiment.
func TestAssignPinsItsDraws(t *testing.T) {
	for _, pin := range []struct {
		person           shop.Identifier
		rollout, holdout int
	}{
		{"a", 81, 47},
		{"person-1", 46, 82},
		{"person-2", 67, 22},
		{"9f86d081884c7d65", 73, 0},
	} {
		for rollout := range 101 {
			for holdout := range 101 {
				want := policy.Reminded
				if rollout <= pin.rollout {
					want = policy.Shadow
				} else if holdout > pin.holdout {
					want = policy.Holdout
				}
				if got := policy.Assign(pin.person, rollout, holdout); got != want {
					t.Fatalf("Assign(%q, %d, %d) = %s, want %s", pin.person, rollout, holdout, got, want)
				}
			}
		}
	}
}

func TestAssignDrawsIndependently(t *testing.T) {
	const people = 10000
	for _, test := range []struct {
		rollout, holdout int
		arm              policy.Arm
		share, tolerance float64
	}{
		{0, 50, policy.Shadow, 1, 0},
		{100, 0, policy.Reminded, 1, 0},
		{100, 100, policy.Holdout, 1, 0},
		{50, 50, policy.Shadow, 0.5, 0.02},
		{50, 50, policy.Holdout, 0.25, 0.02},
	} {
		count := 0
		for i := range people {
			if policy.Assign(shop.Identifier(strconv.Itoa(i)), test.rollout, test.holdout) == test.arm {
				count++
			}
		}
		if share := float64(count) / people; math.Abs(share-test.share) > test.tolerance {
			t.Errorf("%+v: share is %v", test, share)
		}
	}
}
