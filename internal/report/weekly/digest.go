package weekly

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/language"
	textmessage "golang.org/x/text/message"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/merchant/mailer"
	"github.com/awda/awda/internal/message"
	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/shop"
)

// writer words a week's figures in a store's language. It uses the labels that the console has for them.
type writer struct {
	words mailer.Words
	store shop.Store
}

func (w writer) digest(f report.Figures, previous *report.Figures, publicURL string) mailer.Digest {
	d := mailer.Digest{
		Title:  w.say("weekly.subject", "Store", cmp.Or(w.store.Name, string(w.store.ID))),
		Lead:   w.say("weekly.days", "From", w.date(f.First()), "To", w.date(f.Last())),
		Table:  w.table(f, previous),
		Link:   publicURL + "/s/" + string(w.store.ID) + "/reports?" + url.Values{"from": {f.From}, "to": {f.To}}.Encode(),
		Action: w.say("weekly.open"),
		Footer: w.say("weekly.footer"),
	}
	if len(f.NotReminded) > 0 {
		top := f.NotReminded[0]
		reason := w.words.Term(w.store.Language, "reason", string(top.Reason))
		d.Notes = append(d.Notes, w.say("weekly.top_reason", "Reason", reason, "Carts", number(top.Count)))
	}
	if unpaid := f.Unpaid; unpaid.Orders.Count > 0 {
		d.Notes = append(d.Notes, w.say("unpaid.beside_totals", "Sent", number(unpaid.Sent), "Recovered", number(unpaid.Recovered.Count)))
	}
	switch {
	case f.Totals.Recovered.Count > 0:
		d.Notes = append(d.Notes, w.say("home.caveat"))
	case w.store.Mode == shop.Shadow:
		d.Notes = append(d.Notes, w.say("obstacle.shadow"))
	}
	return d
}

func (w writer) table(f report.Figures, previous *report.Figures) mailer.Table {
	t := mailer.Table{Now: w.say("weekly.now")}
	if previous != nil {
		t.Before = w.say("weekly.before")
	}
	add := func(label string, figure func(report.Figures) string) {
		row := mailer.Row{Label: w.say(label), Now: figure(f)}
		if previous != nil {
			row.Before = figure(*previous)
		}
		t.Rows = append(t.Rows, row)
	}
	add("totals.abandoned", func(f report.Figures) string { return number(f.Totals.Abandoned) })
	add("totals.sent", func(f report.Figures) string { return number(f.Totals.Sent) })
	if f.Totals.Withheld > f.Totals.Sent { // then it explains why so few were sent
		add("totals.withheld", func(f report.Figures) string { return number(f.Totals.Withheld) })
	}
	add("totals.recovered", func(f report.Figures) string { return number(f.Totals.Recovered.Count) })
	add("totals.revenue", func(f report.Figures) string { return w.sums(f.Totals.Recovered.Value) })
	if cost := f.Revenue.MessageCosts; len(cost.Total) > 0 && cost.Unpriced == 0 {
		add("revenue.costs", func(f report.Figures) string { return w.sums(f.Revenue.MessageCosts.Total) })
	}
	add("harm.opt_outs", func(f report.Figures) string { return number(f.Harm.OptOuts) })
	return t
}

func (w writer) say(key string, pairs ...any) string {
	return w.words.Say(w.store.Language, key, pairs...)
}

func (w writer) date(t time.Time) string {
	return strconv.Itoa(t.Day()) + " " + w.words.Term(w.store.Language, "month", strconv.Itoa(int(t.Month())))
}

func (w writer) sums(amounts report.Amounts) string {
	each := sliceutil.Map(amounts.Money(), func(money shop.Money) string { return message.FormatMoney(money, w.store.Language) })
	return cmp.Or(strings.Join(each, " · "), "–")
}

// number uses Latin digits in both languages, as the console does.
func number(n int) string { return textmessage.NewPrinter(language.English).Sprint(n) }
