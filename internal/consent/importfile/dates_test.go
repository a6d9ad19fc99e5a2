package importfile_test

import (
	"fmt"
	"testing"
)

func dated(status, date string) string {
	return fmt.Sprintf("Phone,Status,Date\n0551234567,%s,\"%s\"", status, date)
}

func TestSpellingsOfADate(t *testing.T) {
	for at, spellings := range map[string][]string{
		"2026-03-15 00:00": {
			"2026-03-15", "2026/3/15", "15.03.2026", "15-3-26", "03/15/2026", "20260315", "15-Mar-26", "March 15th, 2026",
			"Sunday, 15 March 2026", "15 مارس 2026م", "١٥\u200f/٠٣\u200f/٢٠٢٦", "46096", "1447/09/26", "26/09/1447 هـ", "3/15/2026 12:00 AM",
		},
		"2026-03-15 14:30": {
			"2026-03-15 14:30", "2026-03-15T14:30:00", "2026-03-15T11:30:00.123Z", "2026-03-15 11:30:00 UTC", "2026-03-15T17:00:00+05:30",
			"2026-03-15 08:00:00 -0330", "3/15/2026 2:30:00\u202fPM", "15/03/2026 02:30 م", "2:30 مساءً 15/03/2026", "Mar 15, 2026 at 2:30pm",
			"Sun, 15 Mar 2026 14:30:00 GMT+3", "46096.6041666667", "1773574200", "1773574200000",
		},
	} {
		for _, spelling := range spellings {
			want(t, dated("yes", spelling), options{}, "2 +966551234567 granted "+at)
		}
	}
	want(t, dated("yes", "26/03/15"), options{DateOrder: "ymd"}, "2 +966551234567 granted 2026-03-15 00:00")
	want(t, dated("yes", "03/03/2026"), options{}, "2 +966551234567 granted 2026-03-03 00:00")
	want(t, dated("yes", "N/A"), options{}, "2 +966551234567 granted")
}

func TestBadDateCostsARowOnlyItsDate(t *testing.T) {
	for date, cause := range map[string]string{
		"yesterday": "bad_date", "2026-02-30": "bad_date", "2026-13-01": "bad_date", "2026-03-15 25:00": "bad_date",
		"2026-03-15 10:00 EST": "bad_date", "1970-01-01": "bad_date", "########": "bad_date", "March 2026": "bad_date",
		"2027-01-04 10:01": "future_date",
	} {
		want(t, dated("yes", date), options{}, "2 +966551234567 granted "+cause)
		want(t, dated("no", date), options{}, "2 +966551234567 declined")
	}
}

func TestOptOutTakesOnlyADateThatIsPlainlyItsOwn(t *testing.T) {
	want(t, "الجوال,الحالة,تاريخ الاشتراك\n0551234567,مشترك,2026-03-15\n0551234568,ملغي,2026-03-15", options{},
		"2 +966551234567 granted 2026-03-15 00:00", "3 +966551234568 unsubscribed")
	want(t, dated("unsubscribed", "01/02/2026"), options{}, "2 +966551234567 unsubscribed")
	want(t, dated("yes", "2026-03-15"), options{OptOuts: true}, "2 +966551234567 revoked")
	want(t, "Phone,Status,Unsubscribed at\n0551234567,unsubscribed,2026-03-15\n0551234568,unsubscribed,2026-02-30", options{},
		"2 +966551234567 unsubscribed 2026-03-15 00:00", "3 +966551234568 unsubscribed bad_date")
	want(t, "Email,Status,Bounced at\na@x.sa,unsubscribed,2026-03-15", email, "2 a@x.sa unsubscribed")
	// A date that is not used may still show the order of day and month.
	want(t, "Phone,Status,Date\n0551234567,yes,01/02/2026\n0551234568,no,01/25/2026", options{},
		"2 +966551234567 granted 2026-01-02 00:00", "3 +966551234568 declined")
}
