package importfile_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/awda/awda/internal/consent/importfile"
	"github.com/awda/awda/shop"
)

func FuzzCSV(f *testing.F) {
	f.Add("Phone,Status,Date\n0551234567,subscribed,2026-03-15 14:30 +03:00\n551234567,no,15/03/2026\n9.66501E+11,yes,46096\n", false)
	f.Add("\ufeffالمشتركون\r\nالجوال;رمز الدولة;الحالة;التاريخ\r\n"+
		"=\"٠٥٥١٢٣٤٥٦٧\";966;غير مشترك;26/09/1447 هـ\r\n501234567;971;مشترك;1799999999\r\n", false)
	f.Add("Email\tUnsubscribed\tBounced\n\"Sara\n<A@b.co>\"\t\tyes\nc@d.co\tMar 15, 2026\t\n", true)
	f.Add("\xff\xfe0\x005\x005\x001\x002\x003\x004\x005\x006\x007\x00", false)
	f.Fuzz(func(t *testing.T, file string, byEmail bool) {
		channel := shop.SMS
		if byEmail {
			channel = shop.Email
		}
		checkList(t, file, options{Channel: channel})
		checkList(t, file, options{Channel: channel, OptOuts: true})
	})
}

// It changes a workbook's parts, since a changed archive would only fail its checksum.
func FuzzWorkbook(f *testing.F) {
	parts := []string{firstSheet, "xl/workbook.xml", "xl/sharedStrings.xml", "xl/_rels/workbook.xml.rels"}
	f.Add(uint8(0), sheetStart+`<row r="3"><c r="A3"><v>966551234567</v></c><c t="s"><v>0</v></c></row>`+
		`<row><c t="n" s="0"><v>5.51234568E8</v></c></row>`+sheetEnd)
	f.Add(uint8(0), sheetStart+`<row><c t="s"><v>-1</v></c></row>`+sheetEnd)
	f.Add(uint8(0), sheetStart+`<row r="-1"><c r="A0" s="-1" t="d"><v>1</v></c></row><row r="99999999999"><c><v>1</v></c></row>`+sheetEnd)
	f.Add(uint8(1), `<workbook/>`)
	f.Add(uint8(1), `<workbook><workbookPr date1904="1"/><sheets><sheet name="A" sheetId="1" state="hidden" id="rId1"/></sheets></workbook>`)
	f.Add(uint8(2), `<sst count="1"><si><r><t>Phone</t></r></si></sst>`)
	f.Add(uint8(3), `<Relationships><Relationship Id="rId1" Target="/xl/worksheets/sheet1.xml"/></Relationships>`)
	f.Fuzz(func(t *testing.T, part uint8, xml string) {
		checkList(t, withXML(t, parts[int(part)%len(parts)], xml), options{Channel: shop.SMS})
	})
}

// checkList requires a refusal that a merchant can act on, or a list that the ledger can take as it is.
func checkList(t *testing.T, file string, o options) {
	list, err := read(t, file, o)
	if _, explained := errors.AsType[shop.FieldErrors](err); err != nil && !explained && !errors.Is(err, importfile.ErrTooLarge) {
		t.Fatalf("the refusal names no field: %v", err)
	}
	var rows []int
	seen := map[shop.Address]bool{}
	for _, e := range list.Entries {
		if address, _ := shop.ParseAddress(o.Channel, string(e.Address)); address == "" || address != e.Address || seen[address] {
			t.Errorf("%#v is not normalised, or is a repeat", e)
		}
		if e.At.After(now) || !e.At.IsZero() && e.At.Year() < 1989 {
			t.Errorf("%#v has an impossible date", e)
		}
		if e.Status == "" || o.OptOuts && e.Status != importfile.Revoked || e.Status == importfile.Bounced && o.Channel != shop.Email {
			t.Errorf("%#v has the wrong status", e)
		}
		seen[e.Address], rows = true, append(rows, e.Row)
	}
	for _, skip := range list.Skipped {
		if rows = append(rows, skip.Row); skip.Reason() == "" {
			t.Errorf("%+v has no reason", skip)
		}
	}
	slices.Sort(rows)
	if len(rows) > 0 && rows[0] <= list.Layout.HeaderRow || len(slices.Compact(slices.Clone(rows))) != len(rows) {
		t.Errorf("under a header in row %d, the rows are %v", list.Layout.HeaderRow, rows)
	}
}
