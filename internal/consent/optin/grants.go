package optin

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/shop"
)

const (
	ledgerSource = "storefront" // and the actor, in the ledger
	rowsPerTurn  = 200
)

// addresses is the half of an opt-in that comes from the store's own cart. The other half is the storefront's post.
type addresses struct {
	Customer shop.CustomerID `json:"customer"`
	Phone    shop.Address    `json:"phone,omitempty"`
	Email    shop.Address    `json:"email,omitempty"`
}

// optIn is a row of opt_ins.
type optIn struct {
	cart     shop.CartID
	postedAt time.Time
	version  int
	language shop.Language
	manner   manner
	sealed   []byte
}

func (o optIn) complete() bool { return !o.postedAt.IsZero() && o.sealed != nil }

const returningOptIns = `
	RETURNING cart_id, posted_at, coalesce(version, 0), coalesce(language, ''), coalesce(manner, ''), sealed_addresses`

func scanOptIn(row pgx.CollectableRow) (o optIn, err error) {
	err = row.Scan(&o.cart, db.ScanTime(&o.postedAt), &o.version, &o.language, &o.manner, &o.sealed)
	return o, err
}

// Witness is given carts that have just been read from the store. It records grants for
// those whose shopper has already said yes, and reports whether there may have been any.
// It keeps the other carts' addresses, so that a later yes needs no call to the store.
func (s *Service) Witness(ctx context.Context, tx pgx.Tx, store shop.StoreID, carts []shop.Cart) (granted bool, err error) {
	carts = sliceutil.WithoutFunc(carts, func(c shop.Cart) bool { return c.Person.Customer == "" })
	ids := sliceutil.Map(carts, func(c shop.Cart) string { return string(c.ID) })
	customers := sliceutil.Map(carts, func(c shop.Cart) string { return string(c.Person.Customer.Identifier(s.config.Hasher, store)) })
	sealed := sliceutil.Map(carts, func(c shop.Cart) []byte {
		plain, _ := json.Marshal(addresses{Customer: c.Person.Customer, Phone: c.Person.Phone, Email: c.Person.Email}) // only strings
		return s.config.Sealer.Seal(store, plain)
	})
	var rows []optIn
	var writes pgx.Batch
	writes.Queue(`
		INSERT INTO opt_ins (store_id, expires_at, cart_id, identifier, sealed_addresses)
		SELECT DISTINCT ON (cart, customer) $1, $2::timestamptz, * FROM unnest($3::text[], $4::text[], $5::bytea[]) AS c (cart, customer, sealed)
		ORDER BY cart, customer
		ON CONFLICT (store_id, cart_id, identifier) DO UPDATE SET `+db.Overwrite("sealed_addresses, expires_at"),
		store, s.config.Now().Add(Lifetime), ids, customers, sealed)
	db.Queue(&writes, &rows, scanOptIn, `
		DELETE FROM opt_ins o USING unnest($2::text[], $3::text[]) AS c (cart, person)
		WHERE store_id = $1 AND cart_id = c.cart AND identifier = c.person AND posted_at IS NOT NULL`+returningOptIns, store, ids, customers)
	if err := tx.SendBatch(ctx, &writes).Close(); err != nil {
		return false, fmt.Errorf("match carts with opt-ins: %w", err)
	}
	return len(rows) > 0, s.grant(ctx, tx, store, rows)
}

var dueStoresSQL = db.DueLanes("opt_ins", "store_id", "expires_at", "true")

