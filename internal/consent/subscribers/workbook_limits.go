package subscribers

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
	maxTextBytes     = 512 << 10 // Excel's longest cell fits, however it is escaped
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
	var tables []*zip.File
	for _, part := range archive.File {
		name, size := strings.ToLower(part.Name), min(part.UncompressedSize64, maxUnpackedBytes+1)
		isTable := strings.HasPrefix(name, "xl/worksheets/sheet") || name == "xl/sharedstrings.xml"
		if isTable {
			tables = append(tables, part)
		}
		if unpacked += size; !isTable || size <= spillBytes {
			resident += size
		}
	}
	switch {
	case unpacked > maxUnpackedBytes:
		return fmt.Errorf("%w: it unpacks to over %d MB; split it, or save it as CSV", ErrTooLarge, maxUnpackedBytes>>20)
	case resident > maxResidentBytes:
		return fmt.Errorf("%w: its pictures, styles and other parts are over %d MB; save it as CSV", ErrTooLarge, maxResidentBytes>>20)
	}
	for _, part := range tables {
		if err := measureTable(part); err != nil {
			return err
		}
	}
	return nil
}

// measureTable counts a part's filled rows and shared texts by their tags alone.
// It also notices a part that stops short, which excelize takes for a shorter list.
func measureTable(part *zip.File) error {
	xml, err := part.Open()
	if err != nil {
		return errNotWorkbook
	}
	defer xml.Close()
	var rows, texts, depth int
	var inEmptyRow bool
	for tags := bufio.NewReaderSize(xml, maxTextBytes); err == nil; {
		var piece []byte
		piece, err = tags.ReadSlice('<')
		tag, text, ok := bytes.Cut(bytes.TrimSuffix(piece, []byte("<")), []byte(">"))
		if !ok || bytes.HasSuffix(tag, []byte("/")) {
			continue
		}
		name, _, _ := bytes.Cut(tag, []byte(" "))
		closes := bytes.HasPrefix(name, []byte("/"))
		switch name := string(name[bytes.LastIndexAny(name, "/:")+1:]); {
		case name == "sheetData" || name == "sst":
			if depth++; closes {
				depth -= 2
			}
		case closes:
		case name == "row":
			inEmptyRow = true
		case name == "si":
			texts++
		case inEmptyRow && len(text) > 0 && (name == "v" || name == "t"):
			inEmptyRow = false
			rows++
		}
		if rows > MaxRows+1 {
			return errTooManyRows
		}
		if texts > maxTexts {
			return fmt.Errorf("%w: it holds over 2,500,000 different texts; remove the columns that are not needed, or save it as CSV", ErrTooLarge)
		}
	}
	if !errors.Is(err, io.EOF) || depth != 0 {
		return errNotWorkbook
	}
	return nil
}
