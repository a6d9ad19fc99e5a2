package sheet

import (
	"bytes"
	"encoding/csv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/xuri/excelize/v2"
)

var awkward = []string{"=1+1", "+966501234567", "-2", "@SUM(A1)", "\t=1", "a;=1", "9007199254740993123", "سلة <&>", " x\ny ", "_x0041_"}

func write(t *testing.T, w Writer, rows ...[]Cell) {
	t.Helper()
	for _, row := range rows {
		if err := w.Write(row); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
}

func TestAWorkbookKeepsTextAsTextAndGoesOnInNewSheets(t *testing.T) {
	var file bytes.Buffer
	w := NewXLSX(&file, []string{"text", "number", "blank", "time"})
	w.(*xlsxWriter).rowsPerSheet = 5
	var rows [][]Cell
	var wanted, got [][]string
	for _, text := range awkward {
		at := time.Date(2027, 1, 4, 22, 0, 1, 0, time.UTC)
		rows = append(rows, []Cell{Text(text), Number("-12.5"), Count(0), Time(at, time.FixedZone("", 3*3600))})
		wanted = append(wanted, []string{text, "-12.5", "", "2027-01-05 01:00:01"})
	}
	write(t, w, rows...)

	book, err := excelize.OpenReader(&file)
	if err != nil {
		t.Fatal(err)
	}
	defer book.Close()
	for _, name := range book.GetSheetList() {
		lines, _ := book.GetRows(name)
		formula, _ := book.GetCellFormula(name, "A2")
		if len(lines) > 5 || lines[0][0] != "text" || formula != "" {
			t.Errorf("%s: %q, with the formula %q", name, lines, formula)
		}
		got = append(got, lines[1:]...)
	}
	if diff := cmp.Diff(wanted, got); diff != "" {
		t.Error(diff)
	}
}

func TestNoCellOfACSVBeginsAsAFormulaOrANumber(t *testing.T) {
	var (
		file bytes.Buffer
		rows [][]Cell
	)
	for _, text := range awkward {
		rows = append(rows, []Cell{Text(text)})
	}
	write(t, NewCSV(&file, ',', []string{"text"}), rows...)
	lines, err := csv.NewReader(&file).ReadAll()
	if err != nil || len(lines) != len(awkward)+1 || lines[0][0] != "\ufefftext" {
		t.Fatalf("got %q, %v", lines, err)
	}
	for _, line := range lines[1:] {
		for part := range strings.SplitSeq(line[0], ";") {
			if strings.ContainsAny(part[:1], "=+-@\t9") {
				t.Errorf("got %q", line[0])
			}
		}
	}
}
