package importfile

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/awda/awda/shop"
)

const (
	separators   = ",;\t|"
	maxLineBytes = 1 << 20
)

// readText reads CSV, with the separator that gives it the widest header.
func (r Reader) readText(ctx context.Context, content []byte, fallback encoding.Encoding) (rawList, error) {
	text, err := decode(content, fallback)
	if err != nil {
		return rawList{}, err
	}
	var best header
	var rows table
	for _, separator := range separators {
		candidate := delimited(text, separator)
		if found := r.findHeader(candidate); rows == nil || found.beats(best) {
			best, rows = found, candidate
		}
	}
	return r.readRows(ctx, rows, best)
}

// decode returns UTF-8 whose lines all end in a line feed.
func decode(content []byte, fallback encoding.Encoding) ([]byte, error) {
	if fallback == nil || utf8.Valid(content) {
		fallback = encoding.Nop
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(fallback.NewDecoder()), content)
	if err != nil {
		return nil, shop.Refuse("encoding", errWrongEncoding)
	}
	for i, c := range text {
		if c == '\r' && (i+1 == len(text) || text[i+1] != '\n') { // as Excel for Mac ends lines
			text[i] = '\n'
		}
	}
	number := 0
	for line := range bytes.Lines(text) {
		switch number++; {
		case bytes.IndexByte(line, 0) >= 0:
			return nil, shop.Refuse(FileField, errFileNotText)
		case !utf8.Valid(line):
			return nil, shop.Refuse("encoding", errFileNotUTF8(number))
		case len(line) > maxLineBytes:
			return nil, shop.Refuse(FileField, errFileLineTooLong(number))
		}
	}
	return text, nil
}

func delimited(text []byte, separator rune) table {
	return func(yield func(row, error) bool) {
		source := &rowLimiter{text: bytes.NewReader(text)}
		records := newCSVReader(source, separator)
		records.LazyQuotes = true // for ="0551234567", and for quotes in names
		innerLines := 0
		for {
			start := records.InputOffset()
			source.taken = 0
			cells, err := records.Read()
			if errors.Is(err, io.EOF) {
				return
			}
			if errors.Is(err, errEndlessRow) {
				above := text[:len(text)-len(bytes.TrimLeft(text[start:], "\r\n"))]
				yield(row{}, unclosedQuote(bytes.Count(above, []byte("\n"))+1-innerLines))
				return
			}
			if err != nil {
				yield(row{}, shop.Refuse(FileField, errFileNotCSV(err.Error())))
				return
			}
			line, _ := records.FieldPos(0)
			next, breaks := row{number: line - innerLines, cells: cells}, 0
			for _, cell := range cells {
				breaks += strings.Count(cell, "\n")
			}
			// With LazyQuotes, a quotation mark that is never closed would swallow
			// the rows below it. So a row of several lines is read again strictly.
			if innerLines += breaks; breaks > 0 {
				if _, err := newCSVReader(bytes.NewReader(text[start:records.InputOffset()]), separator).Read(); err != nil {
					yield(row{}, unclosedQuote(next.number))
					return
				}
			}
			if !next.empty() && !yield(next, nil) {
				return
			}
		}
	}
}

func unclosedQuote(row int) error {
	return shop.Refuse(FileField, errFileOpenQuote(row))
}

var errEndlessRow = errors.New("the row is far longer than a line may be")

// rowLimiter fails a row that runs on for megabytes, which can happen when it has line breaks inside
// quotation marks. The CSV reader would otherwise take about fifty bytes of memory for each of its cells.
type rowLimiter struct {
	text  io.Reader
	taken int // since the row began, without line breaks
}

func (l *rowLimiter) Read(p []byte) (int, error) {
	if l.taken > 2*maxLineBytes {
		return 0, errEndlessRow
	}
	n, err := l.text.Read(p)
	l.taken += n - bytes.Count(p[:n], []byte("\n")) - bytes.Count(p[:n], []byte("\r"))
	return n, err
}

func newCSVReader(text io.Reader, separator rune) *csv.Reader {
	records := csv.NewReader(text)
	records.Comma, records.FieldsPerRecord, records.ReuseRecord = separator, -1, true
	records.TrimLeadingSpace = separator != '\t' // it would drop the empty cells between tabs
	return records
}
