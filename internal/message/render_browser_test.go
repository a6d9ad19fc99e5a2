package message_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/awda/awda/internal/message"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/browsertest"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// awkwardEmail has the longest words and the oddest pictures that a store is likely to have.
func awkwardEmail(origin string, layout policy.Layout, language shop.Language) string {
	unbroken, price := strings.Repeat("W", 80), shop.Money{Amount: "125000", Currency: "KWD"}
	wording := policy.Default().Steps[0].MessageOn(shop.Email)
	wording.Layout, wording.Banner.English = layout, origin+"/pictures/1120x400"
	wording.WithCoupon = policy.CouponWording{
		Subject: wording.Subject, Text: wording.Text, Button: policy.Localized{English: unbroken[:40]},
	}
	wording.WithCoupon.Text.English += " https://dar.example/" + unbroken
	d := message.Draft{
		Wording: wording, Language: language,
		Store:    message.Storefront{Name: unbroken, Color: "#ff0", LogoURL: origin + "/pictures/900x100"},
		Cart:     shop.Cart{Total: price},
		Products: map[shop.ProductID]shop.Product{},
		Links:    message.URLs{Cart: "/cart", Unsubscribe: "/stop"},
		Coupon:   shop.Coupon{Code: unbroken},
	}
	for _, size := range []shop.ProductID{"600x1800", "1500x500", "800x800"} {
		d.Cart.Items = append(d.Cart.Items, shop.Item{Product: size, Quantity: 100, Total: price})
		d.Products[size] = shop.Product{Name: unbroken, ImageURL: origin + "/pictures/" + string(size)}
	}
	return message.Render(d).HTML
}

func TestEmailFitsAPhoneWithItsPicturesWhole(t *testing.T) {
	routes := http.NewServeMux()
	routes.HandleFunc("/pictures/{size}", func(w http.ResponseWriter, r *http.Request) {
		width, height, _ := strings.Cut(r.PathValue("size"), "x")
		w.Header().Set("Content-Type", "image/svg+xml")
		fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" width=%q height=%q/>`, width, height)
	})
	routes.HandleFunc("/{layout}/{language}", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, awkwardEmail("http://"+r.Host, policy.Layout(r.PathValue("layout")), shop.Language(r.PathValue("language"))))
	})
	server := httptest.NewServer(routes)
	defer server.Close()
	browser := browsertest.Open(t)
	browsertest.Run(browser, chromedp.EmulateViewport(320, 640, chromedp.EmulateMobile))

	const (
		button   = `getComputedStyle([...document.querySelectorAll('a[href="/cart"]')].pop())`
		inShapes = `[...document.images].filter(i => Math.abs(i.width / i.height * i.naturalHeight / i.naturalWidth - 1) < 0.03).length`
	)
	for layout, pictures := range map[policy.Layout]int{policy.Compact: 5, policy.LargePictures: 5, policy.PlainLetter: 0} {
		for language, direction := range map[string]string{"ar": "rtl", "en": "ltr"} {
			name := path.Join(string(layout), language)
			browsertest.Run(browser, chromedp.Navigate(server.URL+"/"+name))
			assert.Equal(t, name+" width", browsertest.Eval[int](browser, `document.documentElement.scrollWidth`), 320)
			assert.Equal(t, name+" direction", browsertest.Eval[string](browser, button+`.direction`), direction)
			assert.Equal(t, name+" pictures in their own shapes", browsertest.Eval[int](browser, inShapes), pictures)
			if layout != policy.PlainLetter {
				assert.Equal(t, name+" text on yellow", browsertest.Eval[string](browser, button+`.color`), "rgb(0, 0, 0)")
			}
		}
	}
}
