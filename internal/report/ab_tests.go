package report

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/report/lift"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

const testsShown = 5

// ABTest is one policy version with variants, judged on everyone who was drawn
// under it. It takes no range of days, so none can be picked to suit a variant.
type ABTest struct {
	Version    int              `json:"policy_version"`
	StartedAt  time.Time        `json:"started_at"`
	EndedAt    time.Time        `json:"ended_at,omitzero"`
	Window     policy.Duration  `json:"window"`
	Verdict    Verdict          `json:"verdict" enum:"not_enough_data,unclear,won"`
	Winner     string           `json:"winner,omitempty" doc:"The variant with surely the most orders for each person."`
	StillOpen  int              `json:"still_open" doc:"People left out since their window has not closed."`
	DaysNeeded int              `json:"days_needed,omitempty" doc:"About how long until a running test can tell."`
	Variants   []VariantFigures `json:"variants" nullable:"false" doc:"The control first."`
}

// VariantFigures is one variant beside the control. Its intervals hold however often they are looked at.
type VariantFigures struct {
	Name    string `json:"name"`
	Percent int    `json:"percent"`
	GroupFigures
	ExtraOrders     *Interval       `json:"extra_orders_per_hundred,omitempty" doc:"Over the control, for a hundred people."`
	ExtraNetRevenue []MoneyInterval `json:"extra_net_revenue_per_hundred,omitempty"`
}

// Tests returns a store's latest A/B tests, newest first. A test that has ended is left out
// once some of its carts have been pruned, since the remaining ones might name another winner.
func (r *Reports) Tests(ctx context.Context, store shop.Store) (tests []ABTest, err error) {
	tests = []ABTest{}
	err = r.read(ctx, store, func(v *storeView) error {
		var ended time.Time
		for _, version := range v.versions {
			whole := ended.IsZero() || version.PublishedAt.In(store.Zone).Format(time.DateOnly) >= v.reportedFrom
			if len(version.Document.Variants) > 0 && whole && len(tests) < testsShown {
				test, err := v.abTest(version, ended)
				if err != nil {
					return err
				}
				tests = append(tests, test)
			}
			ended = version.PublishedAt.UTC()
		}
		return nil
	})
	return tests, err
}

func (v *storeView) abTest(version policy.Version, ended time.Time) (ABTest, error) {
	window := testWindow(&version.Document)
	// People belong to the test by their policy version, and not by time.
	// The extra day at each end allows for processes whose clocks differ.
	people, err := v.cohort(version.PublishedAt.Add(-day), cmp.Or(ended, v.now).Add(day), version.Number, window)
	if err == nil {
		err = v.purchases(people.first, people.last.Add(window), window, people.addPurchase)
	}
	if err == nil {
		err = v.reminders(people.first, people.last.Add(window), func(m reminder) error {
			people.addReminder(m)
			return nil
		})
	}
	if err != nil {
		return ABTest{}, err
	}
	t := ABTest{Version: version.Number, StartedAt: version.PublishedAt.UTC(), EndedAt: ended, Window: policy.Duration(window)}
	t.judge(&version.Document, people, v.now)
	return t, nil
}

// testWindow gives the slowest variant's last step as long to work as the default policy's.
func testWindow(document *policy.Document) time.Duration {
	const afterLastStep = 4 * day
	window := DefaultWindow
	for _, step := range document.EveryStep() {
		window = max(window, min(time.Duration(step.After), longestWindow-afterLastStep)+afterLastStep)
	}
	return window
}

func (t *ABTest) judge(document *policy.Document, people *cohort, now time.Time) {
	names := document.VariantNames()
	groups := make([]group, len(names))
	for _, s := range people.closed {
		if s.arm == policy.Reminded {
			i := slices.Index(names, s.variant)
			groups[i] = append(groups[i], s)
		}
	}
	for _, s := range people.open {
		t.StillOpen += oneIf(s.arm == policy.Reminded)
	}
	orders := sliceutil.Map(groups, group.orders)
	t.Verdict, t.Variants = NotEnoughData, []VariantFigures{{Name: policy.Control, Percent: 100, GroupFigures: groups[0].figures()}}
	for i, variant := range document.Variants {
		figures := contrast(groups[i+1], groups[0], len(groups), people.currencyCodes())
		if figures.Name, figures.Percent = variant.Name, variant.Percent; figures.ExtraOrders != nil {
			t.Verdict = Unclear
		}
		t.Variants[0].Percent -= variant.Percent
		t.Variants = append(t.Variants, figures)
	}
	if best, found := lift.Winner(orders); found {
		t.Verdict, t.Winner = Won, names[best]
	} else if t.EndedAt.IsZero() && document.HoldoutPercent < 100 {
		shares := sliceutil.Map(t.Variants, func(f VariantFigures) float64 { return float64(f.Percent*(100-document.HoldoutPercent)) / 1e4 })
		t.DaysNeeded = people.daysToGather(lift.PeopleNeededToWin(orders, shares)-len(people.closed)-len(people.open), now)
	}
}

func contrast(variant, control group, groups int, currencies []string) VariantFigures {
	const people = 100
	figures := VariantFigures{GroupFigures: variant.figures()}
	if lead, ok := lift.Contrast(variant.orders(), control.orders(), groups); ok {
		figures.ExtraOrders = new(intervalOf(lead.Times(people)))
	}
	for _, currency := range currencies {
		if lead, ok := lift.Contrast(variant.spending(currency), control.spending(currency), groups); ok {
			net := lead.Minus(variant.meanCost(currency) - control.meanCost(currency))
			figures.ExtraNetRevenue = append(figures.ExtraNetRevenue, moneyIntervalOf(net.Times(people), currency))
		}
	}
	return figures
}
