package importfile_test

import (
	"archive/zip"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/awda/awda/internal/consent/importfile"
	"github.com/awda/awda/internal/testkit/assert"
)

const firstSheet = "xl/worksheets/sheet1.xml"

type cells = []any

func fill(t *testing.T, book *excelize.File, sheet string, rows ...cells) {
	t.Helper()
	_, err := book.NewSheet(sheet)
	assert.NoError(t, err)
	for i, row := range rows {
		assert.NoError(t, book.SetSheetRow(sheet, "B"+strconv.Itoa(i+1), &row))
	}
}

func save(t *testing.T, book *excelize.File) string {
	t.Helper()
	saved, err := book.WriteToBuffer()
	assert.NoError(t, err)
	return saved.String()
}

func workbook(t *testing.T, rows ...cells) string {
	t.Helper()
	book := excelize.NewFile()
	fill(t, book, "Sheet1", rows...)
	return save(t, book)
}

// withPart returns an empty workbook in which write makes one part.
func withPart(t *testing.T, name string, write func(*zip.Writer) error) string {
	t.Helper()
	empty := workbook(t)
	parts, err := zip.NewReader(strings.NewReader(empty), int64(len(empty)))
	assert.NoError(t, err)
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for _, part := range parts.File {
		if part.Name != name {
			assert.NoError(t, archive.Copy(part))
		}
	}
	assert.NoError(t, write(archive))
	assert.NoError(t, archive.Close())
	return file.String()
}

func withXML(t *testing.T, name, xml string) string {
	t.Helper()
	return withPart(t, name, func(archive *zip.Writer) error {
		part, err := archive.Create(name)
		if err == nil {
			_, err = io.WriteString(part, xml)
		}
		return err
	})
}

const (
	sheetStart = `<worksheet><sheetData><row><c t="inlineStr"><is><t>Phone</t></is></c></row>`
	sheetEnd   = `</sheetData></worksheet>`
)

func TestWorkbookIsReadByValueNotByFormat(t *testing.T) {
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	for _, date1904 := range []bool{false, true} {
		book := excelize.NewFile()
		assert.NoError(t, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &date1904}))
		fill(t, book, "Sheet1", cells{"المشتركون"}, nil, cells{"الجوال", "مشترك", "التاريخ"},
			cells{966551234567, true, time.Date(2026, 3, 15, 0, 0, 0, 0, time.UTC)}, nil,
			cells{551234568, false, time.Date(2026, 4, 2, 0, 0, 0, 0, time.UTC)})
		scientific, err := book.NewStyle(&excelize.Style{NumFmt: 11})
		assert.NoError(t, err)
		assert.NoError(t, book.SetCellStyle("Sheet1", "B4", "B6", scientific))
		want(t, save(t, book), options{}, "4 +966551234567 granted 2026-03-15 00:00", "6 +966551234568 declined")
	}
	if left, err := os.ReadDir(scratch); err != nil || len(left) > 0 {
		t.Errorf("temporary files are left: %v, %v", left, err)
	}
}

func TestDamageInAWorkbook(t *testing.T) {
	want(t, workbook(t, cells{"Phone"}, cells{"9.66501E+11"}, cells{9.66501e+11}), options{}, "2 damaged", "3 damaged")
	want(t, withXML(t, firstSheet, sheetStart+`<row><c><v>9.665512345E11</v></c></row>`+sheetEnd), options{}, "2 +966551234500 granted")
}

func TestChoiceOfSheet(t *testing.T) {
	book := excelize.NewFile()
	fill(t, book, "Sheet1", cells{"Notes"})
	fill(t, book, "March", cells{"Phone"}, cells{"0551234567"})
	want(t, save(t, book), options{}, "2 +966551234567 granted")

	fill(t, book, "April", cells{"Phone"}, cells{"0551234568"})
	wantRefusal(t, save(t, book), options{}, "sheet", `"March", "April"`)
	wantRefusal(t, save(t, book), options{Sheet: "May"}, "sheet", `"April"`)
	want(t, save(t, book), options{Sheet: "april"}, "2 +966551234568 granted")

	assert.NoError(t, book.SetSheetVisible("April", false))
	want(t, save(t, book), options{}, "2 +966551234567 granted")
}

func TestBrokenWorkbookIsNotAShorterList(t *testing.T) {
	whole := workbook(t, cells{"Phone"}, cells{"0551234567"})
	wantRefusal(t, whole[:len(whole)/2], options{}, "file", "damaged")
	wantRefusal(t, withXML(t, firstSheet, sheetStart+`<row><c><v>551234567</v></c></row><row><c><v>55`), options{}, "file", "damaged")
	wantRefusal(t, withXML(t, "xl/workbook.xml", ""), options{}, "file", "not an xlsx workbook")
}

func TestLimitsOfAWorkbook(t *testing.T) {
	stating := func(name string, size uint64) string {
		return withPart(t, name, func(archive *zip.Writer) error {
			_, err := archive.CreateRaw(&zip.FileHeader{Name: name, Method: zip.Deflate, UncompressedSize64: size})
			return err
		})
	}
	wantTooLarge(t, stating(firstSheet, 401<<20), "400 MB")
	wantTooLarge(t, stating("xl/media/image1.png", 17<<20), "16 MB")
	rows := strings.Repeat(`<row><c><v>1</v></c></row>`, importfile.MaxRows+1) + sheetEnd
	wantTooLarge(t, withXML(t, firstSheet, sheetStart+rows), "500,000 rows")
}

func TestLimitsOfARow(t *testing.T) {
	if testing.Short() {
		t.Skip("it reads very large files")
	}
	row := func(cells string, times int) string {
		return sheetStart + `<row><c><v>551234567</v></c>` + strings.Repeat(cells, times) + `</row>` + sheetEnd
	}
	want(t, withXML(t, firstSheet, row(`<c/>`, 16_383)), options{}, "2 +966551234567 granted")
	wantTooLarge(t, withXML(t, firstSheet, row(`<c/>`, 16_384)), "16,384 columns")
	wantTooLarge(t, withXML(t, firstSheet, row("<c\n><v>1</v></c>", 16_384)), "16,384 columns")
	wantTooLarge(t, withXML(t, firstSheet, row(`<x/>`, 300_000)), "16,384 columns")
	wantTooLarge(t, withXML(t, "xl/list.xml", row(`<c/>`, 16_384)), "16,384 columns")
	sparse := strings.Repeat(`<row><c r="XFD2"><v>1</v></c></row>`, 16_000)
	wantTooLarge(t, withXML(t, firstSheet, sheetStart+sparse+sheetEnd), "250,000,000 cells")

	// Line breaks in quotation marks would let a row of CSV outgrow the limit on a line.
	wide := "Phone\n\n0551234567" + strings.Repeat(strings.Repeat(",", 1000)+"\"\n\"", 3000)
	wantRefusal(t, wide, options{}, "file", "row 3")
}
