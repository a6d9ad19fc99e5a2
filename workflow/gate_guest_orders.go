package workflow

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// detailsPerAttempt is how many orders the gate reads in full for one message. What it
// has read stays recorded, so the next attempt goes on from there.
const detailsPerAttempt = 20

// errOrdersUnclear postpones a message with the ordinary backoff, even if the cause is a lack of quota. If this long
// read began again whenever some quota came back, it would use all of it.
var errOrdersUnclear = errors.New("cannot tell whether the guest has ordered")

// recordStoreOrders is for a guest whose orders the store cannot search for. It makes sure that all of the store's
// orders since a time are recorded, each with its person, so that the gate finds the guest's among Awda's own records.
// A nil error means that the guest has no order that is not recorded.
func (e *Engine) recordStoreOrders(
	ctx context.Context, store shop.StoreID, guest shop.Person, since time.Time, after shop.Purpose,
) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%w: %w", errOrdersUnclear, err)
		}
	}()
	listed, err := e.config.Reader.StoreOrders(ctx, store, since, after)
	if err != nil || len(listed) == 0 {
		return err
	}
	if guest.Email == "" {
		return errors.New("she has no address of her own, so any of the store's orders may be hers")
	}
	unowned, err := e.ordersWithoutPerson(ctx, store, sliceutil.Map(listed, func(order shop.Order) shop.OrderID { return order.ID }))
	if err != nil {
		return err
	}
	var doubt error
	for i, id := range unowned {
		if i == detailsPerAttempt {
			return fmt.Errorf("%d orders are still to be read", len(unowned)-i)
		}
		owner, err := e.recordOrder(ctx, store, id)
		if err != nil {
			return err
		}
		if len(owner.Identifiers(e.config.Hasher, store)) == 0 {
			doubt = fmt.Errorf("order %s names nobody", id) // a later one may still prove to be hers
		}
	}
	return doubt
}

// ordersWithoutPerson returns the listed orders of which Awda does not know whose they are.
func (e *Engine) ordersWithoutPerson(ctx context.Context, store shop.StoreID, listed []shop.OrderID) ([]shop.OrderID, error) {
	return db.Collect(ctx, e.config.Pool, pgx.RowTo[shop.OrderID], db.ForEach("$2", `
		SELECT wanted
		WHERE NOT EXISTS (SELECT FROM order_people WHERE store_id = $1 AND order_id = wanted AND NOT starts_with(identifier, $3))
			AND NOT EXISTS (SELECT FROM orders WHERE store_id = $1 AND id = wanted AND erased)`),
		store, sliceutil.Strings(listed), shop.CartID("").Identifier())
}

// recordOrder reads an order and applies it as its event would have been. It returns
// the order's person, without any placeholder address.
func (e *Engine) recordOrder(ctx context.Context, store shop.StoreID, id shop.OrderID) (shop.Person, error) {
	order, err := e.config.Reader.Order(ctx, store, id, shop.ForGate)
	if err != nil {
		return shop.Person{}, err
	}
	event := inbox.Event{Kind: string(MissingOrder), Data: shop.OrderSeen{At: e.config.Now(), Order: order}}
	err = db.Tx(ctx, e.config.Pool, func(tx pgx.Tx) error { return e.Apply(ctx, tx, store, []inbox.Event{event}) })
	if err != nil {
		return shop.Person{}, err
	}
	return e.withoutPlaceholders(ctx, store, order.Person)
}
