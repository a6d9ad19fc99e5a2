package lift

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

// Newcombe's own example: 56 of 70 against 48 of 80.
func TestOneOrderEachGivesNewcombesInterval(t *testing.T) {
	extra, ok := Extra(Stratum{SampleOf(56, 70), SampleOf(48, 80)})
	if got := extra.Times(1.0 / 70); !ok || math.Abs(got.Value-0.2)+math.Abs(got.Low-0.0524)+math.Abs(got.High-0.3339) > 0.0002 {
		t.Errorf("got %+v, %t", got, ok)
	}
}

func TestASaleUnderASmallerHoldoutIsNoLift(t *testing.T) {
	noHoldout := Stratum{Treated: SampleOf(900, 1000)}
	extra, _ := Extra(Stratum{SampleOf(10, 500), SampleOf(10, 500)}, Stratum{SampleOf(190, 950), SampleOf(10, 50)}, noHoldout)
	if math.Abs(extra.Value) > 1e-9 {
		t.Errorf("got %+v", extra)
	}
}

func TestFewDataGiveNoInterval(t *testing.T) {
	for _, s := range []Stratum{{}, {SampleOf(50, 500), SampleOf(0, 19)}, {SampleOf(9, 500), SampleOf(0, 500)}} {
		if extra, ok := Extra(s); ok || extra != (Estimate{}) {
			t.Errorf("%+v gave %+v", s, extra)
		}
	}
}

func TestEstimatesAreAlwaysNumbersInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sample := func() (s Sample) {
			for _, outcome := range rapid.SliceOfN(rapid.SampledFrom([]float64{0, 0.01, 1, 1e18}), 0, 60).Draw(t, "outcomes") {
				s.Add(outcome)
			}
			return s
		}
		strata := []Stratum{{sample(), sample()}, {sample(), sample()}}
		extra, _ := Extra(strata...)
		lead, _ := Contrast(strata[0].Treated, strata[0].Control, 2)
		for _, e := range []Estimate{extra, lead} {
			if inOrder := e.Low <= e.Value && e.Value <= e.High; !inOrder || math.IsInf(e.High-e.Low, 0) {
				t.Fatalf("got %+v", e)
			}
		}
	})
}
