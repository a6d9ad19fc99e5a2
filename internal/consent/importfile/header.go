package importfile

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/awda/awda/internal/consent/words"
	"github.com/awda/awda/shop"
)

const (
	maxTitleRows    = 50
	maxHeadingBytes = 200
	minDataDigits   = 5 // more than a year has
)

// A table yields its rows that are not empty, and starts from the top each time that
// it is ranged over. A row's cells are valid only until the next row is yielded.
type table = iter.Seq2[row, error]

type row struct {
	number int
	cells  []string
}

// cell returns a cell's trimmed text, or "" if the column is absent or the row is too short.
func (r row) cell(column int) string {
	if column < 0 || column >= len(r.cells) {
		return ""
	}
	return strings.TrimSpace(r.cells[column])
}

func (r row) empty() bool { return !slices.ContainsFunc(r.cells, filled) }

func (r row) width() (n int) {
	for _, cell := range r.cells {
		if filled(cell) {
			n++
		}
	}
	return n
}

func filled(cell string) bool { return strings.TrimSpace(cell) != "" }

// isData reports whether a cell looks like an address or a date, and not like a heading or an answer.
func isData(cell string) bool {
	digits := 0
	for _, r := range cell {
		if unicode.IsDigit(r) {
			digits++
		}
	}
	return digits >= minDataDigits || strings.Contains(cell, "@")
}

// header is the row that names a table's columns.
type header struct {
	row
	bare bool // the table has none, and is a single column of addresses
}

func (h header) found() bool { return h.number != 0 || h.bare }

func (h header) beats(other header) bool {
	return h.found() && !other.found() || h.width() > other.width()
}

// findHeader finds the header among a table's first rows. It skips titles, which may themselves
// mention phones or email. It ignores the table's errors, since readRows reports them.
func (o Options) findHeader(rows table) (best header) {
	var first header
	seen, bare, listed := 0, false, false
	for r, err := range rows {
		if seen++; err != nil || seen > maxTitleRows {
			break
		}
		if o.hasAddress(r) {
			if best.found() {
				break
			}
			bare, listed = bare || r.width() == 1, true
			continue
		}
		switch {
		case slices.ContainsFunc(r.cells, o.isAddressHeading):
			if r.width() > best.width() || best.width() == 1 && !slices.ContainsFunc(r.cells, isData) {
				best.row = row{r.number, slices.Clone(r.cells)}
			}
		case !listed && r.width() > first.width():
			first.row = row{r.number, slices.Clone(r.cells)}
		}
	}
	if _, err := strconv.Atoi(o.Column); err == nil && !best.found() && !bare {
		return first // the caller knows the columns, although their names say nothing
	}
	best.bare = bare && !best.found()
	return best
}

func (o Options) hasAddress(r row) bool {
	return slices.ContainsFunc(r.cells, func(cell string) bool {
		if !isData(cell) {
			return false
		}
		_, cause := parseAddress(o.Channel, cell, false)
		return cause == "" || cause == Damaged
	})
}

func (o Options) isAddressHeading(cell string) bool {
	return o.namesColumn(cell) || readHeading(cell).role() == addresses
}

func (o Options) namesColumn(cell string) bool { return o.Column != "" && sameHeading(cell, o.Column) }

func sameHeading(cell, name string) bool {
	return len(cell) <= maxHeadingBytes && filled(cell) && words.Fold(cell) == words.Fold(name)
}

func kindOfAddress(channel shop.Channel) string {
	if channel == shop.Email {
		return `email addresses, such as "Email" or "البريد الإلكتروني"`
	}
	return `phone numbers, such as "Mobile" or "رقم الجوال"`
}

// quoted lists the first few names.
func quoted(names []string) string {
	const most = 20
	shown := make([]string, 0, most+1)
	for _, name := range names[:min(len(names), most)] {
		shown = append(shown, strconv.Quote(name[:min(len(name), maxHeadingBytes)]))
	}
	if len(names) > most {
		shown = append(shown, "…")
	}
	return strings.Join(shown, ", ")
}
