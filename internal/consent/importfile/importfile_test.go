package importfile_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/awda/awda/internal/consent/importfile"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

type options = importfile.Options

var (
	riyadh = time.FixedZone("Riyadh", 3*60*60)
	now    = time.Date(2027, time.January, 4, 10, 0, 0, 0, riyadh)
	email  = options{Channel: shop.Email}
)

// read reads for SMS unless the options name a channel, and vouches for a list without statuses.
func read(t *testing.T, file string, o options) (importfile.List, error) {
	t.Helper()
	if o.Channel == "" {
		o.Channel = shop.SMS
	}
	o.AllConsented = !o.OptOuts
	return importfile.Reader{Options: o, Now: now}.Read(t.Context(), strings.NewReader(file))
}

// want checks a file's entries and then its skips, each as a line that starts with its row.
func want(t *testing.T, file string, o options, lines ...string) {
	t.Helper()
	list, err := read(t, file, o)
	if err != nil {
		t.Errorf("%.200q was refused: %v", file, err)
		return
	}
	var got []string
	for _, e := range list.Entries {
		line := fmt.Sprint(e.Row, " ", string(e.Address), " ", e.Status)
		if !e.At.IsZero() {
			line += " " + e.At.In(riyadh).Format("2006-01-02 15:04")
		}
		if e.DateFault != "" {
			line += " " + string(e.DateFault)
		}
		got = append(got, line)
	}
	for _, skip := range list.Skipped {
		got = append(got, fmt.Sprint(skip.Row, " ", skip.Cause))
		if reason := skip.Reason(); reason == "" || strings.Contains(reason, "%") {
			t.Errorf("%s has the reason %q", skip.Cause, reason)
		}
	}
	if diff := cmp.Diff(lines, got); diff != "" {
		t.Errorf("%.200q (-want +got):\n%s", file, diff)
	}
}

func wantRefusal(t *testing.T, file string, o options, field, says string) {
	t.Helper()
	_, err := read(t, file, o)
	problems, _ := errors.AsType[shop.FieldErrors](err)
	if len(problems) != 1 || problems[0].Field != field || !strings.Contains(problems[0].Problem.Error(), says) {
		t.Errorf("%.200q: got %v, want a refusal of %s that says %q", file, err, field, says)
	}
}

func wantTooLarge(t *testing.T, file, says string) {
	t.Helper()
	if _, err := read(t, file, options{}); !errors.Is(err, importfile.ErrTooLarge) || !strings.Contains(err.Error(), says) {
		t.Errorf("got %v, want a limit that says %q", err, says)
	}
}

func encode(t *testing.T, in encoding.Encoding, text string) string {
	t.Helper()
	encoded, err := in.NewEncoder().String(text)
	assert.NoError(t, err)
	return encoded
}

const (
	english = "Phone,Name,Status,Date\n0551234567,Sara,subscribed,2026-03-15\n0551234568,Noura,unsubscribed,2026-04-02\n"
	arabic  = "رقم الجوال,الاسم,حالة الاشتراك,التاريخ\n0551234567,سارة,مشترك,2026-03-15\n0551234568,نورة,غير مشترك,2026-04-02\n"
)

// clean is what those two files say, with their subscribers in these rows.
func clean(first, second int) []string {
	return []string{fmt.Sprint(first, " +966551234567 granted 2026-03-15 00:00"), fmt.Sprint(second, " +966551234568 unsubscribed")}
}

