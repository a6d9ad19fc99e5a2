package demo

import (
	"net/http"

	"github.com/awda/awda/internal/sandbox/fakesalla"
)

// showShop lets a new shopper, who has agreed to nothing, meet the real storefront script.
func (p *playground) showShop(w http.ResponseWriter, _ *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var snippet string
	if err := p.host.Run(func() { snippet = p.store.World.Snippet() }); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	p.browsing = p.store.NewCart(p.store.NewShopper(shopperName))
	p.store.Show(w, fakesalla.Page{Snippet: snippet, Shopper: p.browsing.Shopper, Cart: p.browsing.ID, LeaveURL: p.base})
}

// leaveShop abandons the cart of the shop's page.
func (p *playground) leaveShop() {
	if p.browsing.ID != "" {
		p.abandon(p.browsing)
		p.browsing = fakesalla.Cart{}
	}
}
