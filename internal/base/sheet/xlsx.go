package sheet

import (
	"archive/zip"
	"bufio"
	"encoding/xml"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// The workbook is written here because excelize, which reads imports, would hold
// all of it, with its addresses, in memory or in a temporary file.

const (
	rowsPerSheet = 1 << 20 // Excel's limit

	schemas = "http://schemas.openxmlformats.org/"
	mainNS  = ` xmlns="` + schemas + `spreadsheetml/2006/main"`
	linkNS  = schemas + "officeDocument/2006/relationships"
	types   = "application/vnd.openxmlformats-officedocument.spreadsheetml."

	// XLSXType is a workbook's media type.
	XLSXType = types + "sheet"

	// The styles are: none, text that stays text when it is edited, and a date with its time.
	styles = `<styleSheet` + mainNS + `><numFmts count="1"><numFmt numFmtId="164" formatCode="yyyy\-mm\-dd\ hh:mm:ss"/></numFmts>` +
		`<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>` +
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
		`<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs><cellXfs count="3"><xf/>` +
		`<xf numFmtId="49" applyNumberFormat="1" quotePrefix="1"/><xf numFmtId="164" applyNumberFormat="1"/></cellXfs></styleSheet>`
)

// escapeLike matches text that Excel would read as an escaped character, such as _x0041_.
var escapeLike = regexp.MustCompile(`_(x[0-9A-Fa-f]{4})`)

type xlsxWriter struct {
	archive      *zip.Writer
	heading      []Cell
	rowsPerSheet int

	out          *bufio.Writer // of the open sheet; it keeps its first error
	sheets, rows int
}

// NewXLSX returns a Writer of an Excel workbook, which goes on in a new sheet when
// one is full. It writes nothing before its first row or Close.
func NewXLSX(w io.Writer, heading []string) Writer {
	x := &xlsxWriter{archive: zip.NewWriter(w), rowsPerSheet: rowsPerSheet}
	for _, name := range heading {
		x.heading = append(x.heading, Text(name))
	}
	return x
}

func (x *xlsxWriter) Write(row []Cell) error {
	if x.sheets == 0 || x.rows == x.rowsPerSheet {
		if err := x.beginSheet(); err != nil {
			return err
		}
	}
	x.rows++
	fmt.Fprintf(x.out, `<row r="%d">`, x.rows)
	for _, cell := range row {
		x.writeCell(cell)
	}
	_, err := x.out.WriteString(`</row>`)
	return err
}

func (x *xlsxWriter) writeCell(cell Cell) {
	const secondsPerDay, daysTo1970 = 86400, 25569
	switch {
	case cell.value == "":
		fmt.Fprint(x.out, `<c/>`)
	case cell.kind == number:
		fmt.Fprintf(x.out, `<c><v>%s</v></c>`, cell.value)
	case cell.kind == dateTime:
		_, offset := cell.time.Zone()
		fmt.Fprintf(x.out, `<c s="2"><v>%.8f</v></c>`, daysTo1970+float64(cell.time.Unix()+int64(offset))/secondsPerDay)
	default:
		fmt.Fprint(x.out, `<c s="1" t="inlineStr"><is><t xml:space="preserve">`)
		_ = xml.EscapeText(x.out, []byte(escapeLike.ReplaceAllString(cell.value, "_x005F_$1"))) // the row's last write reports a failure
		fmt.Fprint(x.out, `</t></is></c>`)
	}
}

func (x *xlsxWriter) beginSheet() error {
	if err := x.endSheet(); err != nil {
		return err
	}
	x.sheets, x.rows = x.sheets+1, 0
	part, err := x.archive.Create(fmt.Sprintf("xl/worksheets/sheet%d.xml", x.sheets))
	if err != nil {
		return err
	}
	x.out = bufio.NewWriter(part)
	fmt.Fprintf(x.out,
		xml.Header+`<worksheet`+mainNS+`><cols><col min="1" max="%d" width="22" customWidth="1"/></cols><sheetData>`, len(x.heading))
	return x.Write(x.heading)
}

func (x *xlsxWriter) endSheet() error {
	if x.out == nil {
		return nil
	}
	fmt.Fprint(x.out, `</sheetData></worksheet>`)
	return x.out.Flush()
}

func (x *xlsxWriter) Close() error {
	if x.sheets == 0 {
		if err := x.beginSheet(); err != nil {
			return err
		}
	}
	if err := x.endSheet(); err != nil {
		return err
	}
	for _, file := range x.index() {
		part, err := x.archive.Create(file.name)
		if err == nil {
			_, err = io.WriteString(part, xml.Header+file.content)
		}
		if err != nil {
			return err
		}
	}
	return x.archive.Close()
}

type file struct{ name, content string }

// index returns the files that tie the sheets together.
func (x *xlsxWriter) index() []file {
	eachSheet := func(format string) string {
		var all strings.Builder
		for n := range x.sheets {
			fmt.Fprintf(&all, format, n+1)
		}
		return all.String()
	}
	links := func(list string) string {
		return `<Relationships xmlns="` + schemas + `package/2006/relationships">` + list + `</Relationships>`
	}
	return []file{
		{"[Content_Types].xml", `<Types xmlns="` + schemas + `package/2006/content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			`<Override PartName="/xl/workbook.xml" ContentType="` + types + `sheet.main+xml"/>` +
			`<Override PartName="/xl/styles.xml" ContentType="` + types + `styles+xml"/>` +
			eachSheet(`<Override PartName="/xl/worksheets/sheet%d.xml" ContentType="`+types+`worksheet+xml"/>`) + `</Types>`},
		{"_rels/.rels", links(`<Relationship Id="book" Type="` + linkNS + `/officeDocument" Target="xl/workbook.xml"/>`)},
		{"xl/_rels/workbook.xml.rels", links(`<Relationship Id="styles" Type="` + linkNS + `/styles" Target="styles.xml"/>` +
			eachSheet(`<Relationship Id="sheet%[1]d" Type="`+linkNS+`/worksheet" Target="worksheets/sheet%[1]d.xml"/>`))},
		{"xl/workbook.xml", `<workbook` + mainNS + ` xmlns:r="` + linkNS + `"><sheets>` +
			eachSheet(`<sheet name="Sheet%[1]d" sheetId="%[1]d" r:id="sheet%[1]d"/>`) + `</sheets></workbook>`},
		{"xl/styles.xml", styles},
	}
}
