package console

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/awda/awda/internal/base/paging"
	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/consent/importfile"
	"github.com/awda/awda/shop"
)

// rowsPerCause is how many skipped rows the page lists for each cause. The download has them all.
const rowsPerCause = 20

func importRoutes() []Route {
	upload := func(path string, handle handler) Route {
		route := form(path, handle, showImport, "import-consents")
		route.maxBody = importfile.MaxBytes + maxFormBytes
		return route
	}
	return []Route{
		page("/consent/import", showImport, "list-imports"),
		upload("/consent/import", importList),
		upload("/consent/import/export-skipped", exportPreviewedSkips),
		page("/consent/imports/{id}/export-skipped", exportSkips, "export-skipped-rows"),
		form("/consent/imports/{id}/undo", undoImport, nil, "undo-import"),
	}
}

type importPage struct {
	*consent.ImportResult
	DryRun bool
	Past   paging.Page[consent.PastImport]
}

// remarkGroup is the rows that have one cause.
type remarkGroup struct {
	Cause importfile.Cause
	Count int
	Rows  []int
}

func (p importPage) Groups() (all []remarkGroup) {
	place := map[importfile.Cause]int{}
	for _, remark := range p.Remarks {
		if _, seen := place[remark.Cause]; !seen {
			place[remark.Cause], all = len(all), append(all, remarkGroup{Cause: remark.Cause})
		}
		group := &all[place[remark.Cause]]
		if group.Count++; group.Count <= rowsPerCause {
			group.Rows = append(group.Rows, remark.Row)
		}
	}
	return all
}

func showImport(v *visit) error { return v.showImport(importPage{}) }

func (v *visit) showImport(p importPage) (err error) {
	p.Past, err = list(v,
		func(below consent.ImportID, limit int) ([]consent.PastImport, error) {
			return v.Consent.Ledger.Imports(v.ctx, v.store.ID, below, limit)
		},
		func(last consent.PastImport) consent.ImportID { return last.ID })
	if err != nil {
		return err
	}
	return v.show("import", p)
}

// importList previews a file, or imports it if the form carries the code of that preview. The browser sends the file
// both times. If the file or an option has changed in between, the new one is previewed and nothing is imported.
func importList(v *visit) error {
	preview := v.text("preview")
	dryRun := preview == ""
	report, err := v.runImport(preview, dryRun)
	if errors.Is(err, consent.ErrNotPreviewed) {
		dryRun, v.status, v.notice = true, http.StatusConflict, notice{Text: v.t("import.changed"), Tone: careful}
		report, err = v.runImport("", dryRun)
	}
	if err != nil {
		return err
	}
	return v.showImport(importPage{ImportResult: &report, DryRun: dryRun})
}

func (v *visit) runImport(preview string, dryRun bool) (consent.ImportResult, error) {
	file, _, err := v.r.FormFile(importfile.FileField)
	if errors.Is(err, http.ErrMissingFile) || errors.Is(err, http.ErrNotMultipart) {
		return consent.ImportResult{}, shop.Refuse(importfile.FileField, shop.ErrRequired)
	}
	if err != nil {
		return consent.ImportResult{}, err
	}
	defer file.Close()
	v.skipAudit = dryRun
	return v.Consent.Ledger.Import(v.ctx, v.store, consent.Import{
		Job:  v.upload,
		File: file, Source: v.text("source"), Evidence: v.text("evidence"), Actor: v.Actor(), DryRun: dryRun, Preview: preview,
		Options: importfile.Options{
			Channel: shop.Channel(v.text("channel")), OptOuts: v.checked("opt_outs"), AllConsented: v.checked("all_consented"),
			Encoding: v.text("encoding"), Sheet: v.text("sheet"), DateOrder: importfile.DateOrder(v.text("date_order")),
			Column: shop.LatinDigits(v.text("column")), StatusColumn: shop.LatinDigits(v.text("status_column")),
			DateColumn: shop.LatinDigits(v.text("date_column")),
		},
	})
}

// exportPreviewedSkips downloads the rows that a preview skipped. It reads the file again, because a preview stores nothing.
func exportPreviewedSkips(v *visit) error {
	report, err := v.runImport("", true)
	if err != nil {
		return err
	}
	return v.downloadRemarks("preview-skipped.csv", report.Remarks)
}

func exportSkips(v *visit) error {
	id, err := consent.ParseImportID(v.param("id"))
	if err != nil {
		return err
	}
	remarks, err := v.Consent.Ledger.Remarks(v.ctx, v.store.ID, id)
	if err != nil {
		return err
	}
	return v.downloadRemarks(fmt.Sprintf("import-%d-skipped.csv", id), remarks)
}

func (v *visit) downloadRemarks(name string, remarks []importfile.Remark) error {
	return v.download(name, "text/csv; charset=utf-8", func(w http.ResponseWriter) error {
		return consent.WriteRemarks(w, remarks, func(remark importfile.Remark) string {
			reason := v.t("skip." + string(remark.Cause))
			if remark.OtherRow != 0 {
				reason += fmt.Sprintf(" (%s %d)", v.t("import.rows", "Count", 1), remark.OtherRow)
			}
			return reason
		})
	})
}

func undoImport(v *visit) error {
	id, err := consent.ParseImportID(v.param("id"))
	if err != nil {
		return err
	}
	if err := v.Consent.Ledger.Undo(v.ctx, v.store.ID, id, v.Actor()); err != nil {
		return err
	}
	return v.done("/consent/import", "import_undone")
}
