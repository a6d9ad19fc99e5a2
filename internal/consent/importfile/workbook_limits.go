package importfile

import (
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
)

const (
	maxUnpackedBytes = 400 << 20
	spillBytes       = 1 << 20  // excelize keeps a larger sheet or table of texts on disk
	maxResidentBytes = 16 << 20 // and every other part in memory
	maxTexts         = 2_500_000
	maxTextBytes     = 512 << 10       // Excel's longest cell fits, however it is escaped
	maxColumns       = 16_384          // as in Excel
	maxRowTags       = 16 * maxColumns // leaves room for each cell's value, formula and runs of formatted text
	maxCells         = 250_000_000
)

// measureWorkbook refuses a workbook that is past a limit, in a fraction of the
// time and memory that reading it takes. The zip package fails a part that outgrows
// its stated size.
func measureWorkbook(content []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return errNotWorkbook
	}
	var unpacked, resident uint64
	for _, part := range archive.File {
		size := min(part.UncompressedSize64, maxUnpackedBytes+1)
		if unpacked += size; !isTable(part) || size <= spillBytes {
			resident += size
		}
	}
	switch {
	case unpacked > maxUnpackedBytes:
		return fmt.Errorf("%w: it unpacks to over %d MB; split it, or save it as CSV", ErrTooLarge, maxUnpackedBytes>>20)
	case resident > maxResidentBytes:
		return fmt.Errorf("%w: its pictures, styles and other parts are over %d MB; save it as CSV", ErrTooLarge, maxResidentBytes>>20)
	}
	tags := bufio.NewReaderSize(nil, maxTextBytes)
	for _, part := range archive.File {
		// A workbook may keep a sheet under any name, so every part is checked against the limits.
		if err := measurePart(part, tags); errors.Is(err, ErrTooLarge) || err != nil && isTable(part) {
			return err
		}
	}
	return nil
}

// isTable reports whether a part has the name that excelize expects of a sheet or of the shared strings.
func isTable(part *zip.File) bool {
	name := strings.ToLower(part.Name)
	return strings.HasPrefix(name, "xl/worksheets/sheet") || name == "xl/sharedstrings.xml"
}

// measurePart counts a part's filled rows, cells and shared texts by their tags alone.
// It also notices a part that stops short, which excelize takes for a shorter list.
func measurePart(part *zip.File, tags *bufio.Reader) error {
	xml, err := part.Open()
	if err != nil {
		return errNotWorkbook
	}
	defer xml.Close()
	var size tableSize
	for tags.Reset(xml); err == nil; {
		var piece []byte
		piece, err = tags.ReadSlice('<')
		if tag, text, ok := bytes.Cut(bytes.TrimSuffix(piece, []byte("<")), []byte(">")); ok {
			size.add(tag, len(text) > 0)
		}
		if err := size.check(); err != nil {
			return err
		}
	}
	if !errors.Is(err, io.EOF) || size.depth != 0 {
		return errNotWorkbook
	}
	return nil
}

// tableSize is what the tags of a part have come to so far.
type tableSize struct {
	rows, cells, texts int
	depth              int // within the element that holds the rows or the texts

	hasRows, inEmptyRow bool
	rowWidth, rowTags   int // of the latest row
}

func (s *tableSize) add(tag []byte, hasText bool) {
	tag, empty := bytes.CutSuffix(tag, []byte("/"))
	name, attributes := tag, []byte(nil)
	if end := bytes.IndexAny(tag, " \t\r\n"); end >= 0 {
		name, attributes = tag[:end], tag[end:]
	}
	closes := bytes.HasPrefix(name, []byte("/"))
	switch name := string(name[bytes.LastIndexAny(name, "/:")+1:]); {
	case (name == "sheetData" || name == "sst") && !empty:
		if s.depth++; closes {
			s.depth -= 2
		}
	case closes:
	case name == "row":
		s.hasRows, s.inEmptyRow, s.rowWidth, s.rowTags = true, !empty, 0, 0
	case name == "si":
		s.texts, s.rowTags = s.texts+1, 0
	case name == "c" && s.hasRows:
		width := s.rowWidth + 1
		if !empty { // excelize makes a blank cell for each column that a filled one skips
			width = max(width, columnOf(attributes))
		}
		s.cells, s.rowWidth = s.cells+width-s.rowWidth, width
	case s.inEmptyRow && hasText && !empty && (name == "v" || name == "t"):
		s.inEmptyRow = false
		s.rows++
	case s.depth > 0:
		s.rowTags++
	}
}

// columnOf returns the number of the column in a cell's reference, such as r="AB12", or 0 if it has none.
func columnOf(attributes []byte) (column int) {
	_, reference, _ := bytes.Cut(attributes, []byte(" r="))
	for _, letter := range bytes.TrimLeft(reference, `"'`) {
		if letter < 'A' || letter > 'Z' || column > maxColumns {
			break
		}
		column = 26*column + int(letter-'A') + 1
	}
	return column
}

func (s *tableSize) check() error {
	const advice = "remove the columns that are not needed, or save it as CSV"
	switch {
	case s.rows > MaxRows+1:
		return errTooManyRows
	case s.texts > maxTexts:
		return fmt.Errorf("%w: it holds over 2,500,000 different texts; %s", ErrTooLarge, advice)
	case s.rowWidth > maxColumns || s.rowTags > maxRowTags:
		return fmt.Errorf("%w: a row holds more than a sheet's 16,384 columns can; %s", ErrTooLarge, advice)
	case s.cells > maxCells:
		return fmt.Errorf("%w: a sheet has over 250,000,000 cells; %s", ErrTooLarge, advice)
	}
	return nil
}
