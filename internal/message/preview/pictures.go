package preview

import (
	"embed"
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/awda/awda/shop"
)

// picturesRoute leads to the pictures of the made-up cart. It needs no session, since a test email loads them from a mailbox.
const picturesRoute = "/samples/"

// The products of the made-up cart. Each id is also the name of a picture.
const madeUpCoffee, madeUpDates shop.ProductID = "coffee", "dates"

//go:embed samples
var pictures embed.FS

func madeUpProducts(publicURL string) map[shop.ProductID]shop.Product {
	products := map[shop.ProductID]shop.Product{}
	for _, id := range []shop.ProductID{madeUpCoffee, madeUpDates} {
		products[id] = shop.Product{ImageURL: publicURL + picturesRoute + string(id) + ".png"}
	}
	return products
}

// Mount adds the route of the made-up cart's pictures to a router.
func Mount(router chi.Router) {
	router.Get(picturesRoute+"{name}.png", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "public, max-age=86400")
		http.ServeFileFS(w, r, pictures, "samples/"+chi.URLParam(r, "name")+".png")
	})
}