// Queue records the grants for posts that came after their carts, and deletes the posts
// and carts that have waited too long for each other. It works.
func (s *Service) Queue() queue.Queue {
	return queue.Turns[shop.StoreID]{
		Name: "opt-ins", Backlog: `SELECT expires_at, NULL FROM opt_ins`,
		Logger: s.config.Logger, Poll: s.config.Poll,
		Due: db.DueStores(s.config.Pool, s.config.Now, dueStoresSQL),
		Turn: func(ctx context.Context, store shop.StoreID) (more bool, err error) {
			err = db.Tx(ctx, s.config.Pool, func(tx pgx.Tx) error {
				rows, err := db.Collect(ctx, tx, scanOptIn, `
					DELETE FROM opt_ins WHERE ctid = ANY(ARRAY(
						SELECT ctid FROM opt_ins WHERE store_id = $1 AND expires_at <= $2 LIMIT $3 FOR UPDATE SKIP LOCKED))`+returningOptIns,
					store, s.config.Now(), rowsPerTurn)
				if err != nil {
					return err
				}
				more = len(rows) == rowsPerTurn
				return s.grant(ctx, tx, store, slices.DeleteFunc(rows, func(o optIn) bool { return !o.complete() }))
			})
			return more, err
		},
	}
}

func (s *Service) grant(ctx context.Context, tx pgx.Tx, store shop.StoreID, rows []optIn) error {
	if len(rows) == 0 {
		return nil
	}
	var stores, events []string
	for _, row := range rows {
		records, err := s.missingGrants(ctx, tx, store, row)
		if err != nil {
			return err
		}
		if len(records) == 0 {
			continue
		}
		if err := s.config.Consents.AddIn(ctx, tx, store, records, ledgerSource); err != nil {
			return err
		}
		stores, events = append(stores, string(store)), append(events, string(confirmed))
	}
	var writes pgx.Batch
	writes.Queue(noteMatchSQL, store, s.config.Now())
	if events != nil {
		writes.Queue(addTotalsSQL, stores, events)
	}
	return tx.SendBatch(ctx, &writes).Close()
}

// missingGrants returns the grants that the ledger lacks for an opt-in, and none for someone who has opted out.
// The grants are undated, so they cannot overrule an opt-out that is being recorded at this moment either.
func (s *Service) missingGrants(ctx context.Context, tx pgx.Tx, store shop.StoreID, row optIn) (records []consent.Record, err error) {
	plain, err := s.config.Sealer.Open(store, row.sealed)
	if err != nil {
		return nil, err
	}
	var shown addresses
	if err := json.Unmarshal(plain, &shown); err != nil {
		return nil, err
	}
	person := shop.Person{Phone: shown.Phone, Email: shown.Email}
	inForce, err := s.config.Consents.InForce(ctx, tx, store, person.Identifiers(s.config.Hasher, store))
	if err != nil {
		return nil, err
	}
	for _, known := range inForce {
		if known.OptedOut {
			return nil, nil
		}
	}
	prompt, err := db.One(ctx, tx, scanPrompt, selectPrompts+`AND version = $2`, store, row.version)
	if err != nil {
		return nil, fmt.Errorf("load version %d of the storefront's question: %w", row.version, err)
	}
	for _, channel := range prompt.Channels {
		address := person.Address(channel)
		if address != "" && !address.Landline() && !slices.Contains(inForce[address.Identifier(s.config.Hasher, store)].Granted, channel) {
			records = append(records, consent.Record{
				Address: string(address), Channel: channel, Status: consent.Granted, Source: ledgerSource,
			}.Citing(row.evidence(store, shown.Customer, prompt.Texts[row.language])))
		}
	}
	return records, nil
}

var (
	sayWording = shop.NewSentence4[int, shop.Language, string, string]("opt_in_wording",
		"Wording $version ($language): “$question” Answer: “$answer”.")
	sayPosted = shop.NewSentence4[time.Time, shop.StoreID, shop.CartID, shop.CustomerID]("opt_in_posted",
		"Posted at $time for store $store, cart $cart, customer $customer.")
	caveats = map[manner]shop.Explanation{
		answeredEarlier: shop.NewSentence("opt_in_repeated", "The browser repeated an answer given for an earlier cart."),
		wordingAssumed:  shop.NewSentence("opt_in_assumed", "The post named no wording, so this is the one then in force."),
	}
)

func (o optIn) evidence(store shop.StoreID, customer shop.CustomerID, text Text) shop.Explanation {
	return shop.JoinExplanations(" ", sayWording(o.version, o.language, text.Question+" "+text.Note, text.Yes),
		sayPosted(o.postedAt, store, o.cart, customer), caveats[o.manner])
}
