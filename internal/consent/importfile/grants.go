package importfile

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/awda/awda/shop"
)

// checkGrant refuses the file if a row that looks like a grant has another cell that may
// deny consent. Otherwise a column that was not recognised could turn a no into a grant.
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

// unstatedConsent finds the rows that would be recorded as grants, although neither the row nor the caller says that
// they consented. Being a customer is not consent, even for an active one, and neither is never having opted out.
type unstatedConsent struct {
	silentRow    int  // the first grant that has no status
	activeRow    int  // the first grant whose "active" may be the state of an account
	unsubscribed bool // the status column says so somewhere, which shows that its "active" means subscribed
}

func (u *unstatedConsent) note(o Options, c columns, r row, status Status) {
	if o.AllConsented {
		return
	}
	answer, h := readAnswer(r.cell(c.status)), c.heading(c.status)
	u.unsubscribed = u.unsubscribed || answer == left
	switch {
	case status != Granted:
	case slices.ContainsFunc(c.optOuts, func(i int) bool { return readAnswer(r.cell(i)) == joined }):
	case !c.hasStatus():
		u.silentRow = cmp.Or(u.silentRow, r.number)
	case answer == active && o.StatusColumn == "" && !h.speaksOfConsent():
		u.activeRow = cmp.Or(u.activeRow, r.number)
	}
}

// err refuses the file if it has such a row. It must be called after
// the last row, since any row may show what the status column means.
func (u *unstatedConsent) err() error {
	switch {
	case u.silentRow != 0:
		return shop.Refuse("all_consented", errNoConsentColumn(u.silentRow))
	case u.activeRow != 0 && !u.unsubscribed:
		return shop.Refuse("all_consented", errAccountStateColumn(u.activeRow))
	}
	return nil
}
