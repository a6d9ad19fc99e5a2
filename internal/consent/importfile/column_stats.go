package importfile

import (
	"strconv"

	"github.com/awda/awda/internal/consent/words"
)

// sampledRows is enough rows to tell what a column contains, without reading a large file
// twice. A no in a later row is not missed, since checkGrant looks at every grant's whole row.
const sampledRows = 1000

// columnStats counts the kinds of value that each column has in a table's first rows.
type columnStats map[int]valueCounts

type valueCounts struct {
	answers int // answers such as yes and no
	bits    int // 0 and 1, which are answers unless other numbers stand beside them
	numbers int
	data    int // addresses and dates
	texts   int
}

// sampleColumns counts the values in a table's first rows. It ignores the table's errors, since readRows reports them.
func sampleColumns(rows table, h header) columnStats {
	s, seen := columnStats{}, 0
	for r, err := range rows {
		if err != nil || seen == sampledRows {
			break
		}
		if r.number <= h.number {
			continue
		}
		seen++
		for i := range min(len(r.cells), len(h.cells)) {
			s[i] = s[i].with(r.cell(i))
		}
	}
	return s
}

func (t valueCounts) with(cell string) valueCounts {
	switch answer := readAnswer(cell); {
	case answer == blank:
	case answer != unclear && isNumber(cell):
		t.bits++
	case answer != unclear:
		t.answers++
	case isData(cell):
		t.data++
	case isNumber(cell):
		t.numbers++
	default:
		t.texts++
	}
	return t
}

func isNumber(cell string) bool {
	_, err := strconv.ParseFloat(words.Plain(cell), 64)
	return err == nil
}

// hasQuantities reports whether a 0 in a column is a quantity, and not a no.
func (s columnStats) hasQuantities(column int) bool {
	return s[column].numbers+s[column].data > 0 && s[column].answers == 0
}

// hasAnswers reports whether a column is mostly answers such as yes and no, and has no address or date.
func (s columnStats) hasAnswers(column int, h heading) bool {
	t := s[column]
	if t.answers == 0 && h.role() == addresses && !h.mentions(ofNamedChannel) {
		return false // a 0 or a 1 under "Phone" is a bad number
	}
	answers := t.answers + t.bits
	return answers > 0 && answers >= t.texts+t.numbers && t.data == 0 && !s.hasQuantities(column)
}
