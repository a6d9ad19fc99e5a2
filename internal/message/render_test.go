package message

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

func TestRender(t *testing.T) {
	back := URLs{Cart: "https://awda.example/c/T", CartToken: "T", Unsubscribe: "https://awda.example/u/U"}
	full := shop.Cart{
		Person: shop.Person{Name: "Sara Example", Phone: "+966500000001", Email: "sara@example.com"},
		Total:  shop.Money{Amount: "1250.5", Currency: "SAR"},
		Items:  []shop.Item{{Quantity: 1}, {Name: "Oud\r\n{{cart_link}}", Quantity: 2}},
	}
	const facts = "{{customer_name}}|{{store_name}}|{{cart_total}}|{{item_count}}|{{product_name}}"
	both := policy.Message{Channel: shop.SMS, Text: policy.Localized{Arabic: "ع " + facts, English: facts}}

	for _, test := range []struct {
		name    string
		message policy.Message
		store   Storefront
		cart    shop.Cart
		want    providers.Message
	}{
		{"SMS", both, Storefront{Name: "Dar", Language: shop.English}, full, providers.Message{
			To: "+966500000001", Language: shop.English, StoreName: "Dar", Text: "Sara|Dar|SAR 1,250.50|3|Oud {{cart_link}}",
		}},
		{"nothing known, in Arabic", both, Storefront{Language: shop.Arabic}, shop.Cart{}, providers.Message{
			Language: shop.Arabic, Text: "ع عميلنا العزيز|متجرنا|-|0|أحد المنتجات",
		}},
		{
			"nothing known, in the message's only language",
			policy.Message{Channel: shop.SMS, Text: policy.Localized{English: facts}},
			Storefront{Language: shop.Arabic},
			shop.Cart{},
			providers.Message{Language: shop.English, Text: "friend|our store|-|0|an item"},
		},
		{"email", policy.Message{
			Channel: shop.Email,
			Subject: policy.Localized{English: "❤️ {{store_name}}"},
			Text:    policy.Localized{English: "{{cart_link}}\n\n{{unsubscribe_link}}"},
		}, Storefront{Name: "Dar\r\nBcc: x\u202e", Language: shop.English}, full, providers.Message{
			To: "sara@example.com", Language: shop.English, StoreName: "Dar Bcc: x",
			Subject: "❤️ Dar Bcc: x", Text: "https://awda.example/c/T\n\nhttps://awda.example/u/U",
		}},
		{"WhatsApp", policy.Message{
			Channel: shop.WhatsApp, Template: policy.Localized{Arabic: "cart"}, LinkButton: true,
			Parameters: []string{"{{customer_name}}", "a\t\n     {{item_count}}"},
		}, Storefront{Language: shop.English}, full, providers.Message{
			To: "+966500000001", Language: shop.Arabic,
			Template: providers.Template{Name: "cart", Parameters: []string{"Sara", "a 3"}, ButtonToken: "T"},
		}},
		{
			"WhatsApp without a button",
			policy.Message{Channel: shop.WhatsApp, Template: policy.Localized{Arabic: "a", English: "e"}},
			Storefront{Language: shop.English},
			full,
			providers.Message{To: "+966500000001", Language: shop.English, Template: providers.Template{Name: "e"}},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.want.UnsubscribeURL = back.Unsubscribe
			got := Render(Draft{Wording: test.message, Store: test.store, Cart: test.cart, Links: back})
			if (got.HTML != "") != (test.message.Channel == shop.Email) {
				t.Errorf("%d bytes of HTML for %s", len(got.HTML), test.message.Channel)
			}
			got.HTML = ""
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestFirstName(t *testing.T) {
	for name, want := range map[string]string{
		"  Sara   Example ":      "Sara",
		"سارة الأحمد":            "سارة",
		"مُحَمَّد علي":           "مُحَمَّد",
		"عبد الله الأحمد":        "عبد الله",
		"عبدالله الأحمد":         "عبدالله",
		"أبو فهد":                "أبو فهد",
		"ابو عبد الرحمن الأحمد":  "ابو عبد الرحمن",
		"أم خالد":                "أم خالد",
		"أمل خالد":               "أمل",
		"نور الدين علي":          "نور الدين",
		"علي اللهيبي":            "علي",
		"Abdul Aziz Example":     "Abdul Aziz",
		"Anne-Marie O'Example":   "Anne-Marie",
		"د. نورة الأحمد":         "نورة",
		"Dr. Sara":               "Sara",
		"Drew Example":           "Drew",
		"🌸Sara❤️":                "Sara",
		"Sara\r\nBcc: a@example": "Sara",
		"\u202eSa\x00ra\u200f":   "Sara",
		"Sara shop.example":      "Sara",

		"":                      "",
		"\u3164\u200b":          "",
		"-":                     "",
		"shop.example":          "",
		"shop。example":          "",
		"shop\u200b.example":    "",
		"أبو shop.example":      "",
		"https://shop.example":  "",
		"sara@example.com":      "",
		"0500000001":            "",
		"<b>Sara</b>":           "",
		"*Sara*":                "",
		"{{cart_link}}":         "",
		"\xff":                  "",
		strings.Repeat("a", 31): "",
	} {
		if got := firstName(name); got != want {
			t.Errorf("firstName(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestLabelIsBounded(t *testing.T) {
	if got, want := shop.Label(strings.Repeat("س", 81)), strings.Repeat("س", 80)+"..."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFormatMoney(t *testing.T) {
	for _, test := range []struct{ amount, currency, arabic, english string }{
		{"1250.5", "SAR", "1,250.50 ر.س.", "SAR 1,250.50"},
		{"12.5", "KWD", "12.500 د.ك.", "KWD 12.500"},
		{"9.995", "AED", "10.00 د.إ.", "AED 10.00"},
		{"1200.00", "JPY", "1,200 JP¥", "JPY 1,200"},
		{"7.25", "ZZZ", "7.25 ZZZ", "7.25 ZZZ"},
		{"", "", "", ""},
	} {
		money := shop.Money{Amount: test.amount, Currency: test.currency}
		for language, want := range map[shop.Language]string{shop.Arabic: test.arabic, shop.English: test.english} {
			if got := FormatMoney(money, language); got != want {
				t.Errorf("%v in %s = %q, want %q", money, language, got, want)
			}
		}
	}
}
