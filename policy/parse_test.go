package policy_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

const smsJSON = `{"channel":"sms","text":{"ar":"{{unsubscribe_link}}"}}`

func withMessages(messages string) string {
	return `{"steps":[{"after":"1h","messages":[` + messages + `]}]}`
}

const optOut = "{{unsubscribe_link}}"

// withText returns a document whose SMS is a text and then the way to opt out.
func withText(text string) string {
	return withMessages(`{"channel":"sms","text":{"en":"` + text + optOut + `"}}`)
}

func stepJSON(after string) string { return `{"after":"` + after + `","messages":[` + smsJSON + `]}` }

func withCondition(when string) string {
	return `{"steps":[{"after":"1h","when":` + when + `,"messages":[` + smsJSON + `]}]}`
}

// oneSMS is what stepJSON("1h") stands for.
func oneSMS() []policy.Step {
	return []policy.Step{{After: hours(1), Messages: []policy.Message{{Channel: shop.SMS, Text: policy.Localized{Arabic: optOut}}}}}
}

func repeated(element string, count int) string {
	return "[" + strings.Repeat(element+",", count-1) + element + "]"
}

// accepted lists documents by how they differ from the default.
var accepted = []struct {
	name, json string
	change     func(d *policy.Document)
}{
	{"nothing", " {} \n", func(*policy.Document) {}},
	{"null is omitted", `{"settle": null,"quiet_hours":null,"steps":null,"exclude":{"products":null}}`, func(*policy.Document) {}},
	{"zero durations", `{"settle":"0s","max_cart_age":"0"}`, func(d *policy.Document) { d.Settle, d.MaxCartAge = 0, 0 }},
	{"the longest duration", `{"backfill":"2562047h47m16.854775807s"}`, func(d *policy.Document) { d.Backfill = math.MaxInt64 }},
	{"part of a cap", `{"frequency_cap":{"messages":1},"sequence_cap":{"per":"1h"}}`, func(d *policy.Document) {
		d.FrequencyCap.Messages, d.SequenceCap.Per = 1, hours(1)
	}},
	{"no quiet hours", `{"quiet_hours":[]}`, func(d *policy.Document) { d.QuietHours = []policy.QuietWindow{} }},
	{"a window inherits no season", `{"quiet_hours":[{"from":"00:00","to":"02:00"},{"from":"3:00","to":"04:30"}]}`, func(d *policy.Document) {
		d.QuietHours = []policy.QuietWindow{{From: 0, To: 120}, {From: 180, To: 270}}
	}},
	{"all of Ramadan quiet", `{"quiet_hours":[{"from":"00:00","to":"12:00"},
		{"from":"12:00","to":"00:00","during":"ramadan"}]}`, func(d *policy.Document) {
		d.QuietHours = []policy.QuietWindow{{From: 0, To: 720}, {From: 720, To: 0, During: policy.Ramadan}}
	}},
	{"a message inherits no template", withMessages(smsJSON), func(d *policy.Document) {
		d.Steps = oneSMS()
	}},
	{"one language", withMessages(`{"channel":"whatsapp","template":{"en":"cart_2"},"parameters":[]},
		{"channel":"email","subject":{"ar":"","en":"Hi"},"text":{"en":"a\r\n\tb"}}`), func(d *policy.Document) {
		d.Steps = []policy.Step{{After: hours(1), Messages: []policy.Message{
			{Channel: shop.WhatsApp, Template: policy.Localized{English: "cart_2"}, Parameters: []string{}},
			{Channel: shop.Email, Subject: policy.Localized{English: "Hi"}, Text: policy.Localized{English: "a\r\n\tb"}},
		}}}
	}},
	{"minimums", `{"min_cart_value":{"SAR":"50.00","KWD":"0"}}`, func(d *policy.Document) {
		d.MinCartValue = map[string]string{"SAR": "50.00", "KWD": "0"}
	}},
	{"exclusions", `{"exclude":{"products":["7"],"email_domains":["Bots.Example"]}}`, func(d *policy.Document) {
		d.Exclude.Products, d.Exclude.EmailDomains = []shop.ProductID{"7"}, []string{"bots.example"}
	}},
	{"attested and all held out", `{"consent":"attested","holdout_percent":100}`, func(d *policy.Document) {
		d.Consent, d.HoldoutPercent = policy.Attested, 100
	}},
	{"narrowed windows", `{"quiet_hours":[{"from":"11:30","to":"13:30","days":["fri"],"channels":["sms"]},
		{"dates":{"from":"2026-03-20","to":"2027-03-19"}}]}`, func(d *policy.Document) {
		d.QuietHours = []policy.QuietWindow{
			{From: 690, To: 810, Days: []policy.Weekday{"fri"}, Channels: only(shop.SMS)},
			{Dates: policy.DateRange{From: 20260320, To: 20270319}},
		}
	}},
	{"a channel that no step uses may keep quiet", `{"quiet_hours":[{"channels":["email"]}],
		"steps":[` + stepJSON("1h") + `]}`, func(d *policy.Document) {
		d.QuietHours, d.Steps = []policy.QuietWindow{{Channels: only(shop.Email)}}, oneSMS()
	}},
	{"a condition", withCondition(`{"min_value":{"SAR":"5"},"max_value":{"SAR":"5.00"},"customers":"returning"}`), func(d *policy.Document) {
		d.Steps = oneSMS()
		d.Steps[0].When = policy.Condition{MinValue: sar("5"), MaxValue: sar("5.00"), Customers: policy.Returning}
	}},
	{"guards off", `{"flood":{"carts":0},"exclude":{"crawlers":false},"coupon_period":"0s"}`, func(d *policy.Document) {
		d.Flood.Carts, d.Exclude.Crawlers, d.CouponPeriod = 0, false, 0
	}},
	{"a daily cap and tags", `{"daily_cap":500,"utm":{"source":"awda","campaign":"عودة 2026"}}`, func(d *policy.Document) {
		d.DailyCap, d.UTM = 500, policy.UTM{Source: "awda", Campaign: "عودة 2026"}
	}},
}

