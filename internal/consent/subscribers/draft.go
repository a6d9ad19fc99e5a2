package subscribers

import (
	"cmp"
	"context"
	"slices"
)

// draft is what a file's rows say, before their addresses and dates are parsed.
type draft struct {
	layout             Layout
	claims             claims
	skipped            []Remark
	workbook, date1904 bool
}

func (r Reader) collect(ctx context.Context, rows table, h header) (draft, error) {
	if !h.found() {
		return draft{}, r.explainNoHeader(rows)
	}
	c, err := r.chooseColumns(h)
	if err != nil {
		return draft{}, err
	}
	d, seen := draft{layout: c.layout()}, 0
	for next, err := range rows {
		if err != nil {
			return draft{}, err
		}
		if seen++; seen > MaxRows+1 {
			return draft{}, errTooManyRows
		}
		if seen%progressEvery == 0 && r.OnRead != nil {
			r.OnRead(seen)
		}
		if next.number <= h.number {
			continue
		}
		if err := ctx.Err(); err != nil {
			return draft{}, err
		}
		claim, cause := r.claim(c, next)
		if claim.status == Granted {
			if err := cmp.Or(r.overlooks(c, next), r.presumes(c, next)); err != nil {
				return draft{}, err
			}
		}
		if cause == "" {
			d.claims.add(claim)
		} else {
			d.skipped = append(d.skipped, Remark{Row: next.number, Cause: cause})
		}
	}
	return d, nil
}

func (o Options) explainNoHeader(rows table) error {
	for _, err := range rows {
		return cmp.Or(err, refuse("column", "no header in the first %d rows means %s; add one, or name the column",
			maxTitleRows, kindOfAddress(o.Channel)))
	}
	return refuse(FileField, "is empty")
}

// overlooks refuses a row that would be taken for consent only because the column
// that says otherwise was not recognised.
func (o Options) overlooks(c columns, r row) error {
	if c.bare && r.width() > 1 {
		return refuse(FileField, "has no header, yet row %d has several columns; add a header that names them", r.number)
	}
	for _, i := range c.doubtful {
		answer := readAnswer(r.cell(i))
		if _, dated := spell(r.cell(i)); dated || answer == yes || answer.refuses() {
			return refuse(FileField, "may hold an opt-out in row %d, under %q; rename that column to Unsubscribed if so, and otherwise remove it",
				r.number, c.cell(i))
		}
	}
	if c.bare || o.StatusColumn != "" || c.heading(c.status).mentions(ofConsent|ofMarketing) {
		return nil
	}
	for i, cell := range r.cells {
		heading := c.heading(i)
		if heading.mentions(ofOptOut) || heading.role() == bounceMarks || !heading.concerns(o.Channel) || isData(cell) {
			continue
		}
		// A column called WhatsApp may hold yes and no.
		aboutConsent := heading.mentions(ofConsent|ofMarketing|ofWish) || heading.role() == addresses && i != c.address
		answer := readAnswer(cell)
		if answer.refuses() || answer == returned || answer == never || (answer == no || answer == ended) && aboutConsent {
			return refuse("status_column", "row %d says %q in column %d; name the column that holds the status, or say %q if every row has consented",
				r.number, r.cell(i), i+1, NoColumn)
		}
	}
	return nil
}

// presumes refuses a row that would be taken for consent although neither it nor the
// caller says so. Being a customer is not consent, and neither is not having opted out.
func (o Options) presumes(c columns, r row) error {
	hasStatus := c.status != absent && !slices.Contains(c.optOuts, c.status)
	if o.AllConsented || hasStatus || slices.ContainsFunc(c.optOuts, func(i int) bool { return readAnswer(r.cell(i)) == joined }) {
		return nil
	}
	return refuse("all_consented",
		"no column says that row %d has consented, and a list of customers is not consent; state that all on it agreed only if they did",
		r.number)
}
