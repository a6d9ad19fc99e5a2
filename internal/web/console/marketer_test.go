package console_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

type version struct {
	Version      int
	Author, Note string
	Document     policy.Document
}

func TestMarketerEditsPublishesAndRestores(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("Dar Alward", "")
	b := openDashboardAs(t, s, "marketer")
	b.Open("policy", "/policy")
	b.Act("Edit")

	const sms = "steps[1].messages[0]."
	b.Click("#open-1")
	b.Click(`[value="raise steps[1].messages[1]"]`)
	b.Fill("steps[1].after", "٣٦")
	b.Set("steps[1].after:unit", "hours")
	b.Fill(sms+"text.en", "Come back, ")
	b.Click(fmt.Sprintf(`.language:has([name=%q]) [data-insert=customer_name]`, sms+"text.en"))
	b.Sees(".preview.sms", "Come back, Sara")
	b.Click("#open-0")
	b.Act("Save")
	b.Sees(fmt.Sprintf(".field:has([name=%q]) .problem", sms+"text.en"), "“Unsubscribe link” ({{unsubscribe_link}})")
	assert.Equal(t, "what was typed", b.Value(sms+"text.en")+" "+b.Value("steps[1].after"), "Come back, {{customer_name}} ٣٦")
	b.Screenshot("job-editor-mistake")

	b.Fill(sms+"text.en", "Come back, {{customer_name}} {{cart_link}} {{unsubscribe_link}}")
	b.Set("steps[1].coupon.kind", "fixed")
	b.Fill("steps[1].coupon.amount", "١٥٫٥٠")
	b.Fill(sms+"with_coupon.text.en", "Use {{coupon_code}} {{cart_link}} {{unsubscribe_link}}")
	b.Sees(".preview.sms", "Use SAMPLE")
	b.Sees(".preview.sms", "1 segment")
	b.Fill("to", "0551234567")
	b.Press(kb.Enter)
	b.Sees("#report", "passed")
	b.Audit("the editor with a coupon")
	b.Screenshot("job-editor-coupon")
	if sent := s.SMS.Received("+966551234567"); len(sent) != 1 || !strings.HasPrefix(sent[0].Text, "Come back, Sara") {
		t.Errorf("the test send was %+v", sent)
	}

	b.Click(`.week [value="131"]`) // Friday at 11
	b.Press(kb.ArrowRight + " ")
	b.Click("#add-step")
	b.Fill("exclude.email_domains", "staff.example\nTest.example")

	b.Act("Save")
	for _, change := range []string{
		"Step 2 · Order of channels", "36 hours", "15.50", "From 11:00 to 13:00 · Fri", "After 4 days, by WhatsApp, SMS, Email",
	} {
		b.Sees(".differences", change)
	}
	b.Screenshot("job-draft")
	b.Fill("note", "Friday prayer")
	b.Act("Publish")
	b.Sees("main", "Version 2, published by Salla user 8000000002")

	published := get[version](s, "/policies/current")
	step := published.Document.Steps[1]
	assert.Equal(t, "the step", fmt.Sprint(step.After, " ", step.Coupon.Amount, " ", step.Messages[0].Channel), "36h 15.50 "+string(shop.SMS))
	assert.Equal(t, "exclusions", published.Document.Exclude.EmailDomains, []string{"staff.example", "test.example"})
	assert.Equal(t, "the note", published.Note, "Friday prayer")

	b.Click(`.tabs [href$="/versions"]`)
	b.Click(`[href$="/versions/1"]`)
	b.Act("Restore")
	b.Sees("main", "Version 3, published")
	assert.Equal(t, "the restored document", get[version](s, "/policies/current").Document, policy.Default())
}
