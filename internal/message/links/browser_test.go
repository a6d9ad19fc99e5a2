package links_test

import (
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/browsertest"
)

func TestShopperUnsubscribesInABrowser(t *testing.T) {
	const storeName = `<i>دار الورد</i>`
	r := remind(t, storeName, "ar")
	browser := browsertest.Open(t)
	browsertest.Run(browser, chromedp.EmulateViewport(320, 640, chromedp.EmulateMobile))
	browsertest.Run(browser, chromedp.Navigate(r.stopLink+"/،")) // the form posts to the link as it was opened

	assert.Equal(t, "the store's name", browsertest.Run(browser, chromedp.Text(chromedp.CSS(".store"))), storeName)
	assert.Equal(t, "styles that the policy let in", browsertest.Run(browser, chromedp.Evaluate[int](`document.styleSheets.length`)), 1)
	assert.Equal(t, "the page's width", browsertest.Run(browser, chromedp.Evaluate[int](`document.documentElement.scrollWidth`)), 320)
	assert.Equal(t, "opt-outs before the click", r.optOuts(t), nil)

	browser.Click("button")
	browser.Sees("h2", saysStopped)
	assert.Equal(t, "opt-outs", r.optOuts(t), oneOptOut)
	assert.Equal(t, "reason", r.store.View(r.cart).Reason, "opted_out")

	browser.Audit("the page")
	browser.Screenshot("unsubscribed")
	browser.Click("footer a[lang=en]")
	browser.Sees("h1", "Privacy notice")
}
