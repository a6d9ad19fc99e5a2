package console

import (
	"errors"
	"net/http"
	"regexp"

	"github.com/awda/awda/internal/base/paging"
	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// storeIDPattern matches what could be Salla's id for a cart or a customer.
var storeIDPattern = regexp.MustCompile(`^[1-9][0-9]{0,29}$`)

// storeQuery is what a search's text could mean to the store, which cannot search by email. Some numbers could be either.
type storeQuery struct {
	Phone shop.Address
	ID    string // a cart's or a customer's
}

func parseStoreQuery(text string) (q storeQuery) {
	q.Phone, _ = shop.ParsePhone(text) // what is no phone number leaves it empty
	if id := shop.LatinDigits(text); storeIDPattern.MatchString(id) {
		q.ID = id
	}
	return q
}

func findCarts(v *visit) error {
	if v.text("q") == "" {
		return v.redirect(v.link("/carts"))
	}
	carts, err := v.View.Carts.Find(v.ctx, v.store.ID, v.text("q"))
	if err == nil && v.r.Method == http.MethodPost {
		err = v.keepSearch("/carts", "q")
	}
	if err != nil {
		return err
	}
	return v.showCartList(cartList{
		Page: paging.Page[cartview.Summary]{Rows: carts}, Searched: true, StoreCanSearch: parseStoreQuery(v.text("q")) != storeQuery{},
	})
}

func searchStore(v *visit) error {
	query := parseStoreQuery(v.text("q"))
	if query == (storeQuery{}) {
		return shop.Refuse("q", errStoreCannotSearch)
	}
	found, err := v.askStore(query)
	if err != nil {
		return err
	}
	if v.notice = (notice{Text: v.t("done.searched"), Tone: good}); !found {
		v.notice = notice{Text: v.t("carts.store_has_none"), Tone: careful}
	}
	return findCarts(v)
}

// askStore tries each meaning of a query until one finds a cart, since each costs a call of the store's quota.
func (v *visit) askStore(q storeQuery) (found bool, err error) {
	search := func(person shop.Person) (bool, error) {
		carts, err := v.Recovery.Reconciler.Search(v.ctx, v.store.ID, person)
		return len(carts) > 0, err
	}
	if q.Phone != "" {
		if found, err = search(shop.Person{Phone: q.Phone}); found || err != nil {
			return found, err
		}
	}
	if q.ID == "" {
		return false, nil
	}
	if err := v.reread(shop.CartID(q.ID)); !errors.Is(err, shop.ErrNotFound) {
		return err == nil, err
	}
	return search(shop.Person{Customer: shop.CustomerID(q.ID)})
}

func (v *visit) reread(id shop.CartID) error {
	return v.Recovery.Engine.Reread(v.ctx, v.store.ID, id, workflow.RereadOptions{Purpose: shop.ForGate, Trigger: "reread", Actor: v.Actor()})
}
