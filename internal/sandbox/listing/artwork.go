package main

import (
	"context"
	_ "embed"
	"html/template"
	"net/http"
	"net/http/httptest"

	"github.com/chromedp/chromedp"

	"github.com/awda/awda/shop"
)

// consoleAssets holds the logo and the fonts, so that the listing has no copy of its own.
const consoleAssets = "internal/web/console/assets"

//go:embed artwork.html
var artworkSource string

var artwork = template.Must(template.New("").Parse(artworkSource))

// compose has the browser draw the picture's layout around a photograph of the console.
func (p picture) compose(browser context.Context, photograph []byte) ([]byte, error) {
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir(consoleAssets)))
	mux.HandleFunc("/console.png", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(photograph) // a failure means that the browser has gone
	})
	mux.HandleFunc("/artwork", func(w http.ResponseWriter, _ *http.Request) {
		_ = artwork.ExecuteTemplate(w, p.layout, struct { // likewise
			Arabic      bool
			Title, Text string
		}{p.language == shop.Arabic, p.of.Title[p.language], p.of.Text[p.language]})
	})
	server := httptest.NewServer(mux)
	defer server.Close()

	size := p.format.size
	resize := chromedp.EmulateViewport(int64(size.X), int64(size.Y))
	if err := chromedp.Do(browser, resize, chromedp.Navigate(server.URL+"/artwork")); err != nil {
		return nil, err
	}
	const loaded = `document.fonts.status === "loaded" && [...document.images].every((image) => image.naturalWidth > 0)`
	if _, err := chromedp.Run(browser, chromedp.Poll[bool](loaded, chromedp.WithPollingTimeout(patience))); err != nil {
		return nil, err
	}
	return chromedp.Run(browser, chromedp.CaptureScreenshot())
}