func TestEachSpellingOfAFileGivesTheCleanResult(t *testing.T) {
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(english) }
	for name, file := range map[string]string{
		"English":              english,
		"Arabic":               arabic,
		"byte-order mark":      "\ufeff" + arabic,
		"UTF-16 with tabs":     encode(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), strings.ReplaceAll(arabic, ",", "\t")),
		"big-endian UTF-16":    encode(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), arabic),
		"Windows-1256":         encode(t, charmap.Windows1256, arabic),
		"semicolons":           replace(",", ";", "Sara", "a, b, c, d, e, f"),
		"bars":                 replace(",", "|"),
		"spaces":               replace(",", " , "),
		"CRLF":                 replace("\n", "\r\n"),
		"CR":                   replace("\n", "\r"),
		"no last line end":     strings.TrimSpace(english),
		"upper case":           strings.ToUpper(english),
		"other headers":        replace("Phone", "customerMobileNo", "Status", "SMS_Opt-In", "Date", "Consent timestamp"),
		"empty columns":        "," + replace("\n", ",,\n,"),
		"Arabic digits":        replace("0", "٠", "1", "١", "2", "٢", "5", "٥", "6", "۶"),
		"quotes in a name":     replace("Sara", `Sara "Umm Ali"`),
		"two lines in a cell":  replace("Sara", "\"Sara\r\n\r\nAli\""),
		"a lost letter":        replace("Sara", "S\ufffdra"),
		"other words":          replace("unsubscribed", "Opted Out", "subscribed", "✓"),
		"the day first":        replace("2026-03-15", "15/03/2026", "2026-04-02", "2/4/26"),
		"the month first":      replace("2026-03-15", "3/15/2026", "2026-04-02", "04/02/2026"),
		"an unrelated column":  replace("Name", "Birth date"),
		"a postal address too": replace("Name", "Address"),
	} {
		t.Run(name, func(t *testing.T) { want(t, file, options{Encoding: "windows-1256"}, clean(2, 3)...) })
	}
}

func TestRowsAreNumberedAsASpreadsheetShowsThem(t *testing.T) {
	for _, title := range []string{"Subscribers", "Phone numbers", "sep=,", "Mobile,,,", "Exported 2026-05-01, by Sara", "Phone:,0551234500"} {
		want(t, title+"\n\n"+strings.Replace(english, "\n0551234568", "\n,,,\n \n0551234568", 1), options{}, clean(4, 7)...)
	}
	list, err := read(t, "قائمة المشتركين\n"+arabic, options{})
	assert.NoError(t, err)
	layout := importfile.Layout{HeaderRow: 2, Column: "رقم الجوال", StatusColumn: "حالة الاشتراك", DateColumn: "التاريخ"}
	if diff := cmp.Diff(layout, list.Layout); diff != "" {
		t.Error(diff)
	}
}

func TestSpellingsOfAnAddress(t *testing.T) {
	for _, phone := range []string{
		"0551234567", "551234567", "966551234567", "00966551234567", "+966 55 123 4567", "٠٥٥١٢٣٤٥٦٧", "\u202a+966551234567\u202c",
		"'+966551234567", `="0551234567"`, "966551234567.0", `"966,551,234,567"`, "9.66551234567E+11",
	} {
		want(t, "Mobile\n"+phone, options{}, "2 +966551234567 granted")
	}
	for _, phone := range []string{"9.66501E+11", `"9,66501E+11"`, "9.665012345E11", "٩٫٦٦٥٠١E+١١", "5.51235E+08"} {
		want(t, "Mobile\n"+phone, options{}, "2 damaged")
	}
	want(t, "Mobile,Name\n05512,Sara\n055***4567,Noura\n,Reem", options{}, "2 bad_phone", "3 bad_phone", "4 no_address")
	want(t, "E-mail\n Sara@Example.COM \nmailto:noura@example.com\nReem <reem@example.com>\nhind@", email,
		"2 sara@example.com granted", "3 noura@example.com granted", "4 reem@example.com granted", "5 bad_email")
}

func TestCountryCodeInItsOwnColumn(t *testing.T) {
	want(t, "Mobile_Code,Mobile\n+966,501234567\n+971,501234567\n971,971501234568\n971,0501234569\n971,+966501234560\n,501234561", options{},
		"2 +966501234567 granted", "3 +971501234567 granted", "4 +971501234568 granted", "5 +971501234569 granted",
		"6 +966501234560 granted", "7 +966501234561 granted")
}

func TestOneColumnNeedsNoHeader(t *testing.T) {
	want(t, "9.66501E+11\n0551234567\n", options{}, "2 +966551234567 granted", "1 damaged")
	wantRefusal(t, "0551234567\n0551234568,unsubscribed", options{}, "file", "row 2 has several columns")
	wantRefusal(t, "0551234567,unsubscribed", options{}, "column", "no header")
}

