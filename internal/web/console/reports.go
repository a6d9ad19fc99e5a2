package console

import (
	"cmp"
	"net/http"
	"net/url"

	"github.com/awda/awda/internal/base/audit"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/shop"
)

func reportRoutes() []Route {
	return []Route{
		datedPage("/reports", showResults, showPeriod, "get-summary"),
		form("/reports/holdout", saveHoldout, showResults, "set-holdout"),
		page("/reports/tests", showTests, "list-ab-tests"),
		form("/reports/tests/{id}/adopt", adoptVariant, showTests, "adopt-variant"),
		datedPage("/reports/shadow", showShadow, showPeriod, "get-shadow-report"),
		datedPage("/reports/data", showData, showData, "get-prices"),
		form("/reports/prices", savePrices, showData, "set-prices"),
		datedPage("/reports/export", exportTable, showData, "export-table"),
		datedPage("/health/engine", showEngine, showEnginePeriod, "get-summary"),
		form("/policy/draft/backtest", backtestDraft, nil, "backtest-policy"),
	}
}

// datedPage is a page that takes a period. If the period is refused, the redisplay handler shows why.
func datedPage(path string, handle, redisplay handler, operation access.Operation) Route {
	route := page(path, handle, operation)
	route.redisplay = redisplay
	return route
}

func (v *visit) reportQuery() report.Query {
	return report.Query{
		From: shop.LatinDigits(v.text("from")), To: shop.LatinDigits(v.text("to")), Window: v.text("window"), Attribution: v.text("attribution"),
	}
}

// inPeriod adds the period that the visitor chose to a path, so that it holds from one report's page to the next.
func (v *visit) inPeriod(path string) string {
	chosen := url.Values{}
	for _, name := range []string{"from", "to", "window", "attribution"} {
		if value := v.r.URL.Query().Get(name); value != "" {
			chosen.Set(name, value)
		}
	}
	if len(chosen) == 0 {
		return path
	}
	return path + "?" + chosen.Encode()
}

func (r *renderer) inPeriod(path string) string { return r.visit.inPeriod(path) }

// fillPeriod fills the period's form with the days that a report turned out to cover.
func (v *visit) fillPeriod(p report.Period) {
	v.form.Set("from", p.From)
	v.form.Set("to", p.To)
	v.form.Set("window", p.Window.String())
	v.form.Set("attribution", string(p.Attribution))
}

// showPeriod shows only the form for the period, with what is wrong with it.
func showPeriod(v *visit) error {
	months, err := v.Reports.KeptMonths(v.ctx, v.store.ID)
	if err != nil {
		return err
	}
	return v.show("period", months)
}

func showResults(v *visit) error {
	summary, err := v.Reports.Summary(v.ctx, v.store, v.reportQuery())
	if err != nil {
		return err
	}
	months, err := v.Reports.KeptMonths(v.ctx, v.store.ID)
	if err != nil {
		return err
	}
	v.fillPeriod(summary.Period)
	v.prefillHoldout(summary.Lift)
	return v.show("results", results{Summary: summary, Months: months})
}

func showTests(v *visit) error {
	tests, err := v.Reports.Tests(v.ctx, v.store)
	if err != nil {
		return err
	}
	return v.show("tests", tests)
}

func adoptVariant(v *visit) error {
	if _, err := v.Stores.Adopt(v.ctx, v.store.ID, v.version(), v.text("variant"), v.edition()); err != nil {
		return err
	}
	return v.done("/reports/tests", "adopted")
}

func showShadow(v *visit) error {
	shadow, err := v.Reports.Shadow(v.ctx, v.store, v.reportQuery())
	if err != nil {
		return err
	}
	v.fillPeriod(shadow.Period)
	return v.show("shadow_report", shadow)
}

// showEngine shows the figures of a summary that say how Awda works, and not what the store gained.
func showEngine(v *visit) error {
	summary, err := v.Reports.Summary(v.ctx, v.store, v.reportQuery())
	if err != nil {
		return err
	}
	v.fillPeriod(summary.Period)
	return v.show("engine", summary)
}

func showEnginePeriod(v *visit) error { return v.show("engine", nil) }

func showData(v *visit) error {
	prices, err := v.Reports.Prices(v.ctx, v.store)
	if err != nil {
		return err
	}
	if period, err := v.Reports.Period(v.store, v.reportQuery()); err == nil {
		v.fillPeriod(period)
	} else if v.problems == nil {
		return err
	}
	saved := map[string]string{
		"currency": prices.Currency, "whatsapp": prices.WhatsApp, "whatsapp_answer": prices.WhatsAppAnswer,
		"whatsapp_utility": prices.WhatsAppUtility, "sms": prices.SMS, "email": prices.Email,
	}
	for name, value := range saved {
		v.prefill("price."+name, value)
	}
	v.prefill("format", string(report.XLSX))
	return v.show("data", []report.Table{report.Carts, report.Messages, report.Orders, report.UnpaidOrders, report.PaymentMessages})
}

func savePrices(v *visit) error {
	price := func(name string) string { return shop.LatinDigits(v.text("price." + name)) }
	err := v.Reports.SetPrices(v.ctx, v.store.ID, report.Prices{
		Currency: price("currency"), WhatsApp: price("whatsapp"), WhatsAppAnswer: price("whatsapp_answer"),
		WhatsAppUtility: price("whatsapp_utility"), SMS: price("sms"), Email: price("email"),
	})
	if err != nil {
		return shop.PrefixFields(err, "price.")
	}
	return v.done(v.inPeriod("/reports/data"), "saved")
}

func exportTable(v *visit) error {
	table, format := cmp.Or(report.Table(v.text("table")), report.Carts), cmp.Or(report.Format(v.text("format")), report.CSV)
	audit.Note(v.ctx, audit.Table, table)
	export, err := v.Reports.Export(v.store, table, format, v.reportQuery())
	if err != nil {
		return err
	}
	return v.download(export.Name, export.MediaType, func(w http.ResponseWriter) error { return export.Write(v.ctx, w) })
}

// backtestDraft is loaded separately from the draft's page, because a backtest of a large store takes long.
func backtestDraft(v *visit) error {
	draft, err := v.Stores.Draft(v.ctx, v.store.ID)
	if err != nil {
		return err
	}
	backtest, err := v.Reports.Backtest(v.ctx, v.store, draft.Document)
	if err != nil {
		return err
	}
	return v.showPart("backtest", backtestPart{backtest})
}
