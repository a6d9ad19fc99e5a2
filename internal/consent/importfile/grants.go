package importfile

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/awda/awda/shop"
)

// checkGrant refuses a row that would be taken for consent only because the column
// that says otherwise was not recognised.
func (o Options) checkGrant(c columns, r row) error {
	if c.bare && r.width() > 1 {
		return shop.Refuse(FileField, errFileWithoutHeader(r.number))
	}
	for _, i := range c.doubtful {
		answer := readAnswer(r.cell(i))
		if _, dated := splitDate(r.cell(i)); dated || answer == yes || answer == active || answer.refuses() {
			return shop.Refuse(FileField, errPossibleOptOut(r.number, strconv.Quote(c.cell(i))))
		}
	}
	if c.bare || o.StatusColumn != "" {
		return nil
	}
	for i := range r.cells {
		if c.mayWithhold(i, r.cell(i)) {
			return shop.Refuse("status_column",
				errStatusInOtherColumn(r.number, strconv.Quote(r.cell(i)), strconv.Quote(c.cell(i)), i+1))
		}
	}
	return nil
}

// mayWithhold reports whether a cell that is not the row's status may deny consent to the list's channel.
func (c columns) mayWithhold(column int, cell string) bool {
	h, status := c.heading(column), c.heading(c.status)
	if column == c.status || column == c.address || isData(cell) ||
		h.mentions(ofOptOut) || h.role() == bounceMarks || !h.concerns(c.channel) {
		return false
	}
	aboutConsent := h.mentions(ofPermission) || h.mentions(ofMedium) && !h.unrelated()
	// The channel's own status beats a general one, such as Newsletter.
	beaten := status.names(c.channel) && status.speaksOfConsent() && h.role() == statuses && !h.mentions(ofMedium)
	switch readAnswer(cell) {
	case suppressed:
		return true
	case left, suspended:
		return !beaten || !aboutConsent
	case withheld:
		return !beaten
	case no:
		quantity := isNumber(cell) && c.values.hasQuantities(column)
		return !beaten && (aboutConsent || !h.unrelated() && !quantity)
	case inactive, ended:
		return !beaten && aboutConsent
	case returned, never:
		return !status.speaksOfConsent()
	default:
		return false
	}
}

// A unstatedConsent finds the rows that would be taken for consent although neither they nor the
// caller say so. Being a customer is not consent, even an active one, and neither is not having opted out.
type unstatedConsent struct {
	silentRow    int  // the first grant that has no status
	activeRow    int  // the first grant whose "active" may be the state of an account
	unsubscribed bool // the status column says so somewhere, which shows that its "active" means subscribed
}

func (p *unstatedConsent) note(o Options, c columns, r row, status Status) {
	if o.AllConsented {
		return
	}
	answer, h := readAnswer(r.cell(c.status)), c.heading(c.status)
	p.unsubscribed = p.unsubscribed || answer == left
	switch {
	case status != Granted:
	case slices.ContainsFunc(c.optOuts, func(i int) bool { return readAnswer(r.cell(i)) == joined }):
	case !c.hasStatus():
		p.silentRow = cmp.Or(p.silentRow, r.number)
	case answer == active && o.StatusColumn == "" && !h.speaksOfConsent():
		p.activeRow = cmp.Or(p.activeRow, r.number)
	}
}

// err is asked for after the last row, since any row may show what the status column means.
func (p *unstatedConsent) err() error {
	switch {
	case p.silentRow != 0:
		return shop.Refuse("all_consented", errNoConsentColumn(p.silentRow))
	case p.activeRow != 0 && !p.unsubscribed:
		return shop.Refuse("all_consented", errAccountStateColumn(p.activeRow))
	}
	return nil
}
