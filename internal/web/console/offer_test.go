package console_test

import (
	"testing"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/browsertest"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

func TestMarketerDesignsAnEmailWithACoupon(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("Dar Alward", `{"steps": [{"after": "1h", "when": {"min_value": {"SAR": "200"}}, "messages": [{"channel": "email",
		"subject": {"ar": "سلتك", "en": "Your cart"}, "text": {"ar": "أهلًا\n{{cart_link}}", "en": "Hello\n{{cart_link}}"}}]}]}`)
	s.PutCoupon(fakesalla.Coupon{Code: "EID20", Type: "percentage", Amount: "20", MinimumAmount: "150", UsageLimitPerUser: 1})
	b := signIn(t, w, s.Key("marketer"))
	b.Resize(desktop)
	b.Go(w.URL() + s.Page("/policy/edit"))
	previews := func(words string) {
		t.Helper()
		b.Await(`[...document.querySelectorAll(".preview iframe")].some(frame => frame.srcdoc.includes("` + words + `"))`)
	}

	const email, coupon = "steps[0].messages[0].", "steps[0].coupon."
	b.Set(email+"layout", string(policy.LargePictures))
	b.Fill(email+"preheader.en", "Still here, {{customer_name}}")
	b.Sees(".preview.email", "Still here, Sara")
	b.Click(`[id="design-steps[0].messages[0]"] summary`)
	b.Fill(email+"button.en", "Back to my cart")
	previews("Back to my cart")
	b.Click("#replies summary")
	b.Fill("reply_to", "care@dar.example")
	b.Sees(".preview.email", "care@dar.example")
	picture := browsertest.Eval[string](b, `fetch("/samples/coffee.png").then(reply => reply.headers.get("Content-Type"))`)
	assert.Equal(t, "the sample picture", picture, "image/png")

	b.Set(coupon+"kind", string(shop.OwnCode))
	b.Fill(coupon+"code", "EID2")
	for language, words := range map[string]string{"ar": "هدية", "en": "A gift"} {
		b.Fill(email+"with_coupon.subject."+language, words)
		b.Fill(email+"with_coupon.text."+language, words+": {{coupon_code}}\n{{cart_link}}")
	}
	b.Sees(".settings", "Your store has no coupon with this code")
	b.Fill(coupon+"code", "EID20")
	previews("On orders of SAR 150.00 or more")
	b.Screenshot("job-editor-own-code")

	b.Set(coupon+"kind", string(shop.FreeShipping))
	previews("On orders of SAR 200.00 or more")
	b.Audit("the editor with an email's design and a coupon's terms")
	b.Click("#save")
	b.Sees(".differences", "Large pictures")
	b.Screenshot("job-draft-email")
	b.Click("#publish")
	b.Sees("main", "Version 3")

	published := get[version](s, "/policies/current").Document
	assert.Equal(t, "the terms", published.Steps[0].Offer("SAR").Terms, shop.CouponTerms{MinSpend: "200", ExcludeSaleItems: true})
	b.Click(`[name="lang"][value="ar"]`)
	b.Resize(phone)
	b.Go(w.URL() + s.Page("/policy/edit"))
	b.Fits("the editor with an email's design and a coupon's terms")
	b.Screenshot("job-editor-email.ar")
}
