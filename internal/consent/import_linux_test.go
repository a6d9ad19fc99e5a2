package consent_test

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/consent/importfile"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/testrig"
	"github.com/awda/awda/shop"
)

// BenchmarkImport takes a file into an empty ledger. Its last size is one row past
// the limit, and times the refusal.
func BenchmarkImport(b *testing.B) {
	for _, format := range []struct {
		name  string
		write func(testing.TB, io.Writer, int)
	}{{"csv", writeCSV}, {"xlsx", writeWorkbook}} {
		for _, rows := range []int{50_000, 150_000, importfile.MaxRows, importfile.MaxRows + 1} {
			b.Run(fmt.Sprint(format.name, "/", rows), func(b *testing.B) {
				file, err := os.Create(filepath.Join(b.TempDir(), "list"))
				assert.NoError(b, err)
				defer file.Close()
				format.write(b, file, rows)
				size, err := file.Seek(0, io.SeekCurrent)
				assert.NoError(b, err)
				r := newRig(b)
				resetPeakMemory(b)

				for run := 0; b.Loop(); run++ {
					report, err := r.ledger.Import(b.Context(), shop.Store{ID: shop.StoreID(fmt.Sprint(run)), Zone: storeA.Zone},
						consent.Import{File: io.NewSectionReader(file, 0, size), Options: importfile.Options{Channel: shop.SMS}})
					if rows > importfile.MaxRows && errors.Is(err, importfile.ErrTooLarge) {
						continue
					}
					if err != nil || report.Granted+report.Revoked != rows || rows > importfile.MaxRows {
						b.Fatalf("%d granted and %d revoked, with %v", report.Granted, report.Revoked, err)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*rows), "µs/row")
				b.ReportMetric(peakMemory(b)/1e6, "peak-MB")
				b.ReportMetric(float64(size)/1e6, "file-MB")
			})
		}
	}
}

// subscriber returns a row of a list, or for zero its header. One in twenty has left.
func subscriber(i int) []string {
	if i == 0 {
		return []string{"الاسم", "رقم الجوال", "البريد الإلكتروني", "الحالة", "التاريخ"}
	}
	status := "مشترك"
	if i%20 == 0 {
		status = "غير مشترك"
	}
	return []string{
		fmt.Sprint("سارة علي ", i), fmt.Sprintf("+966 55 %07d", i), fmt.Sprintf("shopper%d@example.com", i), status,
		testrig.Start.AddDate(0, 0, -1-i%700).Format("02/01/2006 15:04"),
	}
}

func writeCSV(tb testing.TB, file io.Writer, rows int) {
	out := bufio.NewWriter(file)
	for i := range rows + 1 {
		fmt.Fprintln(out, strings.Join(subscriber(i), ","))
	}
	assert.NoError(tb, out.Flush())
}

// writeWorkbook shares its texts between cells, as Excel does. That costs a reader
// more than the inline texts of excelize's stream writer.
func writeWorkbook(tb testing.TB, file io.Writer, rows int) {
	empty, err := excelize.NewFile().WriteToBuffer()
	assert.NoError(tb, err)
	parts, err := zip.NewReader(strings.NewReader(empty.String()), int64(empty.Len()))
	assert.NoError(tb, err)
	const sheetPart, textsPart = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"
	archive := zip.NewWriter(file)
	for _, part := range parts.File {
		if part.Name != sheetPart && part.Name != textsPart {
			assert.NoError(tb, archive.Copy(part))
		}
	}
	sheet, err := archive.Create(sheetPart)
	assert.NoError(tb, err)
	var texts strings.Builder
	index := map[string]int{}
	fmt.Fprint(sheet, "<worksheet><sheetData>")
	for i := range rows + 1 {
		fmt.Fprintf(sheet, `<row r="%d">`, i+1)
		for column, text := range subscriber(i) {
			if _, shared := index[text]; !shared {
				index[text] = len(index)
				fmt.Fprintf(&texts, "<si><t>%s</t></si>", text)
			}
			fmt.Fprintf(sheet, `<c r="%c%d" t="s"><v>%d</v></c>`, 'A'+column, i+1, index[text])
		}
		fmt.Fprint(sheet, "</row>")
	}
	fmt.Fprint(sheet, "</sheetData></worksheet>")
	shared, err := archive.Create(textsPart)
	assert.NoError(tb, err)
	fmt.Fprint(shared, "<sst>", texts.String(), "</sst>")
	assert.NoError(tb, archive.Close())
}

func resetPeakMemory(b *testing.B) {
	debug.FreeOSMemory()
	assert.NoError(b, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
}

// peakMemory is the most that this process has had resident, in bytes.
func peakMemory(b *testing.B) (bytes float64) {
	status, err := os.ReadFile("/proc/self/status")
	assert.NoError(b, err)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(peak, &bytes)
	assert.NoError(b, err)
	return bytes * 1024
}