func TestStatuses(t *testing.T) {
	file := "Email,Status\na@x.sa,Opted In\nb@x.sa,ألغى الاشتراك\nc@x.sa,cleaned\nd@x.sa,pending\ne@x.sa,\nf@x.sa,maybe\ng@x.sa,-1\nh@x.sa,لا"
	want(t, file, email,
		"2 a@x.sa granted", "3 b@x.sa unsubscribed", "4 c@x.sa bounced", "9 h@x.sa declined",
		"5 not_subscribed", "6 no_status", "7 unknown_status", "8 unknown_status")
	want(t, "Phone,Status\n0551234567,bounced", options{}, "2 not_subscribed")
	want(t, "Phone,Status\n0551234567,subscribed", options{OptOuts: true}, "2 +966551234567 revoked")
	for _, o := range []options{{}, {StatusColumn: "2"}, {Channel: shop.WhatsApp}} {
		want(t, "Phone,SMS opt-out\n0551234567,yes\n0551234568,no\n0551234569,", o,
			"2 +966551234567 unsubscribed", "3 +966551234568 granted", "4 +966551234569 granted")
	}
}

func TestAStatusSpeaksOfItsChannelAloneUnlessItIsASuppression(t *testing.T) {
	for status, words := range map[string][]string{
		"declined":     {"no", "FALSE", "0", "inactive", "not_subscribed", "لا", "غير موافق"},
		"unsubscribed": {"unsubscribed", "opted out", "cancelled", "غير مشترك"},
		"revoked":      {"revoked", "suppressed", "blocked", "spam complaint", "do not contact", "محظور"},
	} {
		for _, word := range words {
			want(t, "Phone,Status\n0551234567,"+word, options{}, "2 +966551234567 "+status)
		}
	}
	want(t, "Phone,Channel,Status\n0551234567,whatsapp,no\n0551234568,whatsapp,revoked", options{},
		"3 +966551234568 revoked", "2 other_channel")
	want(t, "Phone,WhatsApp consent,SMS opt-out,SMS blocked\n0551234567,yes,yes,\n0551234568,yes,,yes", options{Channel: shop.WhatsApp},
		"2 +966551234567 granted", "3 +966551234568 revoked")
	want(t, "Phone,Blocked\n0551234567,blocked", options{}, "2 +966551234567 revoked")
}

func TestLandlineGetsNoGrantButMayOptOut(t *testing.T) {
	want(t, "Phone,Status\n0112345678,yes\n920012345,yes\n0112345679,unsubscribed\n+12015550123,yes", options{},
		"4 +966112345679 unsubscribed", "5 +12015550123 granted", "2 landline", "3 landline")
}

func TestNamesOfAnOptOutColumn(t *testing.T) {
	for _, name := range []string{"Has opted out?", "Not subscribed", "Do not contact", "SMS blocked", "is_blocked", "محظور", "غير مشترك"} {
		want(t, "Phone,"+name+"\n0551234567,yes\n0551234568,no", options{}, "2 +966551234567 revoked", "3 +966551234568 granted")
	}
	want(t, "Phone,Opt-in/Opt-out\n0551234567,opted out\n0551234568,opted in", options{}, "2 +966551234567 revoked", "3 +966551234568 granted")
}

func TestHalfUnderstoodOptOutColumnIsNotIgnored(t *testing.T) {
	const header = "Phone,Subscribed,Unsubscribed from offers\n0551234568,yes,no\n0551234567,yes,"
	want(t, header, options{}, "2 +966551234568 granted", "3 +966551234567 granted")
	for _, mark := range []string{"TRUE", "unsubscribed", "2026-03-15"} {
		wantRefusal(t, header+mark, options{}, "file", `row 3, under "Unsubscribed from offers"`)
	}
	want(t, header+"TRUE", options{StatusColumn: "3"}, "2 +966551234568 granted", "3 +966551234567 revoked")
}

func TestUnreadableOptOutMarkIsNotAnEmptyOne(t *testing.T) {
	want(t, "Phone,Unsubscribed\n0551234567,???\n0551234568,########\n0551234569,-", options{},
		"2 +966551234567 revoked", "3 +966551234568 revoked", "4 +966551234569 granted")
}

