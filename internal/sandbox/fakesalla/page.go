package fakesalla

import (
	_ "embed" // for the page
	"html/template"
	"net/http"

	"github.com/awda/awda/shop"
)

//go:embed page.html
var pageSource string

var shopPage = template.Must(template.New("").Parse(pageSource))

// Page is a product's page, with as much of Salla's script as an app's snippet uses.
type Page struct {
	Snippet  string // as registered in the Partners portal
	Language shop.Language
	Shopper  Shopper
	Guest    bool        // they have an id all the same, and may sign in on the page
	Cart     shop.CartID // the one that the product goes into
	Filled   bool        // it is in there already
	LeaveURL string      // where a button posts that the shopper has left; may be empty
	Theme    Theme
}

// Theme is how a shop's pages look. The zero value is a light one that has only Salla's variables.
type Theme struct {
	Components bool // it defines <salla-button>
	Dark       bool
	Bare       bool // it sets none of Salla's variables, and paints the root instead of the body
}

// Show answers with one of the shop's pages.
func (s *Shop) Show(w http.ResponseWriter, page Page) {
	_ = shopPage.Execute(w, struct { // a failure means that the browser has gone
		Page
		Name, Merchant string
		Script         template.JS
	}{page, s.name, s.merchant, template.JS(page.Snippet)})
}

// Merchant returns the id by which the shop's own pages know it.
func (s *Shop) Merchant() string { return s.merchant }

// NewCart returns a cart that is still being filled, and so is not among the abandoned ones.
func (s *Shop) NewCart(shopper Shopper) Cart {
	return Cart{ID: shop.CartID(s.salla.newID(cartIDs)), Shopper: shopper}
}

// OwnAddress returns the email address in the shop's profile.
func (s *Shop) OwnAddress() shop.Address {
	return shop.Address("owner-" + s.merchant + "@shop.example.com")
}
