package console_test

import (
	"strings"
	"testing"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/browsertest"
)

func TestOwnerDownloadsAndErasesOneOfTwoCustomersWithOneEmail(t *testing.T) {
	t.Parallel()
	w, s := liveStore(t)
	leaving, staying := s.Consenting("Leaving"), s.Consenting("Staying")
	staying.Email = leaving.Email
	hers, theirs := s.Abandon(fakesalla.Cart{Shopper: leaving}), s.Abandon(fakesalla.Cart{Shopper: staying})
	s.Revoke(fakesalla.Shopper{Phone: leaving.Phone})
	w.Settle()

	b := signIn(t, w, s.Key("owner"))
	lookUp := func(address string) {
		b.Click(menu("/consent"))
		b.Fill("address", address)
		b.Click(".inline button")
	}
	lookUp(leaving.Email)
	b.Sees("#standing", "opted out under another address")
	b.Click("#find-shopper")
	b.Sees("main", "Which one is meant?")
	b.Screenshot("which-customer")
	b.Fill("customer", string(leaving.ID))
	b.Click("#find-shopper")
	b.Sees("#dossier", "somebody else's address too")
	b.Audit("a shopper's data")
	b.Screenshot("shopper")

	browsertest.Eval[bool](b, `!!(URL.createObjectURL = (file) => { file.text().then((text) => window.saved = text); return "#" })`)
	browsertest.Eval[bool](b, `!!(HTMLAnchorElement.prototype.click = () => {})`)
	b.Click("#export-shopper")
	b.Await("window.saved")
	file := browsertest.Eval[string](b, "window.saved")
	assert.Equal(t, "whose carts the file holds", []bool{strings.Contains(file, string(hers.ID)), strings.Contains(file, string(theirs.ID))},
		[]bool{true, false})

	b.Click("#dossier summary")
	b.Click("#erase")
	b.Sees("main", "The shopper's data is erased.")
	lookUp(leaving.Phone)
	b.Sees("#standing", "This shopper was erased")
	lookUp(staying.Phone)
	b.Sees("#standing", "May be reminded by SMS")

	s.Sweep()
	b.Go(w.URL() + "/s/" + string(s.StoreID()) + "/carts/" + string(hers.ID))
	b.Sees("#why", "Only the cart's id is kept")
}
