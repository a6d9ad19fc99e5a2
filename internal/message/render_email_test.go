package message

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// offerDraft is an English email with everything in it.
func offerDraft() Draft {
	sar := func(amount string) shop.Money { return shop.Money{Amount: amount, Currency: "SAR"} }
	wording := policy.Default().Steps[0].Messages[2]
	wording.Preheader = policy.Localized{}
	wording.WithCoupon = policy.CouponWording{
		Subject: policy.Localized{Arabic: "هدية", English: "A gift"},
		Text: policy.Localized{
			Arabic:  "{{customer_name}}: {{coupon_code}}\n{{cart_link}}",
			English: "{{customer_name}}: {{coupon_code}} by {{coupon_expiry}}\n{{cart_link}}\nRegards\n\nEnough? {{unsubscribe_link}}",
		},
	}
	return Draft{
		Wording: wording, Language: shop.English,
		Store: Storefront{
			Name: "Dar", LogoURL: "https://cdn.example/logo.png", Color: "#0F766E", Currency: "SAR",
			Language: shop.Arabic, Zone: time.FixedZone("Riyadh", 3*60*60),
		},
		Cart: shop.Cart{Person: shop.Person{Name: "Sara"}, Total: sar("130"), Items: []shop.Item{
			{Product: "1", Name: "Oud", Quantity: 1, Total: sar("90")}, {Product: "2", Quantity: 2, Total: sar("40")},
		}},
		Products: map[shop.ProductID]shop.Product{"1": {Name: "Oud, renamed"}, "2": {Name: "Musk", ImageURL: "https://cdn.example/2.png"}},
		Links:    URLs{Cart: "https://awda.example/c/T", CartToken: "T", Unsubscribe: "https://awda.example/u/U"},
		Coupon: shop.Coupon{
			Code: "AW7K2M", Discount: shop.Discount{Kind: shop.Percentage, Percent: 10, Amount: "50"},
			ExpiresAt: time.Date(2026, time.June, 4, 21, 0, 0, 0, time.UTC),
		},
	}
}

var (
	tagPattern     = regexp.MustCompile(`<[^>]*>`)
	addressPattern = regexp.MustCompile(`(?:href|src)="([^"]*)"`)
)

// reading returns the words of an email's body.
func reading(page string) string {
	_, body, _ := strings.Cut(page, "</head>")
	return singleSpaced(html.UnescapeString(tagPattern.ReplaceAllString(body, " ")))
}

func addresses(page string) (all []string) {
	for _, match := range addressPattern.FindAllStringSubmatch(page, -1) {
		all = append(all, match[1])
	}
	return all
}

