package console

import (
	"errors"
	"net/http"

	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/consent/subscribers"
	"github.com/awda/awda/workflow/shop"
)

// rowsPerCause is how many of the skipped rows are named.
const rowsPerCause = 20

type importPage struct {
	*consent.Report
	DryRun bool
}

// skips are the rows that were skipped for one cause.
type skips struct {
	Cause subscribers.Cause
	Count int
	Rows  []int
}

func (p importPage) Skips() (all []skips) {
	place := map[subscribers.Cause]int{}
	for _, skip := range p.Skipped {
		if _, seen := place[skip.Cause]; !seen {
			place[skip.Cause], all = len(all), append(all, skips{Cause: skip.Cause})
		}
		group := &all[place[skip.Cause]]
		if group.Count++; group.Count <= rowsPerCause {
			group.Rows = append(group.Rows, skip.Row)
		}
	}
	return all
}

func showImport(v *visit) error { return v.show("import", importPage{}) }

// importList only previews until it is confirmed. The page keeps the file, and sends it both times.
func importList(v *visit) error {
	file, _, err := v.r.FormFile(subscribers.FileField)
	if errors.Is(err, http.ErrMissingFile) || errors.Is(err, http.ErrNotMultipart) {
		return refuse(subscribers.FileField, "is required")
	}
	if err != nil {
		return err
	}
	defer file.Close()
	dryRun := !v.ticked("confirm")
	v.changedNothing = dryRun
	report, err := v.Consents.Import(v.ctx, v.store, consent.Import{
		File: file, Source: v.text("source"), Evidence: v.text("evidence"), Actor: v.Actor(), DryRun: dryRun,
		Options: subscribers.Options{
			Channel: shop.Channel(v.text("channel")), OptOuts: v.ticked("opt_outs"), Encoding: v.text("encoding"), Sheet: v.text("sheet"),
			Column: shop.Digits(v.text("column")), StatusColumn: shop.Digits(v.text("status_column")), DateColumn: shop.Digits(v.text("date_column")),
			DateOrder: subscribers.DateOrder(v.text("date_order")),
		},
	})
	if err != nil {
		return err
	}
	return v.show("import", importPage{Report: &report, DryRun: dryRun})
}
