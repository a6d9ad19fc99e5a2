package tenant

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

const maxContacts = 5

// Contacts are the people who are told of a store's alerts.
type Contacts struct {
	Own    shop.Address // from the store's profile; may be empty
	Chosen []shop.Address
}

// Recipients returns those that were chosen, or else the store's own address.
func (c Contacts) Recipients() []shop.Address {
	if len(c.Chosen) == 0 && c.Own != "" {
		return []shop.Address{c.Own}
	}
	return c.Chosen
}

// Contacts returns a store's contacts.
func (s *Stores) Contacts(ctx context.Context, store shop.StoreID) (Contacts, error) {
	contacts, err := db.One(ctx, s.config.Pool, func(row pgx.CollectableRow) (c Contacts, err error) {
		var own, chosen []byte
		if err = row.Scan(&own, &chosen); err == nil && own != nil {
			own, err = s.config.Sealer.Open(store, own)
		}
		if err == nil && chosen != nil {
			chosen, err = s.config.Sealer.Open(store, chosen)
		}
		addresses := sliceutil.FromStrings[shop.Address](strings.Fields(string(chosen)))
		return Contacts{shop.Address(own), addresses}, err
	}, `SELECT sealed_own, sealed_chosen FROM contacts WHERE store_id = $1`, store)
	if errors.Is(err, shop.ErrNotFound) {
		return Contacts{}, nil
	}
	return contacts, err
}

// ChooseContacts replaces the chosen addresses, or refuses them with shop.FieldErrors.
func (s *Stores) ChooseContacts(ctx context.Context, store shop.StoreID, typed []string) error {
	if len(typed) > maxContacts {
		return shop.Refuse("emails", errTooManyContacts(maxContacts))
	}
	var chosen []shop.Address
	for i, text := range typed {
		address, err := shop.ParseEmail(text)
		if err != nil {
			return shop.Refuse(fmt.Sprintf("emails[%d]", i), shop.AsProblem(err))
		}
		if !slices.Contains(chosen, address) {
			chosen = append(chosen, address)
		}
	}
	return s.saveContact(ctx, store, "sealed_chosen", db.Words(chosen))
}

func (s *Stores) saveContact(ctx context.Context, store shop.StoreID, column, addresses string) error {
	var sealed []byte
	if addresses != "" {
		sealed = s.config.Sealer.Seal(store, []byte(addresses))
	}
	_, err := s.config.Pool.Exec(ctx,
		`INSERT INTO contacts (store_id, `+column+`) VALUES ($1, $2) ON CONFLICT (store_id) DO UPDATE SET `+db.Overwrite(column), store, sealed)
	return err
}
