// Package sheet writes tables that a spreadsheet opens intact, one row at a time
// and in constant memory. No cell ever becomes a formula.
package sheet

import (
	"encoding/csv"
	"io"
	"regexp"
	"strconv"
	"time"
)

// Cell is one value. The zero value is blank.
type Cell struct {
	kind  kind
	value string
	time  time.Time
}

type kind int

const (
	text kind = iota
	number
	dateTime
)

// Text is a cell that stays as it is, even if it looks like a number or a formula.
func Text[T ~string](value T) Cell { return Cell{value: string(value)} }

// Number is a cell with a plain decimal, or blank for "".
func Number(decimal string) Cell { return Cell{kind: number, value: decimal} }

// Count is a cell with a whole number, or blank for zero.
func Count(n int) Cell {
	if n == 0 {
		return Cell{}
	}
	return Number(strconv.Itoa(n))
}

// Bool is a cell that says true or false.
func Bool(set bool) Cell { return Text(strconv.FormatBool(set)) }

// Time is a cell with a time in a zone, or blank for the zero time.
func Time(t time.Time, zone *time.Location) Cell {
	if t.IsZero() {
		return Cell{}
	}
	return Cell{kind: dateTime, value: t.In(zone).Format(time.DateTime), time: t.In(zone)}
}

// Writer writes a table. The table is whole only once Close has returned nil.
type Writer interface {
	Write(row []Cell) error
	Close() error
}

type csvWriter struct {
	out     *csv.Writer
	heading []string // until it is written
}

// NewCSV returns a Writer of CSV. It writes nothing before its first row or Close.
func NewCSV(w io.Writer, separator rune, heading []string) Writer {
	out := csv.NewWriter(w)
	out.Comma, out.UseCRLF = separator, true
	const byteOrderMark = "\ufeff" // tells Excel that this is UTF-8
	return &csvWriter{out: out, heading: append([]string{byteOrderMark + heading[0]}, heading[1:]...)}
}

func (w *csvWriter) begin() (err error) {
	if w.heading != nil {
		err, w.heading = w.out.Write(w.heading), nil
	}
	return err
}

func (w *csvWriter) Write(row []Cell) error {
	if err := w.begin(); err != nil {
		return err
	}
	fields := make([]string, len(row))
	for i, cell := range row {
		if fields[i] = cell.value; cell.kind == text {
			fields[i] = AsText(cell.value)
		}
	}
	return w.out.Write(fields)
}

func (w *csvWriter) Close() error {
	if err := w.begin(); err != nil {
		return err
	}
	w.out.Flush()
	return w.out.Error()
}

var (
	safeStart = regexp.MustCompile(`^($|\pL|\d\S*@)`)
	// A spreadsheet that expects another separator starts cells in these places too.
	innerFormula = regexp.MustCompile(`([,;\t\r\n][\s"]*)([-=+@＝＋－＠])`)
)

// AsText escapes a text for CSV. It puts an apostrophe before anything that a spreadsheet
// would run as a formula or round as a number.
func AsText(text string) string {
	if !safeStart.MatchString(text) {
		text = "'" + text
	}
	return innerFormula.ReplaceAllString(text, "$1'$2")
}
