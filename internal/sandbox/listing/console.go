package main

import (
	"context"
	"fmt"
	"image"
	"net/url"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/awda/awda/shop"
)

// density is how many pixels are taken for each of the page's, so that a picture is only ever scaled down.
const density = 4

// margin is the space above what a picture shows.
const margin = 12

const settled = `document.readyState === "complete" && !("waiting" in document.documentElement.dataset)`

// view is a place in the console.
type view struct {
	Links []string    // selectors of the links that lead there from Home
	Show  string      // a selector of what is scrolled to the top
	Until string      // a selector, whose last match ends the picture; empty for the whole frame
	Frame image.Point // the size of the app's frame
}

// console is the demo's console, inside the stand-in dashboard.
type console struct {
	browser   context.Context
	dashboard *url.URL
}

func openConsole(browser context.Context, link string) (console, error) {
	if err := chromedp.Do(browser, chromedp.Navigate(link)); err != nil {
		return console{}, err
	}
	address, err := chromedp.Run(browser, chromedp.Evaluate[string](`location.href`))
	if err != nil {
		return console{}, err
	}
	dashboard, err := url.Parse(address)
	return console{browser: browser, dashboard: dashboard}, err
}

// photograph returns a PNG of the app's frame, without the dashboard around it.
func (c console) photograph(v view, language shop.Language) ([]byte, error) {
	if err := c.goHome(language, v.Frame); err != nil {
		return nil, err
	}
	for _, link := range v.Links {
		if err := c.follow(link); err != nil {
			return nil, err
		}
	}
	if err := c.scrollTo(v.Show); err != nil {
		return nil, err
	}
	area, err := c.area(v)
	if err != nil {
		return nil, err
	}
	shot, err := chromedp.Call(c.browser, page.CaptureScreenshot, page.CaptureScreenshotParams{Clip: area})
	return shot.Data, err
}

// area returns the part of the frame that a view covers, or nil for all of it.
func (c console) area(v view) (*page.Viewport, error) {
	if v.Until == "" {
		return nil, nil
	}
	edges, err := evaluateInFrame[[2]float64](c.browser, fmt.Sprintf(`[
		document.querySelector(%q).getBoundingClientRect().top, [...document.querySelectorAll(%q)].at(-1).getBoundingClientRect().bottom,
	]`, v.Show, v.Until))
	top, bottom := edges[0]-margin, min(edges[1]+margin/2, float64(v.Frame.Y))
	return &page.Viewport{Y: top, Width: float64(v.Frame.X), Height: bottom - top, Scale: 1}, err
}

func (c console) goHome(language shop.Language, frame image.Point) error {
	address, query := *c.dashboard, c.dashboard.Query()
	query.Set("lang", string(language))
	address.RawQuery = query.Encode()
	err := chromedp.Do(c.browser,
		chromedp.EmulateViewport(int64(frame.X), int64(frame.Y), chromedp.EmulateScale(density)), chromedp.Navigate(address.String()))
	if err != nil {
		return err
	}
	// The frame covers the stand-in's own bars, which are not Salla's and so belong in no listing.
	const cover = `Boolean(document.querySelector("iframe").style = "position: fixed; inset: 0; z-index: 1")`
	if _, err := chromedp.Run(c.browser, chromedp.Evaluate[bool](cover)); err != nil {
		return err
	}
	return awaitInFrame(c.browser, fmt.Sprintf(`document.documentElement.lang === %q && %s`, language, settled))
}

// follow clicks a link, and waits until another page has replaced this one.
func (c console) follow(link string) error {
	click := fmt.Sprintf(`(window.left = document.querySelector("main"), document.querySelector(%q).click(), true)`, link)
	if err := awaitInFrame(c.browser, click); err != nil {
		return err
	}
	return awaitInFrame(c.browser, `!left.isConnected && `+settled)
}

func (c console) scrollTo(selector string) error {
	return awaitInFrame(c.browser, fmt.Sprintf(`(document.activeElement.blur(),
		scrollBy({top: document.querySelector(%q).getBoundingClientRect().top - %d, behavior: "instant"}),
		document.fonts.status === "loaded" && [...document.images].every((image) => image.complete || image.loading === "lazy"))`,
		selector, margin))
}
