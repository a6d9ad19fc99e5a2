package console

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"golang.org/x/text/number"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// The charts are HTML, sized here in percentages, so that they follow the page's
// direction and theme, and need no script.

// share returns a part of a whole as a rounded percentage. It returns zero if both are zero.
func share(part, whole int) int { return (100*part + whole/2) / max(whole, 1) }

var negativePattern = regexp.MustCompile(`-[0-9][0-9,.]*`)

// isolateNegatives keeps each minus sign to the left of its digits, also in right-to-left text.
func isolateNegatives(text string) string {
	return negativePattern.ReplaceAllString(text, "\u2066$0\u2069")
}

// figure writes a number with one decimal, or two if it is below one.
func figure(n float64) string {
	decimals := 2
	if n*n >= 1 {
		decimals = 1
	}
	return isolateNegatives(message.NewPrinter(language.English).Sprint(number.Decimal(n, number.MaxFractionDigits(decimals))))
}

func (r *renderer) sums(amounts report.Amounts) string {
	if len(amounts) == 0 {
		return "–"
	}
	return isolateNegatives(strings.Join(sliceutil.Map(amounts.Money(), r.money), " · "))
}

// signed formats an amount of money that may be negative, such as the low end of an interval.
func (r *renderer) signed(amount, currency string) string {
	return isolateNegatives(r.money(shop.Money{Amount: amount, Currency: currency}))
}

// intervalPlot holds the positions of a confidence interval and of zero, as percentages of the plot's width.
type intervalPlot struct {
	report.Interval
	Zero, Start, Width, Point float64
}

func plotInterval(i report.Interval) intervalPlot {
	const margin = 8
	low, high := min(i.Low, 0), max(i.High, 0)
	place := func(x float64) float64 { return margin + (100-2*margin)*(x-low)/max(high-low, 1e-9) }
	return intervalPlot{Interval: i, Zero: place(0), Start: place(i.Low), Width: place(i.High) - place(i.Low), Point: place(i.Estimate)}
}

// dayBar is one day of a chart. The heights of its two bars are percentages.
type dayBar struct {
	report.DayFigures
	Reminders, Bought int
}

func dayBars(days []report.DayFigures) []dayBar {
	peak := 1
	for _, day := range days {
		peak = max(peak, day.Sent, day.Attributed)
	}
	return sliceutil.Map(days, func(day report.DayFigures) dayBar {
		return dayBar{day, share(day.Sent, peak), share(day.Attributed, peak)}
	})
}

type backtestPart struct{ report.Backtest }

// projections are what the live policy and the draft would do with some carts or unpaid orders.
type projections struct {
	Count       int
	Live, Draft report.Projection
}

func (b backtestPart) OfCarts() projections { return projections{b.Carts, b.Live, b.Draft} }

func (b backtestPart) OfUnpaid() *projections {
	if b.Unpaid == nil {
		return nil
	}
	return &projections{b.Unpaid.Orders, b.Unpaid.Live, b.Unpaid.Draft}
}

// reasonRow counts the carts that get no reminder for one reason, under the live policy and under the draft.
type reasonRow struct {
	Reason      policy.Reason
	Live, Draft int
}

func (b projections) Reasons() []reasonRow {
	rows := map[policy.Reason]reasonRow{}
	for _, r := range b.Live.NotReminded {
		rows[r.Reason] = reasonRow{Reason: r.Reason, Live: r.Count}
	}
	for _, r := range b.Draft.NotReminded {
		rows[r.Reason] = reasonRow{r.Reason, rows[r.Reason].Live, r.Count}
	}
	return sliceutil.Map(slices.Sorted(maps.Keys(rows)), func(reason policy.Reason) reasonRow { return rows[reason] })
}

func (b backtestPart) Shown() []report.CartDifference {
	return b.Differences[:min(len(b.Differences), pageSize)]
}
