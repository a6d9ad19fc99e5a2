package message_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// openBrowser starts a headless Chromium that can reach loopback only. chromedp
// looks on PATH or in /Applications, and turns the sandbox off for root alone.
func openBrowser(t *testing.T) context.Context {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("start Chromium (scripts/setup chromium installs it): %v", err)
	}
	return ctx
}

func run[T any](browser context.Context, t *testing.T, action chromedp.Action[T]) T {
	t.Helper()
	result, err := chromedp.Run(browser, action)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestShopperUnsubscribesInABrowser(t *testing.T) {
	const storeName = `<i>دار الورد</i>`
	r := remind(t, storeName, "ar")
	browser := openBrowser(t)
	run(browser, t, chromedp.EmulateViewport(320, 640, chromedp.EmulateMobile))
	run(browser, t, chromedp.Navigate(r.stopLink))

	expect(t, "the store's name", run(browser, t, chromedp.Text(chromedp.CSS(".store"))), storeName)
	expect(t, "styles that the policy let in", run(browser, t, chromedp.Evaluate[int](`document.styleSheets.length`)), 1)
	expect(t, "the page's width", run(browser, t, chromedp.Evaluate[int](`document.documentElement.scrollWidth`)), 320)
	expect(t, "opt-outs before the click", r.optOuts(t), nil)

	response, err := chromedp.RunResponse(browser, chromedp.Click(chromedp.CSS("button")))
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "status", int(response.Status), http.StatusOK)
	expect(t, "the English heading", run(browser, t, chromedp.Text(chromedp.CSS("h2"))), saysStopped)
	expect(t, "opt-outs", r.optOuts(t), oneOptOut)
	expect(t, "reason", r.store.View(r.cart).Reason, "opted_out")
}
