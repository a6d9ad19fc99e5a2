package importfile

import (
	"slices"

	"github.com/awda/awda/shop"
)

// readRow reads what one row says, or why it says nothing.
func (o Options) readRow(c columns, r row) (rawEntry, Cause) {
	address := r.cell(c.address)
	if c.bare {
		address = r.cell(slices.IndexFunc(r.cells, filled))
	}
	if address == "" {
		return rawEntry{}, NoAddress
	}
	stated, cause := c.statedStatus(r)
	status, date := c.markedStatus(r, stated)
	if o.OptOuts {
		stated = Revoked
	}
	if weight[stated] > weight[status] {
		if status == Bounced {
			date = "" // the day of a bounce is not the day of an opt-out
		}
		status = stated
	}
	switch {
	case status == "":
		return rawEntry{}, cause
	case status == Bounced && o.Channel != shop.Email:
		return rawEntry{}, NotSubscribed
	}
	// For an opt-out, a column called "Date" may just as well be the day of joining
	// or of the last order. So it dates an opt-out only if its name says so.
	ownDate := date != "" || status == Granted || status != Declined && c.heading(c.date).mentions(ofOptOut)
	if date == "" {
		date = r.cell(c.date)
	}
	return rawEntry{r.number, withDialCode(address, r.cell(c.dialCode)), date, status, ownDate}, ""
}

var statusOf = map[answer]Status{
	yes: Granted, active: Granted, joined: Granted, no: Declined, inactive: Declined, withheld: Declined,
	ended: Unsubscribed, suspended: Unsubscribed, left: Unsubscribed, suppressed: Revoked, returned: Bounced,
}

// statedStatus reads a row's status column. If the list has none, the row
// counts as a grant, which the caller must confirm with AllConsented.
func (c columns) statedStatus(r row) (Status, Cause) {
	answer := yes
	if c.hasStatus() {
		answer = readAnswer(r.cell(c.status))
	}
	status, medium := statusOf[answer], readHeading(r.cell(c.medium))
	switch {
	case answer == never:
		return "", NotSubscribed
	case answer == blank:
		return "", NoStatus
	case status == "":
		return "", UnknownStatus
	case status != Revoked && status != Bounced && !medium.mentions(ofOther) && !medium.concerns(c.channel):
		return "", OtherChannel
	}
	return status, ""
}

// markedStatus returns the heaviest status that a row's opt-out and bounce columns
// give. It also returns the date in those columns, if there is exactly one.
func (c columns) markedStatus(r row, stated Status) (status Status, date string) {
	var dates []string
	for _, column := range slices.Concat(c.bounces, c.optOuts) {
		mark := c.mark(column, r.cell(column), stated)
		if mark == "" || weight[mark] < weight[status] {
			continue
		}
		if mark != status {
			status, dates = mark, nil
		}
		if isData(r.cell(column)) {
			dates = append(dates, r.cell(column))
		}
	}
	if len(dates) == 1 {
		date = dates[0]
	}
	return status, date
}

// mark reads one cell of an opt-out or bounce column, in which anything but a no counts.
func (c columns) mark(column int, cell string, stated Status) Status {
	switch answer, heading := readAnswer(cell), c.heading(column); {
	case answer == blank || answer == no || answer == inactive || answer == joined:
		return ""
	case answer == returned || slices.Contains(c.bounces, column):
		return Bounced
	case answer == suppressed:
		return Revoked
	case stated == Unsubscribed && isData(cell) && !heading.mentions(ofBlock): // it only dates the row's status
		return Unsubscribed
	default:
		return heading.optOut()
	}
}
