package overview

import (
	"context"

	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// Lookup is one address's ledger, with what the engine makes of it.
type Lookup struct {
	consent.History
	Engine workflow.AddressStanding

	// OptedOutElsewhere says that the person opted out under another identifier, so
	// that no consent for this address lets them be reminded.
	OptedOutElsewhere bool
	Landline          bool
}

// LookUp finds a phone number or an email address, however it was typed. InForce
// is the whole person's: an opt-out of their phone overrides a grant for their email.
func (o Overviews) LookUp(ctx context.Context, store shop.StoreID, typed string) (Lookup, error) {
	history, err := o.Consents.History(ctx, store, typed)
	if err != nil {
		return Lookup{}, err
	}
	engine, err := o.Engine.Standing(ctx, store, history.Address)
	lookup := Lookup{
		History: history, Engine: engine, Landline: history.Address.Landline(),
		OptedOutElsewhere: engine.OptedOut && !history.InForce.OptedOut,
	}
	if lookup.OptedOutElsewhere {
		lookup.InForce.OptedOut, lookup.InForce.Granted = true, nil
	}
	return lookup, err
}
