package workflow

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// Reader asks a store for the truth. Each call sets its own deadline, and fails
// with a *shop.ThrottledError if it must wait for quota.
type Reader interface {
	// Allowance returns how many calls could be made now.
	Allowance(ctx context.Context, store shop.StoreID, purpose shop.Purpose) (shop.Allowance, error)

	// Cart returns shop.ErrNotFound only if the store says that the cart is gone.
	Cart(ctx context.Context, store shop.StoreID, id shop.CartID, purpose shop.Purpose) (shop.Cart, error)
	// UnpaidOrder takes the place of Cart for an order that waits for payment.
	UnpaidOrder(ctx context.Context, store shop.StoreID, id shop.OrderID, purpose shop.Purpose) (shop.Order, error)
	// Orders returns at least the person's orders since a time. It is told for what purpose the cart was read before it,
	// since a read for shop.ForGate pays for both. It and OrderHistory return shop.ErrUnsearchable if the store cannot
	// search for the person.
	Orders(ctx context.Context, store shop.StoreID, person shop.Person, since time.Time, after shop.Purpose) ([]shop.Order, error)
	// OrderHistory returns some of all the orders that the person has ever placed, and whether there are more.
	OrderHistory(ctx context.Context, store shop.StoreID, person shop.Person) (orders []shop.Order, more bool, err error)
	// StoreOrders returns everyone's orders since a time, or ever if it is zero. Only Order says whose one is.
	StoreOrders(ctx context.Context, store shop.StoreID, since time.Time, after shop.Purpose) ([]shop.Order, error)
	// OrderPages returns a function that reads the next page of a list like that of StoreOrders at each call, newest first.
	OrderPages(store shop.StoreID, since time.Time) func(context.Context) (shop.Page[shop.Order], error)
	Order(ctx context.Context, store shop.StoreID, id shop.OrderID, purpose shop.Purpose) (shop.Order, error)
}

// Stores keeps the stores' switches and accounts.
type Stores interface {
	// Store returns shop.ErrNotFound for an unknown store.
	Store(ctx context.Context, tx pgx.Tx, id shop.StoreID) (shop.Store, error)
	// Sending returns the accounts with which the stores may send now, if only a probe.
	Sending(ctx context.Context, ids []shop.StoreID) (map[shop.StoreID]map[shop.Channel]shop.Account, error)
	AccountPauses
}

// Consents is the consent ledger.
type Consents interface {
	InForce(ctx context.Context, tx pgx.Tx, store shop.StoreID, addresses []shop.Identifier) (map[shop.Identifier]shop.Consent, error)
	Object(ctx context.Context, tx pgx.Tx, store shop.StoreID, objections []shop.Objection) error
	// QueueErasures adds a query to a batch. The map is filled once the batch is closed.
	QueueErasures(reads *pgx.Batch, store shop.StoreID, ids []shop.Identifier) shop.Erasures
}

// Composer renders messages, and stores their links in the transaction.
type Composer interface {
	// Prepare does whatever takes time for a draft, such as uploading its picture. It runs before the gate reads the cart,
	// so the draft has the cart as it was last read, with no name or address, and no coupon.
	Prepare(ctx context.Context, store shop.Store, draft Draft) error
	Compose(ctx context.Context, tx pgx.Tx, store shop.Store, drafts []Draft) ([]providers.Message, error)
	// WithdrawPicture keeps a picture out of the next messages, since the provider has refused one that had it.
	WithdrawPicture(ctx context.Context, tx pgx.Tx, store shop.StoreID, refused providers.Picture) error
	// Addressee returns whom a message was rendered for, or "" if it never was.
	Addressee(ctx context.Context, tx pgx.Tx, store shop.StoreID, cart shop.CartID, attempt int) (shop.Address, error)
}

// Catalog keeps what the stores say of their products and customers.
type Catalog interface {
	// Lookup returns what is known so far, and never calls a store.
	Lookup(ctx context.Context, tx pgx.Tx, store shop.StoreID, subjects shop.Subjects) (shop.Details, error)
	// Want has the subjects that are not known read in the background.
	Want(ctx context.Context, tx pgx.Tx, store shop.StoreID, subjects shop.Subjects) error
	// Watch has products read again and again until a time. News of one comes as a shop.WatchedProductChanged.
	Watch(ctx context.Context, tx pgx.Tx, store shop.StoreID, products []shop.ProductID, until time.Time) error
	// Refresh has the stale subjects read now, if the quota allows, and waits a little for that.
	Refresh(ctx context.Context, store shop.StoreID, subjects shop.Subjects, purpose shop.Purpose) error
}

// LastClicks returns when the link of each of some carts' messages was last followed by a person.
type LastClicks func(ctx context.Context, q db.Querier, store shop.StoreID, carts []shop.CartID) (map[shop.MessageRef]time.Time, error)
