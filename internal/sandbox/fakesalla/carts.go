package fakesalla

import (
	"cmp"
	"hash/crc32"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// Shuffle gives the list of carts a new order. Between shuffles the order is
// arbitrary but stable, and a new cart may turn up anywhere in it.
func (s *Shop) Shuffle(random *rand.Rand) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listSeed, s.listed = random.Uint64(), nil
}

// listedCarts returns the whole list. Callers share it, so none may change it.
func (s *Shop) listedCarts() []Cart {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listed != nil {
		return s.listed
	}
	type place struct {
		rank uint64
		cart shop.CartID
	}
	var places []place
	for id, cart := range s.carts {
		if cart.Status == shop.CartActive && !cart.Unlisted {
			places = append(places, place{rand.NewPCG(s.listSeed, uint64(crc32.ChecksumIEEE([]byte(id)))).Uint64(), id})
		}
	}
	slices.SortFunc(places, func(a, b place) int { return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.cart, b.cart)) })
	s.listed = sliceutil.Map(places, func(p place) Cart { return s.carts[p.cart] })
	return s.listed
}

func (s *Shop) cartList(r *http.Request) (Call, replyJSON) {
	query, now := r.URL.Query(), s.salla.now()
	call := Call{Kind: CartList, Page: pageNumber(query), Keyword: query.Get("keyword")}
	carts := s.listedCarts()
	if term := searchTerm(call.Keyword); term != "" {
		carts = sliceutil.WithoutFunc(carts, func(cart Cart) bool {
			return term != string(cart.Shopper.ID) && term != searchTerm(cart.Shopper.Phone)
		})
	}
	return call, paged(carts, query, func(cart Cart) cartJSON {
		cart.Total = cmp.Or(cart.ListedTotal, cart.Total)
		row := s.cartInAPI(cart, now)
		if cart.Garbled {
			row.Total.Amount = "?"
		}
		return row
	})
}

func (s *Shop) cartDetails(r *http.Request) (Call, replyJSON) {
	call := Call{Kind: CartDetails, Cart: shop.CartID(r.PathValue("id"))}
	cart, ok := lookUp(s, s.carts, call.Cart)
	if !ok || cart.Gone {
		return call, notFound()
	}
	now := s.salla.now()
	if now.Before(cart.activeUntil) {
		cart.Status = shop.CartActive
	}
	details := s.cartInAPI(cart, now)
	details.Status, call.Said = cart.Status, cart.Status
	return call, success(details)
}

func (s *Shop) cartInAPI(cart Cart, now time.Time) cartJSON {
	return cart.wire(now, s.quirks().CartShift+s.quirks().APIShift)
}
