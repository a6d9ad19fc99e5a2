package importfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/awda/awda/internal/consent/importfile"
	"github.com/awda/awda/shop"
)

// outcome reads a list whose rows each begin with a name, a phone and an email. It returns the rows' statuses, or the refusal.
func outcome(t *testing.T, o options, header string, rows ...string) string {
	t.Helper()
	var file strings.Builder
	file.WriteString("Name,Phone,Email," + header)
	for i, row := range rows {
		fmt.Fprintf(&file, "\nنورة,055%07d,n%d@x.sa,%s", i, i, row)
	}
	if o.Channel == "" {
		o.Channel = shop.SMS
	}
	list, err := importfile.Reader{Options: o, Now: now}.Read(t.Context(), strings.NewReader(file.String()))
	if err != nil {
		return err.Error()
	}
	var statuses []string
	for _, entry := range list.Entries {
		statuses = append(statuses, string(entry.Status))
	}
	return strings.Join(statuses, " ")
}

func TestAnswersUnderAChannelsNameAreItsStatus(t *testing.T) {
	type list struct {
		channel         shop.Channel
		header, yes, no string
	}
	const arabic = "يقبل رسائل SMS,يقبل رسائل البريد,يقبل واتساب"
	lists := []list{
		{shop.SMS, "الحالة,يقبل رسائل SMS", "نشط,نعم", "نشط,لا"},
		{shop.SMS, "SMS,WhatsApp,Newsletter", "Y,N,N", "N,Y,Y"},
		{shop.WhatsApp, "SMS,WhatsApp,Newsletter", "N,Y,N", "Y,N,Y"},
		{shop.Email, "SMS,WhatsApp,Newsletter", "N,N,Y", "Y,Y,N"},
		{shop.SMS, arabic, "نعم,لا,لا", "لا,نعم,نعم"},
		{shop.Email, arabic, "لا,نعم,لا", "نعم,لا,نعم"},
		{shop.WhatsApp, arabic, "لا,لا,نعم", "نعم,نعم,لا"},
		{shop.Email, "Email", "yes", "no"},
		{shop.SMS, "SMS,Newsletter", "1,unsubscribed", "0,subscribed"},
		{shop.SMS, "SMS", "enabled", "disabled"},
	}
	for _, header := range []string{"يقبل الرسائل النصية", "يرغب بالرسائل النصية", "SMS OK", "Send SMS?", "Can text", "Offers by SMS"} {
		lists = append(lists, list{shop.SMS, header, "نعم", "لا"})
	}
	for _, l := range lists {
		for _, vouched := range []bool{false, true} {
			if got := outcome(t, options{Channel: l.channel, AllConsented: vouched}, l.header, l.yes, l.no); got != "granted declined" {
				t.Errorf("%+v, all_consented %t: %s", l, vouched, got)
			}
		}
	}
}

func TestNoThatMayBeAboutConsentIsNotPassedOver(t *testing.T) {
	for _, header := range []string{"Promotions", "Can contact", "الرسائل", "SMS sent", "Has SMS", "Mobile", "Flag", "VIP offers", ""} {
		for _, no := range []string{"N", "0", "لا"} {
			says := fmt.Sprintf("status_column: row 3 says %q under %q", no, header)
			for _, vouched := range []bool{false, true} {
				for _, got := range []string{
					outcome(t, options{AllConsented: vouched}, header, "Y", no),
					outcome(t, options{AllConsented: vouched}, header+",Status", "Y,Active", no+",Active"),
					outcome(t, options{AllConsented: vouched}, header+",SMS consent", "Y,Y", no+",Y"),
				} {
					if !strings.HasPrefix(got, says) {
						t.Errorf("all_consented %t: got %s, want %s", vouched, got, says)
					}
				}
			}
			if got := outcome(t, options{StatusColumn: "4"}, header, "Y", no); got != "granted declined" {
				t.Errorf("%q, once named: %s", header, got)
			}
			if got := outcome(t, options{StatusColumn: "none", AllConsented: true}, header, "Y", no); got != "granted granted" {
				t.Errorf("%q, once dismissed: %s", header, got)
			}
		}
	}
}

func TestWhatAColumnMeansDependsOnItsValues(t *testing.T) {
	const both, accountState = "granted granted", "all_consented: row 2 gives the state of an account"
	vouched := options{AllConsented: true}
	for _, c := range []struct {
		options
		header, rows, want string
	}{
		{vouched, "Orders,VIP,Phone verified,Country", "0,no,no,NO 1,yes,yes,SA", both},
		{vouched, "Visits", "0 7", both},
		{vouched, "WhatsApp,Wants our emails", "N,N Y,Y", both},
		{vouched, "Flag", strings.Repeat(" ", 1500) + "no", "status_column: row 1502"},
		{vouched, "Status,SMS", "blocked,Y", `status_column: row 2 says "blocked"`},
		{vouched, "Status,SMS", "unsubscribed,Y", `status_column: row 2 says "unsubscribed"`},
		{vouched, "SMS consent,Send SMS?", "Y,N", `status_column: row 2 says "N"`},
		{vouched, "SMS status,Newsletter", "active,N", `status_column: row 2 says "N"`},
		{vouched, "Do not disturb", "N Y", "file: may hold an opt-out in row 3"},
		{vouched, "Phone not verified", "N Y", both},
		{vouched, "No SMS", "N Y", "file: may hold an opt-out in row 3"},
		{vouched, "لا يرغب بالرسائل", "لا نعم", "file: may hold an opt-out in row 3"},
		{options{StatusColumn: "No SMS"}, "No SMS", "Y", "unsubscribed"},
		{options{}, "SMS sent", "Y", "all_consented: no column says"},
		{options{}, "Has SMS", "Y", "all_consented: no column says"},

		{options{}, "City,Status,Orders", "Riyadh,Active,3", accountState},
		{options{}, "الحالة", "نشط موقوف محظور", accountState},
		{options{}, "Mobile status", "enabled inactive", accountState},
		{options{}, "Status,Unsubscribed", "Active,no", accountState},
		{vouched, "Status", "Active Inactive", "granted declined"},
		{options{StatusColumn: "Status"}, "Status", "Active Inactive", "granted declined"},
		{options{}, "حالة الاشتراك", "نشط", "granted"},
		{options{}, "Marketing status", "Active Inactive", "granted declined"},
		{options{}, "Status", "Active Unsubscribed", "granted unsubscribed"},
		{options{}, "Status", "Inactive", "declined"},
	} {
		if got := outcome(t, c.options, c.header, strings.Split(c.rows, " ")...); !strings.HasPrefix(got, c.want) {
			t.Errorf("%q over %.60q with %+v: got %.200s, want %s", c.header, c.rows, c.options, got, c.want)
		}
	}
}
