package message_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/awda/awda/internal/message"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/browsertest"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

func TestEmailFitsAPhone(t *testing.T) {
	unbroken, price := strings.Repeat("W", 80), shop.Money{Amount: "125000", Currency: "KWD"}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		wording := policy.Default().Steps[0].Messages[2]
		wording.WithCoupon = policy.CouponWording{Subject: wording.Subject, Text: wording.Text}
		_, _ = io.WriteString(w, message.Render(message.Draft{
			Wording: wording, Language: shop.Language(r.URL.Path[1:]),
			Store:    message.Storefront{Name: unbroken, Color: "#ff0"},
			Cart:     shop.Cart{Total: price, Items: []shop.Item{{Product: "1", Quantity: 100, Total: price}}},
			Products: map[shop.ProductID]shop.Product{"1": {Name: unbroken, ImageURL: "http://" + r.Host + "/image"}},
			Links:    message.URLs{Cart: "/cart", Unsubscribe: "/stop"},
			Coupon:   shop.Coupon{Code: unbroken},
		}).HTML)
	}))
	defer server.Close()
	browser := browsertest.Open(t)
	browsertest.Run(browser, chromedp.EmulateViewport(320, 640, chromedp.EmulateMobile))

	const button = `getComputedStyle(document.querySelector('a[href="/cart"]'))`
	for language, direction := range map[string]string{"ar": "rtl", "en": "ltr"} {
		browsertest.Run(browser, chromedp.Navigate(server.URL+"/"+language))
		assert.Equal(t, language+" width", browsertest.Run(browser, chromedp.Evaluate[int](`document.documentElement.scrollWidth`)), 320)
		assert.Equal(t, language+" direction", browsertest.Run(browser, chromedp.Evaluate[string](button+`.direction`)), direction)
		assert.Equal(t, language+" text on yellow", browsertest.Run(browser, chromedp.Evaluate[string](button+`.color`)), "rgb(0, 0, 0)")
	}
}