// refused lists documents with the fields at fault; "~" stands for the first message.
var refused = []struct{ name, json, fields string }{
	{"empty", ``, "document"},
	{"null", `null`, "document"},
	{"a list", `[]`, "document"},
	{"cut short", `{"settle":`, "document"},
	{"trailing data", `{} {}`, "document"},
	{"not UTF-8", withText("\xff"), "document"},
	{"unknown field", `{"surprise":null}`, "surprise"},
	{"unknown nested field", `{"frequency_cap":{"every":"1h"}}`, "frequency_cap.every"},
	{"odd key", `{"a\u0000.b":1,"":2}`, `"a\x00.b" ""`},
	{"wrong case", `{"Settle":"1m"}`, "Settle"},
	{"repeated key", `{"settle":"1m","s\u0065ttle":"1m"}`, "settle"},
	{"repeated currency", `{"min_cart_value":{"SAR":"1","SAR":"2"}}`, "min_cart_value.SAR"},
	{"durations", `{"settle":"soon","backfill":"-1s","min_gap":"2562048h","recent_order":5}`, "settle backfill min_gap recent_order"},
	{
		"types", `{"holdout_percent":"5","exclude":[],"steps":{},"consent":1,"min_cart_value":3}`,
		"holdout_percent exclude steps consent min_cart_value",
	},
	{"fraction", `{"holdout_percent":1.5}`, "holdout_percent"},
	{"unread and invalid together", `{"settle":"","consent":"assumed","holdout_percent":101}`, "settle consent holdout_percent"},
	{"negative percentage", `{"holdout_percent":-1}`, "holdout_percent"},
	{"caps", `{"frequency_cap":{"messages":0},"sequence_cap":{"sequences":0}}`, "frequency_cap.messages sequence_cap.sequences"},
	{"currencies", `{"min_cart_value":{"ZZZ":"1","sar":"1"}}`, "min_cart_value.ZZZ min_cart_value.sar"},
	{
		"amounts", `{"min_cart_value":{"AED":50,"EUR":null,"KWD":"-1","SAR":"1e3"}}`,
		"min_cart_value.AED min_cart_value.EUR min_cart_value.KWD min_cart_value.SAR",
	},
	{
		"exclusions", `{"exclude":{"products":[7,""],"customers":["a b"],"email_domains":["@a.example","example"]}}`,
		"exclude.products[0] exclude.products[1] exclude.customers[0] exclude.email_domains[0] exclude.email_domains[1]",
	},
	{"too many exclusions", `{"exclude":{"products":` + repeated(`"1"`, 1001) + `}}`, "exclude.products"},

	{"empty window", `{"quiet_hours":[{"from":"09:00","to":"09:00"}]}`, "quiet_hours[0].to"},
	{"window without an end", `{"quiet_hours":[{"from":"09:00"}]}`, "quiet_hours[0].to"},
	{"time of day", `{"quiet_hours":[{"from":"24:00","to":"00:00"}]}`, "quiet_hours[0].from"},
	{"season", `{"quiet_hours":[{"from":"01:00","to":"02:00","during":"eid"}]}`, "quiet_hours[0].during"},
	{"always quiet", `{"quiet_hours":[{"from":"20:00","to":"09:00"},{"from":"09:00","to":"20:00"}]}`, "quiet_hours"},
	{"window without a start", `{"quiet_hours":[{"to":"09:00"}]}`, "quiet_hours[0].from"},
	{"a window of nothing", `{"quiet_hours":[{}]}`, "quiet_hours"},
	{"a used channel always quiet", `{"quiet_hours":[{"channels":["sms"]}]}`, "quiet_hours"},
	{"every day quiet", `{"quiet_hours":[{"days":["sun","mon","tue"]},{"days":["wed","thu","fri","sat"]}]}`, "quiet_hours"},
	{
		"days", `{"quiet_hours":[{"days":["Friday","fri","fri"]},{"days":[]}]}`,
		"quiet_hours[0].days[0] quiet_hours[0].days[2] quiet_hours[1].days",
	},
	{"channels", `{"quiet_hours":[{"channels":["fax"]},{"channels":[]}]}`, "quiet_hours[0].channels[0] quiet_hours[1].channels"},
	{"no such date", `{"quiet_hours":[{"dates":{"from":"2026-02-30","to":"2026-03-01"}}]}`, "quiet_hours[0].dates.from"},
	{"dates without an end", `{"quiet_hours":[{"dates":{"from":"2026-03-20"}}]}`, "quiet_hours[0].dates.to"},
	{"dates backwards", `{"quiet_hours":[{"dates":{"from":"2026-03-20","to":"2026-03-19"}}]}`, "quiet_hours[0].dates.to"},
	{"a year of dates", `{"quiet_hours":[{"dates":{"from":"2026-03-20","to":"2027-03-20"}}]}`, "quiet_hours[0].dates.to"},
	{"too many windows", `{"quiet_hours":` + repeated(`{"from":"01:00","to":"02:00"}`, 21) + `}`, "quiet_hours"},

	{
		"too little", `{"daily_cap":-1,"flood":{"carts":1,"within":"0s","times_usual":0}}`,
		"daily_cap flood.carts flood.within flood.times_usual",
	},
	{
		"too much", `{"daily_cap":10000001,"flood":{"carts":1000001,"within":"25h","times_usual":1001}}`,
		"daily_cap flood.carts flood.within flood.times_usual",
	},
	{"tags", `{"utm":{"medium":"a&b=c","campaign":"` + strings.Repeat("x", 101) + `"}}`, "utm.source utm.medium utm.campaign"},
	{"condition", withCondition(`{"min_value":{"SAR":"x"},"customers":"new"}`), "steps[0].when.min_value.SAR steps[0].when.customers"},
	{"bounds crossed", withCondition(`{"min_value":{"SAR":"10"},"max_value":{"SAR":"9.99"}}`), "steps[0].when.max_value.SAR"},

	{"no steps", `{"steps":[]}`, "steps"},
	{"too many steps", `{"steps":` + repeated(stepJSON("1h"), policy.MaxSteps+1) + `}`, "steps"},
	{"null step", `{"steps":[null]}`, "steps[0]"},
	{"a step inherits nothing", `{"steps":[{}]}`, "steps[0].after steps[0].messages"},
	{"after repeats", `{"steps":[` + stepJSON("1h") + `,` + stepJSON("60m") + `]}`, "steps[1].after"},
	{"after unreadable", `{"steps":[` + stepJSON("x") + `,` + stepJSON("0s") + `]}`, "steps[0].after"},
	{"no messages", withMessages(``), "steps[0].messages"},
	{"channel twice", withMessages(smsJSON + "," + smsJSON), "steps[0].messages[1].channel"},
	{"unknown channel", withMessages(`{"channel":"fax","text":{"ar":"x"}}`), "~.channel"},
	{"bare SMS", withMessages(`{"channel":"sms","text":{"ar":""}}`), "~.text"},
	{"bare email", withMessages(`{"channel":"email"}`), "~.subject ~.text"},
	{"WhatsApp with text and a template", withMessages(`{"channel":"whatsapp","text":{"ar":"x"},"template":{"ar":"x"}}`), "~.template"},
	{
		"SMS with the others' fields", withMessages(`{"channel":"sms","text":{"ar":"{{unsubscribe_link}}"},
			"subject":{"ar":"x"},"template":{"ar":"x"},"parameters":["x"],"link_button":true}`),
		"~.subject ~.template ~.parameters ~.link_button",
	},
	{"unknown language", withMessages(`{"channel":"sms","text":{"fr":"x"}}`), "~.text.fr"},
	{"languages differ", withMessages(`{"channel":"email","subject":{"ar":"x"},"text":{"en":"x"}}`), "~.text.ar ~.subject.en"},
	{"subject of two lines", withMessages(`{"channel":"email","subject":{"en":"a\nb"},"text":{"en":"x"}}`), "~.subject.en"},
	{
		"long email",
		withMessages(`{"channel":"email","subject":{"en":"` + strings.Repeat("x", 201) +
			`"},"text":{"en":"` + strings.Repeat("x", 10001) + `"}}`),
		"~.subject.en ~.text.en",
	},
	{
		"template and parameters", withMessages(`{"channel":"whatsapp","template":{"ar":"Cart Reminder"},"parameters":["","a\tb","{{x}}"]}`),
		"~.template.ar ~.parameters[0] ~.parameters[1] ~.parameters[2]",
	},
	{
		"too many parameters", withMessages(`{"channel":"whatsapp","template":{"ar":"a"},"parameters":` + repeated(`"x"`, 11) + `}`),
		"~.parameters",
	},
	{"blank text", withMessages(`{"channel":"email","subject":{"en":"x"},"text":{"en":" "}}`), "~.text.en"},
	{"SMS with no way to opt out", withMessages(`{"channel":"sms","text":{"ar":"{{unsubscribe_link}}","en":"Reply STOP"}}`), "~.text.en"},
	{"long SMS", withText(strings.Repeat("x", 1001-len(optOut))), "~.text.en"},
	{"NUL", withText(`a\u0000`), "~.text.en"},
	{"unknown placeholder", withText("{{first_name}}"), "~.text.en"},
	{"coupon placeholder", withText("{{coupon_code}}"), "~.text.en"},
	{"spaced placeholder", withText("{{ cart_link }}"), "~.text.en"},
	{"unclosed placeholder", withText("{{cart_link}"), "~.text.en"},
	{"single braces", withText("{cart_link}"), "~.text.en"},
	{"triple braces", withText("{{{cart_link}}}"), "~.text.en"},
}