func TestEmailReads(t *testing.T) {
	const (
		cart   = "Oud Quantity: 1 SAR 90.00 Musk Quantity: 2 SAR 40.00 Cart total SAR 130.00 "
		button = "Complete your order"
	)
	saying := func(text string) func(*Draft) {
		return func(d *Draft) { d.Coupon, d.Wording.Text.English = shop.Coupon{}, text }
	}
	for _, test := range []struct {
		name    string
		arrange func(*Draft)
		want    string
	}{
		{
			"with a coupon", func(*Draft) {},
			"Dar Sara: AW7K2M by 4 June " + cart + "10% off, up to SAR 50.00 AW7K2M Single use, valid until 4 June " +
				button + " Regards Enough? Unsubscribe",
		},
		{"no links of its own", saying("Hello"), "Dar Hello " + cart + button + " Unsubscribe"},
		{
			"links within a line", saying("See {{cart_link}} or {{unsubscribe_link}}"),
			"Dar See View your cart or Unsubscribe " + cart + button + " Unsubscribe",
		},
		{"Windows line ends", saying("A\r\n {{cart_link}} \r\nB\r\n\r\n{{unsubscribe_link}}\r\n"), "Dar A " + cart + button + " B Unsubscribe"},
		{"a link alone", saying("{{cart_link}}"), "Dar " + cart + button + " Unsubscribe"},
		{"a coupon without wording", func(d *Draft) {
			d.Wording.WithCoupon, d.Wording.Text.English = policy.CouponWording{}, "Hello"
		}, "Dar Hello " + cart + button + " Unsubscribe"},
		{"no names at all", func(d *Draft) {
			saying("Hi {{customer_name}}")(d)
			d.Store, d.Cart = Storefront{}, shop.Cart{Total: d.Cart.Total, Items: []shop.Item{{Quantity: 1}}}
		}, "Hi friend " + button + " Unsubscribe"},
		{"a long cart", func(d *Draft) {
			saying("{{item_count}}")(d)
			d.Cart = shop.Cart{Items: append([]shop.Item{{Name: "Removed"}, {Quantity: 3}},
				slices.Repeat([]shop.Item{{Name: "Oud", Quantity: 2}}, 6)...)}
		}, "Dar 15 " + strings.Repeat("Oud Quantity: 2 ", 5) + "Other items: 5 " + button + " Unsubscribe"},
	} {
		t.Run(test.name, func(t *testing.T) {
			d := offerDraft()
			test.arrange(&d)
			got := Render(d)
			if words := reading(got.HTML); words != test.want {
				t.Errorf("got  %s\nwant %s", words, test.want)
			}
			if count := strings.Count(got.Text, d.Links.Unsubscribe); count != 1 {
				t.Errorf("%d links to unsubscribe in %q", count, got.Text)
			}
		})
	}
}

func TestEmailLoadsOnlyWebImages(t *testing.T) {
	d := offerDraft()
	want := []string{d.Store.LogoURL, d.Products["2"].ImageURL, d.Links.Cart, d.Links.Unsubscribe}
	if got := addresses(Render(d).HTML); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, bad := range []string{"javascript:alert(1)", "data:image/png,x", "/logo.png", "//cdn.example/x", "https://%"} {
		d.Store.LogoURL, d.Products["2"] = bad, shop.Product{Name: "Musk", ImageURL: bad}
		if got := addresses(Render(d).HTML); !slices.Equal(got, want[2:]) {
			t.Errorf("with %q: got %q, want the two links", bad, got)
		}
	}
}

func TestNamesStayTextInEmail(t *testing.T) {
	naming := func(name string) Draft {
		d := offerDraft()
		d.Wording.WithCoupon.Subject.English = "{{customer_name}} {{store_name}} {{product_name}}"
		d.Wording.WithCoupon.Text.English = "{{customer_name}}\n{{store_name}}\n{{product_name}}\n\n{{coupon_code}}"
		d.Cart.Person.Name, d.Store.Name, d.Cart.Items[0].Name = name, name, name
		return d
	}
	want := tagPattern.FindAllString(Render(naming("Sara")).HTML, -1)
	for _, name := range []string{
		`<a href="https://x.example">Sara</a>`, `</title><script>x</script>`, `" onload="x`,
		"{{cart_link}}", "{{unsubscribe_link}}", "Sara\r\n\r\nBcc: a@x.example",
	} {
		got := Render(naming(name))
		if !slices.Equal(tagPattern.FindAllString(got.HTML, -1), want) {
			t.Errorf("%q changed the markup:\n%s", name, got.HTML)
		}
		if strings.ContainsAny(got.Subject, "\r\n") || strings.Count(got.Text, "awda.example") != 1 {
			t.Errorf("%q gave the subject %q and the text %q", name, got.Subject, got.Text)
		}
	}
}

