package subscribers

import (
	"cmp"
	"context"
	"slices"

	"github.com/awda/awda/workflow/shop"
)

// draft is what a file's rows say, before their addresses and dates are parsed.
type draft struct {
	layout             Layout
	claims             claims
	skipped            []Skip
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
			if err := r.overlooks(c, next); err != nil {
				return draft{}, err
			}
		}
		if cause == "" {
			d.claims.add(claim)
		} else {
			d.skipped = append(d.skipped, Skip{Row: next.number, Cause: cause})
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
		if _, dated := spell(r.cell(i)); dated || answer == yes || answer == left {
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
		if answer := readAnswer(cell); answer == left || answer == returned || answer == never || answer == no && aboutConsent {
			return refuse("status_column", "row %d says %q in column %d; name the column that holds the status, or say %q if every row has consented",
				r.number, r.cell(i), i+1, NoColumn)
		}
	}
	return nil
}

func (o Options) claim(c columns, r row) (claim, Cause) {
	address := r.cell(c.address)
	if c.bare {
		address = r.cell(slices.IndexFunc(r.cells, filled))
	}
	if address == "" {
		return claim{}, NoAddress
	}
	status, date := c.marked(r)
	stated, cause := c.stated(r)
	switch {
	case o.OptOuts:
		status = Revoked
	case status == "" && cause != "":
		return claim{}, cause
	case status == "" || stated == Revoked:
		status = stated
	}
	if status == Bounced && o.Channel != shop.Email {
		return claim{}, NotSubscribed
	}
	// The day that someone joined is not the day that they left.
	if date == "" && (status == Granted || !c.heading(c.date).mentions(ofJoining)) {
		date = r.cell(c.date)
	}
	return claim{r.number, withDialCode(address, r.cell(c.dialCode)), date, status}, ""
}

// stated reads a row's status. A list without statuses is a list of grants.
func (c columns) stated(r row) (Status, Cause) {
	answer := yes
	if c.status != absent {
		answer = readAnswer(r.cell(c.status))
	}
	if slices.Contains(c.optOuts, c.status) && (answer == no || answer == blank) { // it asks the opposite question
		answer = yes
	}
	switch answer {
	case yes, joined:
		if medium := readHeading(r.cell(c.medium)); !medium.mentions(ofOther) && !medium.concerns(c.channel) {
			return "", OtherChannel
		}
		return Granted, ""
	case no, left:
		return Revoked, ""
	case returned:
		return Bounced, ""
	case never:
		return "", NotSubscribed
	case blank:
		return "", NoStatus
	default:
		return "", UnknownStatus
	}
}

// marked returns what a row's opt-out and bounce columns say, with the cell that
// says it if that may be a date.
func (c columns) marked(r row) (status Status, date string) {
	for _, column := range slices.Concat(c.bounces, c.optOuts) {
		cell := r.cell(column)
		answer := readAnswer(cell)
		if answer == blank || answer == no || answer == joined || status == Revoked {
			continue
		}
		if status, date = Revoked, ""; answer == returned || slices.Contains(c.bounces, column) {
			status = Bounced
		}
		if isData(cell) {
			date = cell
		}
	}
	return status, date
}
