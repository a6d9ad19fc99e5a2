package demo

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shopspring/decimal"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/browsertest"
)

func hostsMailServer(t *testing.T) *fakeproviders.Account {
	t.Helper()
	providers := assert.Must(fakeproviders.Start())
	t.Cleanup(func() { assert.NoError(t, providers.Close()) })
	return providers.OpenSMTP()
}

// monthStore reads the simulated month's store through the API and the console.
type monthStore struct {
	t                 *testing.T
	b                 *browsertest.Browser
	origin, id, token string
}

// checkFiguresAgree finds each figure that is shown in several places the same in all of them.
// The browser must be on the month's home page, in English, and is left there.
func checkFiguresAgree(t *testing.T, b *browsertest.Browser, token string, mail *fakeproviders.Account) {
	t.Helper()
	s := monthStore{t, b, browsertest.Eval[string](b, `location.origin`), browsertest.Eval[string](b, `location.pathname.slice(3)`), token}
	summary := decode[report.Summary](s, s.path("/reports/summary"))
	if totals := summary.Totals; totals.Recovered.Count < 10 || summary.Revenue.Attributed.Placed.Count == totals.Recovered.Count ||
		totals.Withheld == 0 || summary.Funnel.Read == 0 || len(summary.ByCoupon) < 2 {
		t.Fatalf("the month lacks orders, or a cancelled one, or withheld or read messages, or a coupon: %+v", summary)
	}
	s.checkParts(summary.Figures)
	s.checkOverview(summary.Figures)
	s.checkPages(summary.Figures)
	s.checkExports(summary.Figures)
	s.checkWeeklyEmails(mail)
	b.Go(s.origin + "/s/" + s.id)
}

func (s monthStore) path(rest string) string { return "/stores/" + s.id + rest }

func (s monthStore) get(path string) []byte {
	s.t.Helper()
	request := assert.Must(http.NewRequestWithContext(s.t.Context(), http.MethodGet, s.origin+"/api/v1"+path, nil))
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	body := assert.Must(io.ReadAll(response.Body))
	if response.StatusCode != http.StatusOK {
		s.t.Fatalf("%s: %d %s", path, response.StatusCode, body)
	}
	return body
}

func decode[T any](s monthStore, path string) (value T) {
	s.t.Helper()
	assert.NoError(s.t, json.Unmarshal(s.get(path), &value))
	return value
}

// riyals writes a sum, which in the demo has one currency at most.
func riyals(sums report.Amounts) string {
	if len(sums) == 0 {
		return ""
	}
	return sums.Money()[0].Amount
}

func headline(t report.Totals) []string {
	return []string{fmt.Sprint(t.Abandoned), fmt.Sprint(t.Sent), fmt.Sprint(t.Recovered.Count), riyals(t.Recovered.Value)}
}

var figurePattern = regexp.MustCompile(`[0-9]+(\.[0-9]+)?`)

// figuresIn returns the numbers in a text, without their separators.
func figuresIn(text string) []string {
	return figurePattern.FindAllString(strings.ReplaceAll(text, ",", ""), -1)
}