func TestLanguageIsTheShoppersThenTheStores(t *testing.T) {
	const ar, en = shop.Arabic, shop.English
	for _, test := range []struct {
		shopper, store, want shop.Language
		wording              policy.Localized
	}{
		{en, ar, en, policy.Localized{Arabic: "ar", English: "en"}},
		{ar, en, ar, policy.Localized{Arabic: "ar", English: "en"}},
		{"", en, en, policy.Localized{Arabic: "ar", English: "en"}},
		{"fr", en, en, policy.Localized{Arabic: "ar", English: "en"}},
		{"", "", ar, policy.Localized{Arabic: "ar", English: "en"}},
		{en, en, ar, policy.Localized{Arabic: "ar"}},
		{ar, ar, en, policy.Localized{English: "en"}},
	} {
		got := Render(Draft{
			Wording: policy.Message{Channel: shop.WhatsApp, Template: test.wording}, Language: test.shopper, Store: Storefront{Language: test.store},
		})
		if got.Language != test.want || got.Template.Name != string(test.want) {
			t.Errorf("%+v: got the template %q in %q", test, got.Template.Name, got.Language)
		}
	}
}

func TestTemplateFollowsTheCoupon(t *testing.T) {
	d := offerDraft()
	d.Wording = policy.Message{
		Channel: shop.WhatsApp, Template: policy.Localized{Arabic: "cart_reminder"}, Parameters: []string{"{{customer_name}}"},
		LinkButton: true,
	}
	d.Wording.WithCoupon = policy.CouponWording{
		Template: policy.Localized{Arabic: "offer"}, Parameters: []string{"{{coupon_code}}", "{{coupon_expiry}}"},
	}
	got := Render(d).Template
	if got.Name != "offer" || !slices.Equal(got.Parameters, []string{"AW7K2M", "4 يونيو"}) || got.ButtonToken != "T" {
		t.Errorf("with a coupon: %+v", got)
	}
	d.Coupon = shop.Coupon{}
	if got := Render(d).Template; got.Name != "cart_reminder" || !slices.Equal(got.Parameters, []string{"Sara"}) {
		t.Errorf("without one: %+v", got)
	}
}

func TestOffer(t *testing.T) {
	for _, test := range []struct {
		discount                  shop.Discount
		currency, arabic, english string
	}{
		{shop.Discount{Kind: shop.Percentage, Percent: 10, Amount: "50"}, "SAR", "خصم 10% بحد أقصى 50.00 ر.س.", "10% off, up to SAR 50.00"},
		{shop.Discount{Kind: shop.Percentage, Percent: 10}, "", "خصم 10%", "10% off"},
		{shop.Discount{Kind: shop.FixedAmount, Amount: "2.5"}, "KWD", "خصم 2.500 د.ك.", "KWD 2.500 off"},
		{shop.Discount{Kind: shop.FreeShipping}, "", "شحن مجاني", "Free shipping"},
		{shop.Discount{Kind: shop.Percentage, Percent: 10, Amount: "50"}, "", "كود الخصم", "Your discount code"},
		{shop.Discount{Kind: shop.FixedAmount, Amount: "5"}, "", "كود الخصم", "Your discount code"},
	} {
		for language, want := range map[shop.Language]string{shop.Arabic: test.arabic, shop.English: test.english} {
			d := offerDraft()
			d.Language, d.Store.Currency, d.Coupon.Discount = language, test.currency, test.discount
			if got := singleSpaced(newRendering(d).offer()); got != want {
				t.Errorf("%+v in %q: got %q, want %q", test.discount, test.currency, got, want)
			}
		}
	}
}

func TestFormatExpiry(t *testing.T) {
	for moment, want := range map[string][2]string{
		"2027-01-01 00:00:00": {"31 ديسمبر", "31 December"},
		"2026-06-04 23:59:59": {"4 يونيو", "4 June"},
		"2026-01-04 14:00:00": {"4 يناير، 14:00", "4 January, 14:00"},
	} {
		expiry, err := time.Parse(time.DateTime, moment)
		if got := [2]string{formatExpiry(expiry, shop.Arabic), formatExpiry(expiry, shop.English)}; err != nil || got != want {
			t.Errorf("%s: got %q (%v), want %q", moment, got, err, want)
		}
	}
}

func TestOfferWrapsOnlyBeforeItsCap(t *testing.T) {
	if got, want := newRendering(offerDraft()).offer(), "10% off, up\u00a0to\u00a0SAR\u00a050.00"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