func TestOptOutWinsWithinAFile(t *testing.T) {
	want(t, "Phone,Status\n0551234567,yes\n966551234567,no\n+966551234567,yes\n0551234568,yes\n0551234568,yes", options{},
		"3 +966551234567 declined", "5 +966551234568 granted", "2 overruled", "4 overruled", "6 repeated")
	want(t, "Phone,Unsubscribed at\n0551234567,2026-01-01\n0551234567,2026-02-01", options{},
		"3 +966551234567 revoked 2026-02-01 00:00", "2 repeated")
}

func TestMailchimp(t *testing.T) {
	const header = `"Email Address","First Name",Address,"Phone Number",MEMBER_RATING,OPTIN_TIME,OPTIN_IP,CONFIRM_TIME,LAST_CHANGED`
	const member = "\nsara@example.com,Sara,,'+966551234567,2,2026-03-15 14:30:00,192.0.2.1,2026-03-16 10:00:00,2026-06-01 10:00:00"
	want(t, header+member, email, "2 sara@example.com granted 2026-03-15 14:30")
	want(t, header+",UNSUB_TIME,UNSUB_REASON"+member+",2026-05-20 08:00:00,SPAM", email, "2 sara@example.com revoked 2026-05-20 08:00")
	want(t, header+",CLEAN_TIME"+member+",2026-05-20 08:00:00", email, "2 sara@example.com bounced 2026-05-20 08:00")
}

func TestListWithoutStatusesNeedsTheCallersWord(t *testing.T) {
	const customers = "Full_Name,Mobile,Email,Gender,Birthday,City,Orders,Created_At\n" +
		"سارة,+966551234567,sara@example.com,female,1995-01-02,الرياض,0,2026-03-15"
	want(t, customers, options{}, "2 +966551234567 granted")
	want(t, customers, email, "2 sara@example.com granted")
	for _, c := range []struct {
		file string
		options
		refused bool
	}{
		{customers, options{}, true},
		{"0551234567", options{}, true},
		{"Phone,Blocked\n0551234567,no", options{}, true},
		{"Phone,Blocked\n0551234567,no", options{StatusColumn: "Blocked"}, true},
		{"Phone,Status\n0551234567,yes", options{StatusColumn: "none"}, true},
		{customers, options{OptOuts: true, AllConsented: true}, true},
		{customers, options{OptOuts: true}, false},
		{"Phone,Blocked\n0551234567,yes", options{}, false},
		{"Phone,Opt-in/Opt-out\n0551234567,opted in", options{}, false},
	} {
		c.Channel = shop.SMS
		_, err := importfile.Reader{Options: c.options, Now: now}.Read(t.Context(), strings.NewReader(c.file))
		if refused := err != nil && strings.HasPrefix(err.Error(), "all_consented: "); refused != c.refused || !refused && err != nil {
			t.Errorf("%q with %+v gave %v", c.file, c.options, err)
		}
	}
}

func TestKlaviyo(t *testing.T) {
	const file = `Email,Phone Number,Email Marketing Consent,Email Marketing Consent Timestamp,` +
		`SMS Marketing Consent,SMS Marketing Consent Timestamp,Email Suppressions,Date Added
a@x.sa,+966551234567,SUBSCRIBED,2026-03-15T11:30:00Z,NEVER_SUBSCRIBED,,[],2025-01-01
b@x.sa,+966551234568,SUBSCRIBED,,SUBSCRIBED,2026-04-02T00:00:00+03:00,USER_SUPPRESSED,2025-01-01`
	want(t, file, email, "2 a@x.sa granted 2026-03-15 14:30", "3 b@x.sa revoked")
	want(t, file, options{}, "3 +966551234568 granted 2026-04-02 00:00", "2 not_subscribed")
	wantRefusal(t, file, options{Channel: shop.WhatsApp}, "status_column", "another channel")
}

