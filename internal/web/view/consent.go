package view

import (
	"context"

	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// Consent is the ledger of one address, with what the engine concludes from it.
type Consent struct {
	consent.History
	Engine workflow.AddressStatus

	// OptedOutElsewhere says that the person opted out under another identifier, so
	// that no consent for this address lets them be reminded.
	OptedOutElsewhere bool
	Landline          bool
}

// Consent looks up a phone number or an email address, however it was typed. The result covers
// the whole person: an opt-out of their phone overrides a grant for their email address.
// A viewer gets the address masked, and no evidence.
func (r Reader) Consent(ctx context.Context, caller access.Caller, store shop.StoreID, typed string) (Consent, error) {
	history, err := r.config.Consents.History(ctx, store, typed)
	if err != nil {
		return Consent{}, err
	}
	engine, err := r.config.Engine.AddressStatus(ctx, store, history.Address)
	if err != nil {
		return Consent{}, err
	}
	found := Consent{
		History: history, Engine: engine, Landline: history.Address.Landline(),
		OptedOutElsewhere: engine.OptedOut && !history.InForce.OptedOut,
	}
	if found.OptedOutElsewhere {
		found.InForce.OptedOut, found.InForce.Granted = true, nil
	}
	if !caller.SeesAddresses() {
		found.History = found.Masked()
	}
	return found, nil
}
