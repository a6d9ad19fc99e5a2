package preview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// cartFor returns a sample's cart, with what the gate would know of its products.
func (s Service) cartFor(ctx context.Context, store shop.Store, sample Sample) (facts policy.Facts, details shop.Details, err error) {
	if sample.Kind == shop.UnpaidOrder {
		facts.Cart = new(madeUpOrder(cmp.Or(sample.Language, store.Language), cmp.Or(store.Currency, shop.HomeCurrency), s.Now()))
		return facts, details, nil
	}
	if sample.Cart == "" {
		facts.Cart = new(madeUpCart(cmp.Or(sample.Language, store.Language), cmp.Or(store.Currency, shop.HomeCurrency)))
		details.Products = map[shop.ProductID]shop.KnownProduct{}
		for id, product := range madeUpProducts(s.Composer.PublicURL) {
			details.Products[id], facts.Products = shop.KnownProduct{Product: product}, append(facts.Products, policy.Product{ID: id, Shown: true})
		}
		return facts, details, nil
	}
	cart, err := s.readCart(ctx, store.ID, sample.Cart)
	if err != nil {
		return facts, details, err
	}
	needs := sample.Document.Needs()
	if err := s.Catalog.Refresh(ctx, store.ID, needs.Subjects(cart), shop.ForVerification); err != nil {
		return facts, details, err
	}
	subjects := workflow.SubjectsOf(cart)
	subjects.Ancestors = needs.Categories != policy.Unused
	err = db.Snapshot(ctx, s.Pool, func(tx pgx.Tx) (err error) {
		details, err = s.Catalog.Lookup(ctx, tx, store.ID, subjects)
		return err
	})
	facts.Cart, facts.Products = &cart, policy.ProductFacts(&cart, details.Products, cart.UpdatedAt, s.Now())
	if err == nil && len(cart.Products()) > 0 && facts.NothingLeft() {
		err = shop.FieldErrors{{Field: "cart", Problem: errCartSoldOut}}
	}
	return facts, details, err
}

var errCartSoldOut = shop.NewProblem("cart_sold_out", "holds nothing that can be bought now, so it gets no reminder")

// readCart asks the store, since a cart's record holds no name to greet its shopper by.
func (s Service) readCart(ctx context.Context, store shop.StoreID, id shop.CartID) (shop.Cart, error) {
	cart, err := s.Reader.Cart(ctx, store, id, shop.ForVerification)
	if _, throttled := errors.AsType[*shop.ThrottledError](err); throttled || errors.Is(err, shop.ErrNotFound) {
		return shop.Cart{}, fmt.Errorf("cart: %w", err)
	}
	if err != nil {
		return shop.Cart{}, fmt.Errorf("%w: %w", workflow.ErrUnread, err)
	}
	if err := s.Engine.RefuseErased(ctx, store, cart); err != nil {
		return shop.Cart{}, fmt.Errorf("cart: %w", err)
	}
	return cart, nil
}

// madeUpDrop fills the placeholders for prices where none has dropped.
func madeUpDrop(currency string) policy.PriceDrop {
	return policy.PriceDrop{From: shop.Money{Amount: "80", Currency: currency}, To: shop.Money{Amount: "65", Currency: currency}}
}

func madeUpCart(language shop.Language, currency string) shop.Cart {
	in := func(arabic, english string) string {
		return policy.Localized{Arabic: arabic, English: english}.In(language)
	}
	costing := func(amount string) shop.Money { return shop.Money{Amount: amount, Currency: currency} }
	return shop.Cart{
		Person: shop.Person{Name: in("سارة", "Sara")}, Total: costing(madeUpTotal),
		Items: []shop.Item{
			{Product: madeUpCoffee, Name: in("قهوة سعودية بالهيل", "Saudi coffee with cardamom"), Quantity: 2, Total: costing("130")},
			{Product: madeUpDates, Name: in("تمر سكري فاخر", "Premium Sukkari dates"), Quantity: 1, Total: costing("119")},
		},
	}
}

func madeUpOrder(language shop.Language, currency string, now time.Time) shop.Cart {
	const number = "204817563"
	cart := madeUpCart(language, currency)
	cart.ID, cart.Items = shop.OrderID(number).CartID(), nil
	cart.Bill = shop.Bill{Number: number, Deadline: now.Add(time.Duration(policy.UsualTimeToPay)).Truncate(time.Hour).Add(-time.Hour / 2)}
	return cart
}