func TestAmbiguityIsRefusedUntilItsOptionSettlesIt(t *testing.T) {
	const sara, no, left = "2 +966551234567 granted", "2 +966551234567 declined", "2 +966551234567 unsubscribed"
	for _, c := range []struct {
		file, field, says string
		remedy            options
		result            string
	}{
		{"Phone,Mobile\n0112345678,0551234567", "column", `"Mobile" (column 2)`, options{Column: "mobile"}, sara},
		{"Phone,Phone\n0112345678,0551234567", "column", "column 2", options{Column: "2"}, sara},
		{"Name,Reach\nSara,0551234567", "column", "no header", options{Column: "Reach"}, sara},
		{"Name,Reach\nSara,0551234567", "column", "no header", options{Column: "2"}, sara},
		{"Email,Reach\na@x.sa,0551234567", "column", `"Email", "Reach"`, options{Column: "Reach"}, sara},
		{"Phone,Consent,Subscribed\n0551234567,yes,no", "status_column", "Subscribed", options{StatusColumn: "Subscribed"}, no},
		{"Phone,Group\n0551234567,unsubscribed", "status_column", "row 2", options{StatusColumn: "Group"}, left},
		{"Phone,Status,Accepts our offers?\n0551234567,active,no", "status_column", "column 3", options{StatusColumn: "3"}, no},
		{"Phone,Agreed to offers\n0551234567,no", "status_column", "column 2", options{StatusColumn: "2"}, no},
		{"الجوال,يرغب بالعروض\n0551234567,لا", "status_column", "column 2", options{StatusColumn: "2"}, no},
		{"Phone,Email consent\n0551234567,yes", "status_column", "another channel", options{StatusColumn: "none"}, sara},
		{"Phone,Date,Time\n0551234567,2026-03-15,10:00", "date_column", "Time", options{DateColumn: "none"}, sara},
		{"Phone,Date\n0551234567,01/02/2026", "date_order", "row 2 has 01/02/2026", options{DateOrder: "mdy"}, sara + " 2026-01-02 00:00"},
		{"Phone,Date\n0551234567,01/02/2026", "date_order", "dmy or mdy", options{DateOrder: "dmy"}, sara + " 2026-02-01 00:00"},
		{encode(t, charmap.Windows1256, "Phone,Name\n0551234567,سارة"), "encoding", "line 2", options{Encoding: "cp1256"}, sara},
	} {
		wantRefusal(t, c.file, options{}, c.field, c.says)
		want(t, c.file, c.remedy, c.result)
	}
}

func TestRefusals(t *testing.T) {
	wantRefusal(t, "\ufeff\n,,\n", options{}, "file", "empty")
	wantRefusal(t, "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", options{}, "file", ".xls")
	wantRefusal(t, encode(t, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), english), options{}, "file", "UTF-16")
	wantRefusal(t, "Phone,Name\n0551234567,\"Sara\n0551234568,Noura\n", options{}, "file", "quotation mark in row 2")
	wantRefusal(t, "Phone\n"+strings.Repeat(",", 2<<20), options{}, "file", "line 2")
	wantRefusal(t, "Phone,Date\n0551234567,13/01/2026\n0551234568,01/13/2026", options{}, "date_order", "row 3")
	wantRefusal(t, english, options{Channel: "fax"}, "channel", "sms")
	wantRefusal(t, english, options{Encoding: "arabian"}, "encoding", "windows-1256")
	wantRefusal(t, english, options{DateOrder: "myd"}, "date_order", "dmy")
	wantRefusal(t, english, options{StatusColumn: "9"}, "status_column", `"Status"`)
}

func TestBrokenUploadIsNotAShorterList(t *testing.T) {
	file := io.MultiReader(strings.NewReader(english), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, err := (importfile.Reader{Options: options{Channel: shop.SMS}, Now: now}).Read(t.Context(), file); err == nil {
		t.Error("it was read")
	}
}

func TestLimitsOfText(t *testing.T) {
	if testing.Short() {
		t.Skip("it reads very large files")
	}
	full := "Phone,Status\n" + strings.Repeat(",x\n\n", importfile.MaxRows)
	list, err := read(t, full, options{})
	if err != nil || len(list.Skipped) != importfile.MaxRows {
		t.Errorf("a full file gave %d rows and %v", len(list.Skipped), err)
	}
	wantTooLarge(t, full+",x", "500,000 rows")
	wantTooLarge(t, strings.Repeat("\n", importfile.MaxBytes+1), "50 MB")
}
