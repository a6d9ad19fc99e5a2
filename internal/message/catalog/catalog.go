// Package catalog reads and caches what a store says of its products and customers: names, pictures, stock, prices,
// categories, languages and groups. One read serves all of the store's carts, in every process.
package catalog

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/batch"
	"github.com/awda/awda/shop"
)

// Reader reads details from a store's platform. A call that must wait for quota fails with a *shop.ThrottledError.
type Reader interface {
	Allowance(ctx context.Context, store shop.StoreID, purpose shop.Purpose) (shop.Allowance, error)
	// Product and Customer fail with shop.ErrNotFound only if the store says that there is none.
	Product(ctx context.Context, store shop.StoreID, id shop.ProductID, purpose shop.Purpose) (shop.Product, error)
	Customer(ctx context.Context, store shop.StoreID, id shop.CustomerID, purpose shop.Purpose) (shop.Customer, error)
	Categories(ctx context.Context, store shop.StoreID, purpose shop.Purpose) ([]shop.Category, error)
	Groups(ctx context.Context, store shop.StoreID, purpose shop.Purpose) ([]shop.Named, error)
	// FindProducts returns some of the products whose name or code has a word.
	FindProducts(ctx context.Context, store shop.StoreID, word string) ([]shop.Named, error)
}

// Engine is told at once what a read says of a customer's notifications, so that it counts before the next send.
type Engine interface {
	Apply(ctx context.Context, tx pgx.Tx, store shop.StoreID, events []inbox.Event) error
}

// Config is what a Catalog needs.
type Config struct {
	Pool   *pgxpool.Pool
	Inbox  *inbox.Inbox
	Reader Reader

	Now      func() time.Time
	Poll     time.Duration
	Lease    time.Duration
	Patience time.Duration // how long Refresh waits for its reads
	Logger   *slog.Logger
}

// Catalog is what the stores have said so far. Any number may share a database.
type Catalog struct {
	config     Config
	staleLooks *batch.Group[struct{}, staleLook, []staleSubject]
	hurries    *batch.Group[urgency, []subject, struct{}]
}

const looksPerBatch = 100

// New returns a catalog.
func New(config Config) *Catalog {
	c := &Catalog{config: config}
	c.staleLooks = batch.NewGroup(looksPerBatch, c.findStale).WithLinger(batch.Moment)
	c.hurries = batch.NewGroup(looksPerBatch, c.hurry)
	return c
}

// Kind is a kind of thing that a store has details of.
type Kind string

// The kinds.
const (
	Product  Kind = "product"
	Category Kind = "category"
	Group    Kind = "group"
	customer Kind = "customer"
	list     Kind = "list" // the whole list of categories or of groups, whose kind is the id
)

// subject is one row of the table details.
type subject struct {
	Kind Kind
	ID   string
}

func listOf(kind Kind) subject { return subject{list, string(kind)} }

func subjectsOf[ID ~string](kind Kind, ids []ID) (subjects []subject) {
	for _, id := range ids {
		subjects = append(subjects, subject{kind, string(id)})
	}
	return subjects
}

// toRead lists the reads that give the details of some subjects.
func toRead(s shop.Subjects) []subject {
	subjects := append(subjectsOf(Product, s.Products), subjectsOf(customer, s.Customers)...)
	if s.Ancestors {
		subjects = append(subjects, listOf(Category))
	}
	return subjects
}

// subjectsSQL is a table of the subjects that columnsOf gives as $2 and $3.
const subjectsSQL = `unnest($2::text[], $3::text[]) AS t (kind, id)`

func columnsOf(subjects []subject) (kinds, ids []string) {
	for _, s := range subjects {
		kinds, ids = append(kinds, string(s.Kind)), append(ids, s.ID)
	}
	return kinds, ids
}
