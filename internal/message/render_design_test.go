package message

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/awda/awda/internal/message/links"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

var (
	layouts   = []policy.Layout{policy.Compact, policy.LargePictures, policy.PlainLetter}
	languages = []shop.Language{shop.Arabic, shop.English}
)

func TestEachLayoutShowsItsParts(t *testing.T) {
	const (
		opening = "Dar Hello "
		oud     = "Oud Quantity: 1 SAR 90.00 "
		musk    = "Musk Quantity: 2 SAR 40.00 "
		total   = "Cart total SAR 130.00 "
		closing = "Complete your order Unsubscribe"
	)
	for layout, want := range map[policy.Layout]struct {
		words    string
		pictures int
	}{
		"":                   {opening + oud + musk + total + closing, 2},
		policy.Compact:       {opening + oud + musk + total + closing, 2},
		policy.LargePictures: {opening + musk + oud + total + closing, 2}, // what has no picture follows the rest
		policy.PlainLetter:   {"Hello " + closing, 0},
	} {
		d := offerDraft()
		d.Coupon, d.Wording.Layout, d.Wording.Text.English = shop.Coupon{}, layout, "Hello"
		page := Render(d).HTML
		assert.Equal(t, string(layout), reading(page), want.words)
		assert.Equal(t, "pictures in "+string(layout), strings.Count(page, "<img"), want.pictures)
	}
}

func TestCouponWordingKeepsTheDesignButNotThePreheader(t *testing.T) {
	d := offerDraft()
	d.ReplyTo, d.Wording.Layout = "care@dar.example", policy.LargePictures
	d.Store.LogoURL = ""
	d.Wording.Preheader.English, d.Wording.Button.English = "For {{customer_name}}", "Back to {{store_name}}"
	d.Wording.Banner.Arabic = "https://cdn.example/banner.png"
	shown := func() []string {
		m := Render(d)
		words := regexp.MustCompile(`alt="([^"]*)"`).FindStringSubmatch(m.HTML)[1]
		assert.Equal(t, "the preheader comes first", strings.HasPrefix(reading(m.HTML), m.Preheader), true)
		return []string{m.Preheader, words, addresses(m.HTML)[1], string(m.ReplyTo)}
	}
	assert.Equal(t, "inherited", shown(), []string{"", "Back to Dar", "https://cdn.example/banner.png", "care@dar.example"})

	offer := &d.Wording.WithCoupon
	offer.Preheader.English, offer.Button.English, offer.Banner.English = "Until {{coupon_expiry}}", "Use it", "https://cdn.example/off.png"
	assert.Equal(t, "its own", shown(), []string{"Until 4 June", "Use it", "https://cdn.example/off.png", "care@dar.example"})

	d.Coupon = shop.Coupon{}
	assert.Equal(t, "plain", shown(), []string{"For Sara", "Back to Dar", "https://cdn.example/banner.png", "care@dar.example"})
}

func TestOnlyTheMerchantsLinksAreClickable(t *testing.T) {
	const product = "Oud & https://x.example/a"
	for text, want := range map[string][]string{
		"See https://dar.example/new?a=1&b=2.":                {"https://dar.example/new?a=1&b=2"},
		"(HTTP://dar.example/a) or www.dar.example, please":   {"HTTP://dar.example/a", "https://www.dar.example"},
		"زورونا https://dar.example/offers، وشكرًا":           {"https://dar.example/offers"},
		"https://dar.example/?code={{coupon_code}}":           {"https://dar.example/?code=AW7K2M"},
		"https://dar.example/s/{{product_name}}":              {"https://dar.example/s/Oud%20%26%20https%3A%2F%2Fx.example%2Fa"},
		"{{product_name}} {{store_name}} {{customer_name}}":   nil,
		"https://{{store_name}} www.{{customer_name}}":        nil,
		"https://dar.example{{store_name}}":                   nil,
		"javascript:alert(1) ftp://dar.example awww.so dar.x": nil,
	} {
		d := offerDraft()
		d.Wording.Layout, d.Wording.WithCoupon.Text.English = policy.PlainLetter, text
		d.Cart.Items[0].Name, d.Store.Name, d.Cart.Person.Name = product, "www.x.example", "www.x.example"
		message := Render(d)
		var got []string
		for _, address := range addresses(message.HTML) {
			if address != d.Links.Cart && address != d.Links.Unsubscribe {
				got = append(got, html.UnescapeString(address))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q links to %q, want %q", text, got, want)
		}
		for _, address := range want {
			if !strings.Contains(message.Text, strings.TrimPrefix(address, "https://")) {
				t.Errorf("the plain part lacks %s: %q", address, message.Text)
			}
		}
	}
}

// These are what SpamAssassin has scored in Awda's email: an offer to stop messages, and pale words that rely on an
// enclosing element for their ground.
func TestDefaultEmailAvoidsWhatSpamFiltersScore(t *testing.T) {
	var (
		stopPhrase = regexp.MustCompile(`(?i)\b(stop|end|cease|discontinue|remove) (receiving )?(these|our|any|future|further)\b`)
		colored    = regexp.MustCompile(`style="(?:[^"]*;)?color:(#\w+)(?:;background-color:(#\w+))?`)
	)
	for _, step := range policy.Default().Steps {
		for _, layout := range layouts {
			for _, language := range languages {
				d := offerDraft()
				d.Wording, d.Language = step.MessageOn(shop.Email), language
				d.Wording.Layout = layout
				message := Render(d)
				if phrase := stopPhrase.FindString(message.Text + reading(message.HTML)); phrase != "" {
					t.Errorf("%s, %s, %s says %q", step.After, layout, language, phrase)
				}
				for _, style := range colored.FindAllStringSubmatch(message.HTML, -1) {
					text, _ := parseColor(style[1])
					ground, stated := parseColor(style[2])
					if !stated {
						ground = white
					}
					if contrast(text, ground) < textContrast {
						t.Errorf("%s has %s on %s", layout, text, ground)
					}
				}
			}
		}
	}
}

func TestDefaultArabicSMSFitsTwoSegments(t *testing.T) {
	const origin = "https://awda.example-host.sa" // a host of 20 characters
	for _, step := range policy.Default().Steps {
		text := Render(Draft{
			Wording: step.MessageOn(shop.SMS), Language: shop.Arabic,
			Store: Storefront{Name: "دار العود والورد"}, // 16 characters
			Cart:  shop.Cart{Person: shop.Person{Name: "عبد الرحمن"}},
			Links: URLs{
				Cart:        origin + links.CartRoute + string(links.NewToken()),
				Unsubscribe: origin + links.UnsubscribeRoute + string(links.NewToken()),
			},
		}).Text
		if size := Segments(text); size.Segments > 2 {
			t.Errorf("%d characters in %d segments: %s", size.Units, size.Segments, text)
		}
	}
}