// shown returns the first number in each element that a selector finds.
func (s monthStore) shown(selector string) []string {
	texts := browsertest.Eval[[]string](s.b, fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.textContent)`, selector))
	return sliceutil.Map(texts, func(text string) string { return append(figuresIn(text), "")[0] })
}

// checkParts adds up each of a summary's breakdowns.
func (s monthStore) checkParts(f report.Figures) {
	addUp := func(tallies []report.Tally) string {
		count, sum := 0, decimal.Zero
		for _, tally := range tallies {
			if count += tally.Count; len(tally.Value) > 0 {
				sum = sum.Add(tally.Value[0].Amount)
			}
		}
		return fmt.Sprint(count, " ", sum.StringFixed(2))
	}
	recovered := addUp([]report.Tally{f.Totals.Recovered})
	for name, rows := range map[string][]report.Performance{"steps": f.ByStep, "channels": f.ByChannel, "versions": f.ByVersion} {
		sent := addUp(sliceutil.Map(rows, func(row report.Performance) report.Tally { return report.Tally{Count: row.Sent} }))
		assert.Equal(s.t, "the messages of all "+name, sent, fmt.Sprint(f.Totals.Sent, " 0.00"))
		assert.Equal(s.t, "the orders of all "+name,
			addUp(sliceutil.Map(rows, func(row report.Performance) report.Tally { return row.Orders })), recovered)
	}
	assert.Equal(s.t, "the orders of all coupons",
		addUp(sliceutil.Map(f.ByCoupon, func(row report.CouponFigures) report.Tally { return row.Orders })), recovered)
	carts := f.Funnel.Sent
	for _, row := range f.NotReminded {
		carts += row.Count
	}
	assert.Equal(s.t, "the carts that were reminded or not", carts, f.Totals.Abandoned)

	shadow := decode[report.ShadowReport](s, s.path("/reports/shadow"))
	assert.Equal(s.t, "the carts in shadow", shadow.Carts.Count, f.Funnel.InShadow)
	assert.Equal(s.t, "the shadow report's parts",
		addUp([]report.Tally{shadow.BoughtCarts, shadow.NotBought, shadow.StillOpen, shadow.RemindedLater}), addUp([]report.Tally{shadow.Carts}))
}

func (s monthStore) checkOverview(f report.Figures) {
	type day struct {
		Day                             string
		Left, Sent, Withheld, Recovered int
	}
	overview := decode[struct {
		Totals    report.Totals
		Days      []day
		Recovered report.Amounts
	}](s, s.path("/overview"))
	assert.Equal(s.t, "the overview's totals", headline(overview.Totals), headline(f.Totals))
	assert.Equal(s.t, "its revenue", riyals(overview.Recovered), riyals(f.Totals.Recovered.Value))
	assert.Equal(s.t, "its days", overview.Days,
		sliceutil.Map(f.Days, func(d report.DayFigures) day { return day{d.Day, d.Abandoned, d.Sent, d.Withheld, d.Attributed} }))

	type row struct {
		ID     string
		Recent report.Totals
	}
	fleet := decode[struct{ Stores []row }](s, "/fleet").Stores
	listed := fleet[slices.IndexFunc(fleet, func(r row) bool { return r.ID == s.id })]
	assert.Equal(s.t, "the totals in the host's list", headline(listed.Recent), headline(f.Totals))
}

func (s monthStore) checkPages(f report.Figures) {
	reasons := sliceutil.Map(f.NotReminded, func(row report.ReasonTally) string { return fmt.Sprint(row.Count) })
	chart := func() []string {
		return browsertest.Eval[[]string](s.b, `[...document.querySelectorAll(".bars div")].map((day) => day.title)`)
	}
	assert.Equal(s.t, "the totals on Home", s.shown("#totals b"), headline(f.Totals))
	assert.Equal(s.t, "its reasons", s.shown("#not-reminded li > b"), reasons[:min(5, len(reasons))])
	homeChart := chart()

	s.b.Go(s.origin + "/s/" + s.id + "/reports")
	s.b.Screenshot("demo-results")
	assert.Equal(s.t, "the totals on Results", s.shown("#totals b"), headline(f.Totals))
	assert.Equal(s.t, "its reasons", s.shown("#not-reminded li > b"), reasons)
	assert.Equal(s.t, "its chart", chart(), homeChart)

	s.b.Go(s.origin + "/fleet")
	assert.Equal(s.t, "the messages, orders and revenue on the host's page",
		figuresIn(s.b.Text(fmt.Sprintf(`tr:has([href$=%q]) .revenue`, s.id)))[:3],
		[]string{riyals(f.Totals.Recovered.Value), fmt.Sprint(f.Totals.Sent), fmt.Sprint(f.Totals.Recovered.Count)})
}

// exported returns a table's rows, each by its headings.
func (s monthStore) exported(table, query string) []map[string]string {
	text := strings.TrimPrefix(string(s.get(s.path("/exports/"+table+query))), "\ufeff")
	lines := assert.Must(csv.NewReader(strings.NewReader(text)).ReadAll())
	return sliceutil.Map(lines[1:], func(line []string) map[string]string {
		row := map[string]string{}
		for i, cell := range line {
			row[lines[0][i]] = cell
		}
		return row
	})
}

// checkExports counts the figures again from the rows of the period's files.
func (s monthStore) checkExports(f report.Figures) {
	query := fmt.Sprintf("?from=%s&to=%s&attribution=%s", f.From, f.To, f.Attribution)
	var (
		counted       report.Totals
		messages      report.Performance
		revenue, cost decimal.Decimal
	)
	count := func(n *int, counts bool) {
		if counts {
			*n++
		}
	}
	counted.Abandoned = len(s.exported("carts", query))
	for _, m := range s.exported("messages", query) {
		count(&counted.Sent, m["status"] == "sent" || m["status"] == "delivered")
		count(&counted.Withheld, m["status"] == "withheld")
		count(&messages.Delivered, m["status"] == "delivered")
		count(&messages.Read, m["read_at"] != "")
		count(&messages.Clicked, strings.EqualFold(m["clicked"], "true"))
		if m["cost"] != "" {
			cost = cost.Add(decimal.RequireFromString(m["cost"]))
		}
	}
	for _, order := range s.exported("orders", query) {
		if order["attribution"] == "attributed" && (order["standing"] == "paid" || order["standing"] == "payment_not_shown") {
			counted.Recovered.Count++
			revenue = revenue.Add(decimal.RequireFromString(order["total"]))
			counted.Recovered.Value = report.Amounts{{Amount: revenue, Currency: order["currency"]}}
		}
	}
	var table report.Performance
	for _, row := range f.ByChannel {
		table.Delivered, table.Read, table.Clicked = table.Delivered+row.Delivered, table.Read+row.Read, table.Clicked+row.Clicked
	}
	assert.Equal(s.t, "the totals in the files "+query, headline(counted), headline(f.Totals))
	assert.Equal(s.t, "their withheld, delivered, read and clicked messages",
		[]int{counted.Withheld, messages.Delivered, messages.Read, messages.Clicked},
		[]int{f.Totals.Withheld, table.Delivered, table.Read, table.Clicked})
	assert.Equal(s.t, "their cost", cost.StringFixed(2), riyals(f.Revenue.MessageCosts.Total))
}

// checkWeeklyEmails compares an email with the summary and the files of the days that its link leads to. It takes the
// last but one, since a doubtful message of the last days may have been settled after their email.
func (s monthStore) checkWeeklyEmails(mail *fakeproviders.Account) {
	link := regexp.MustCompile(`/s/` + s.id + `/reports(\?\S+)`)
	emails := sliceutil.WithoutFunc(mail.Attempts(), func(a fakeproviders.Attempt) bool { return !link.MatchString(a.Text) })
	if len(emails) < 4 || len(emails) > 5 {
		s.t.Fatalf("the month had %d weekly emails", len(emails))
	}
	email := emails[len(emails)-2]
	query := link.FindStringSubmatch(email.Text)[1]
	week := decode[report.Summary](s, s.path("/reports/summary"+query))
	column := func(f report.Figures) []string {
		figures := headline(f.Totals)
		if week.Totals.Withheld > week.Totals.Sent {
			figures = slices.Insert(figures, 2, fmt.Sprint(f.Totals.Withheld))
		}
		return append(figures, riyals(f.Revenue.MessageCosts.Total), fmt.Sprint(f.Harm.OptOuts))
	}
	var now, before []string
	for line := range strings.SplitSeq(strings.Split(strings.ReplaceAll(email.Text, "\r", ""), "\n\n")[2], "\n") {
		first, second, _ := strings.Cut(line, " (")
		now, before = append(now, append(figuresIn(first), "")[0]), append(before, append(figuresIn(second), "")[0])
	}
	assert.Equal(s.t, "the weekly email "+query, now, column(week.Figures))
	assert.Equal(s.t, "its week before", before, column(*week.Previous))
	s.checkExports(week.Figures)
	s.checkExports(decode[report.Summary](s, s.path("/reports/summary"+query+"&attribution=click")).Figures)
}
