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

// ABTest is a run of policy versions that have the same variants and steps, judged on everyone
// who was drawn under them. It takes no range of days, so none can be picked to suit a variant.
type ABTest struct {
	Version     int              `json:"policy_version" doc:"The version that began it."`
	LastVersion int              `json:"last_policy_version" doc:"The latest that carried it on."`
	StartedAt   time.Time        `json:"started_at"`
	EndedAt     time.Time        `json:"ended_at,omitzero"`
	Window      policy.Duration  `json:"window"`
	Verdict     Verdict          `json:"verdict" enum:"not_enough_data,unclear,won"`
	Winner      string           `json:"winner,omitempty" doc:"The variant with surely the most orders for each person."`
	StillOpen   int              `json:"still_open" doc:"People left out since their window has not closed."`
	DaysNeeded  int              `json:"days_needed,omitempty" doc:"About how long until a running test can tell."`
	Variants    []VariantFigures `json:"variants" nullable:"false" doc:"The control first."`
}

// VariantFigures is one variant beside the control. Its intervals hold however often they are looked at.
type VariantFigures struct {
	Name    string `json:"name"`
	Percent int    `json:"percent"`
	GroupFigures
	SoFar           GroupFigures    `json:"so_far" doc:"With the people whose window is open too. No verdict or interval rests on it."`
	ExtraOrders     *Interval       `json:"extra_orders_per_hundred,omitempty" doc:"Over the control, for a hundred people."`
	ExtraNetRevenue []MoneyInterval `json:"extra_net_revenue_per_hundred,omitempty"`
}

// Tests returns a store's latest A/B tests, newest first. A test that has ended is left out
// once some of its carts have been pruned, since the remaining ones might name another winner.
func (r *Reports) Tests(ctx context.Context, store shop.Store) (tests []ABTest, err error) {
	tests = []ABTest{}
	err = r.read(ctx, store, func(v *storeView) error {
		for _, run := range testRuns(v.versions) {
			whole := run.ended.IsZero() || run.first.PublishedAt.In(store.Zone).Format(time.DateOnly) >= v.reportedFrom
			if whole && len(tests) < testsShown {
				test, err := v.abTest(run)
				if err != nil {
					return err
				}
				tests = append(tests, test)
			}
		}
		return nil
	})
	return tests, err
}

// testRun is the versions of one A/B test.
type testRun struct {
	first, last *policy.Version
	ended       time.Time // zero while it runs
}

// testRuns finds the A/B tests in a store's versions. Both lists are newest first.
func testRuns(versions []policy.Version) (runs []testRun) {
	for i := range versions {
		switch version := &versions[i]; {
		case !version.Document.HasTest():
		case i == 0:
			runs = append(runs, testRun{first: version, last: version})
		case versions[i-1].Document.ContinuesTest(&version.Document):
			runs[len(runs)-1].first = version
		default:
			runs = append(runs, testRun{first: version, last: version, ended: versions[i-1].PublishedAt.UTC()})
		}
	}
	return runs
}

func (v *storeView) abTest(run testRun) (ABTest, error) {
	document, started := &run.last.Document, run.first.PublishedAt.UTC()
	window, versions := testWindow(document), versionRange{run.first.Number, run.last.Number}
	// People belong to the test by their policy version, and not by time.
	// The extra day at each end allows for processes whose clocks differ.
	people, err := v.cohort(started.Add(-day), cmp.Or(run.ended, v.now).Add(day), versions, window)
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
	t := ABTest{Version: versions.first, LastVersion: versions.last, StartedAt: started, EndedAt: run.ended, Window: policy.Duration(window)}
	t.judge(document, people, v.now)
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
	groups, open := byVariant(people.closed, names), byVariant(people.open, names)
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
	for i := range t.Variants {
		t.Variants[i].SoFar = slices.Concat(groups[i], open[i]).figures()
		t.StillOpen += len(open[i])
	}
	if best, found := lift.Winner(orders); found {
		t.Verdict, t.Winner = Won, names[best]
	} else if t.EndedAt.IsZero() && document.HoldoutPercent < 100 {
		shares := sliceutil.Map(t.Variants, func(f VariantFigures) float64 { return float64(f.Percent*(100-document.HoldoutPercent)) / 1e4 })
		t.DaysNeeded = people.daysToGather(lift.PeopleNeededToWin(orders, shares)-len(people.closed)-len(people.open), now)
	}
}

// byVariant groups those who were drawn to be reminded, in the order of the variants' names.
func byVariant(people map[shop.Identifier]*participant, names []string) []group {
	groups := make([]group, len(names))
	for _, s := range people {
		if s.arm == policy.Reminded {
			i := slices.Index(names, s.variant)
			groups[i] = append(groups[i], s)
		}
	}
	return groups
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
