package importfile

import (
	"slices"
	"strconv"
	"strings"

	"github.com/awda/awda/shop"
)

const absent = -1

// columns says where a table keeps what.
type columns struct {
	header
	channel  shop.Channel
	headings []heading
	values   columnStats

	address, status, date, dialCode, medium int
	optOuts, bounces                        []int
	doubtful                                []int // their names speak of opting out, and of something unknown
}

func (o Options) chooseColumns(h header, values columnStats) (c columns, err error) {
	c = columns{header: h, channel: o.Channel, values: values, dialCode: absent, medium: absent}
	for i, name := range h.cells {
		heading := readHeading(name)
		if values.hasAnswers(i, heading) {
			heading = heading.withAnswers()
		}
		c.headings = append(c.headings, heading)
		switch role := heading.role(); {
		case role == optOutMarks && heading.sharesAddress(o.Channel):
			c.optOuts = append(c.optOuts, i)
		case heading.mentions(ofOptOut) && heading.sharesAddress(o.Channel):
			c.doubtful = append(c.doubtful, i)
		case !heading.concerns(o.Channel):
		case role == bounceMarks:
			c.bounces = append(c.bounces, i)
		case role == dialCodes && o.Channel != shop.Email:
			c.dialCode = i
		case role == channels:
			c.medium = i
		}
	}
	if c.address, err = c.choose(addresses, "column", o.Column); err != nil {
		return c, err
	}
	if c.address == absent && !h.bare {
		return c, shop.Refuse("column", errNoAddressColumn(h.number, kindOfAddress(o.Channel), quoted(h.cells)))
	}
	if c.date, err = c.choose(dates, "date_column", o.DateColumn); err != nil {
		return c, err
	}
	if o.OptOuts {
		c.status = absent
		return c, nil
	}
	if c.status, err = c.choose(statuses, "status_column", o.StatusColumn); err != nil {
		return c, err
	}
	if slices.Contains(c.doubtful, c.status) { // the caller vouches for it
		c.optOuts = append(c.optOuts, c.status)
	}
	// Leaving SMS says nothing against WhatsApp, or the reverse, in a list that has a status for each.
	if c.heading(c.status).names(o.Channel) {
		c.optOuts = slices.DeleteFunc(c.optOuts, func(i int) bool {
			return !c.headings[i].concerns(o.Channel) && c.headings[i].optOut() == Unsubscribed
		})
	}
	// Consent to email is not consent to SMS.
	other := slices.IndexFunc(c.cells, func(name string) bool { return readHeading(name).role() == statuses })
	if c.status == absent && other != absent && !c.heading(other).concerns(o.Channel) && o.StatusColumn == "" {
		return c, shop.Refuse("status_column", errOtherChannelColumn(strconv.Quote(h.cell(other)), o.Channel))
	}
	return c, nil
}

// choose returns the column that an option names, or else the one that best fits a role.
func (c columns) choose(role role, option, named string) (int, error) {
	if strings.EqualFold(named, NoColumn) {
		return absent, nil
	}
	if number, err := strconv.Atoi(named); err == nil && 1 <= number && number <= len(c.cells) {
		return number - 1, nil
	}
	var best []int
	bestFit := 1
	for i, heading := range c.headings {
		fit := 0
		if named == "" && heading.role() == role {
			fit = heading.fit(c.channel)
		} else if named != "" && sameHeading(c.cells[i], named) {
			fit = 1
		}
		if fit > bestFit {
			best, bestFit = nil, fit
		}
		if fit == bestFit {
			best = append(best, i)
		}
	}
	switch {
	case len(best) == 1:
		return best[0], nil
	case len(best) > 1:
		first := strconv.Quote(c.cell(best[0]))
		second := strconv.Quote(c.cell(best[1]))
		return absent, shop.Refuse(option, errAmbiguousColumn(first, best[0]+1, second, best[1]+1))
	case named == "":
		return absent, nil
	case c.bare:
		return absent, shop.Refuse(option, errColumnWithoutHeader)
	}
	return absent, shop.Refuse(option, errUnknownColumn(quoted(c.cells)))
}

func (c columns) hasStatus() bool { return c.status != absent && !slices.Contains(c.optOuts, c.status) }

func (c columns) layout() Layout {
	return Layout{HeaderRow: c.number, Column: c.cell(c.address), StatusColumn: c.cell(c.status), DateColumn: c.cell(c.date)}
}

func (c columns) heading(column int) heading {
	if column < 0 || column >= len(c.headings) {
		return 0
	}
	return c.headings[column]
}
