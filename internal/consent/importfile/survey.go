package importfile

import (
	"strconv"

	"github.com/awda/awda/internal/consent/words"
)

// surveyedRows is enough to tell what a column holds, without reading a large file twice.
// A no in a later row is not lost, since each grant is checked against its whole row.
const surveyedRows = 1000

// A survey counts the kinds of value that each column holds in a table's first rows.
type survey map[int]tally

type tally struct {
	answers int // the likes of yes and no
	bits    int // 0 and 1, which are answers unless other numbers stand beside them
	numbers int
	data    int // addresses and dates
	texts   int
}

// surveyValues leaves a table's errors for the full reading to meet.
func surveyValues(rows table, h header) survey {
	s, seen := survey{}, 0
	for r, err := range rows {
		if err != nil || seen == surveyedRows {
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

func (t tally) with(cell string) tally {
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

// holdsCounts reports whether a 0 in a column is a quantity, and not a no.
func (s survey) holdsCounts(column int) bool {
	return s[column].numbers+s[column].data > 0 && s[column].answers == 0
}

// holdsAnswers reports whether a column is mostly the likes of yes and no, and has no address or date.
func (s survey) holdsAnswers(column int, h heading) bool {
	t := s[column]
	if t.answers == 0 && h.role() == addresses && !h.mentions(ofNamedChannel) {
		return false // a 0 or a 1 under "Phone" is a bad number
	}
	answers := t.answers + t.bits
	return answers > 0 && answers >= t.texts+t.numbers && t.data == 0 && !s.holdsCounts(column)
}