func TestParseExpands(t *testing.T) {
	for _, test := range accepted {
		t.Run(test.name, func(t *testing.T) {
			want := policy.Default()
			test.change(&want)
			got, err := policy.Parse([]byte(test.json))
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			checkRoundTrip(t, got)
		})
	}
}

func TestParseNamesEveryBadField(t *testing.T) {
	for _, test := range refused {
		t.Run(test.name, func(t *testing.T) {
			want := strings.Fields(strings.ReplaceAll(test.fields, "~", "steps[0].messages[0]"))
			if diff := cmp.Diff(want, badFields(t, test.json)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestParseBoundsItsInputAndItsAnswer(t *testing.T) {
	email := `{"channel":"email","subject":{"en":"x"},"text":{"en":"` + strings.Repeat("<", 10000) + `"}}`
	var steps []string
	for i := range 10 {
		steps = append(steps, fmt.Sprintf(`{"after":"%dh","messages":[%s]}`, i, email))
	}
	for name, document := range map[string]string{
		"as given":  "{}" + strings.Repeat(" ", 512<<10),
		"as stored": `{"steps":[` + strings.Join(steps, ",") + `]}`,
	} {
		if got := badFields(t, document); !cmp.Equal(got, []string{"document"}) {
			t.Errorf("too large %s: fields %q, want the document", name, got)
		}
	}
	if got := badFields(t, `{"exclude":{"products":`+repeated("1", 1000)+`}}`); len(got) != 100 {
		t.Errorf("%d problems, want the first 100", len(got))
	}
}

func TestLengthsCountCharacters(t *testing.T) {
	if _, err := policy.Parse([]byte(withText(strings.Repeat("س", 1000-len(optOut))))); err != nil {
		t.Error(err)
	}
}

func TestDurationPrintsAsWritten(t *testing.T) {
	for _, text := range []string{"0s", "10s", "500ms", "15m", "10m", "168h", "1h30m", "1h0m10s"} {
		parsed, err := time.ParseDuration(text)
		if got := policy.Duration(parsed).String(); err != nil || got != text {
			t.Errorf("%s prints as %s (%v)", text, got, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(marshal(f, policy.Default()))
	for _, test := range accepted {
		f.Add([]byte(test.json))
	}
	for _, test := range refused {
		f.Add([]byte(test.json))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		d, err := policy.Parse(data)
		if err != nil {
			badFields(t, string(data))
			return
		}
		checkRoundTrip(t, d)
		if got := d.Plan(readyFacts(), activity); got.Verdict == policy.Send && !got.Next.At.Before(got.ExpiresAt) {
			t.Errorf("sends after expiry: %+v", got)
		}
	})
}

func badFields(t *testing.T, document string) []string {
	t.Helper()
	_, err := policy.Parse([]byte(document))
	problems, ok := errors.AsType[shop.FieldErrors](err)
	if !ok || len(problems) == 0 {
		t.Fatalf("error = %v, want field errors", err)
	}
	var fields []string
	for _, problem := range problems {
		fields = append(fields, problem.Field)
	}
	return fields
}

// failer is what testing's and rapid's T have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func marshal(t failer, d policy.Document) []byte {
	t.Helper()
	data, err := json.Marshal(d)
	if err != nil {
		t.Fatalf("marshal: %v", err)
	}
	return data
}

// checkRoundTrip reads a document back as the API does and as storage does.
func checkRoundTrip(t failer, d policy.Document) {
	t.Helper()
	data := marshal(t, d)
	parsed, err := policy.Parse(data)
	if diff := cmp.Diff(d, parsed); err != nil || diff != "" {
		t.Fatalf("Parse: %v (-want +got):\n%s", err, diff)
	}
	var stored policy.Document
	err = json.Unmarshal(data, &stored)
	if diff := cmp.Diff(d, stored); err != nil || diff != "" {
		t.Fatalf("Unmarshal: %v (-want +got):\n%s", err, diff)
	}
}
