package fakeproviders

import (
	"cmp"

	"github.com/awda/awda/shop"
)

// Identity is how WhatsApp names someone. What is empty is left out of its callbacks.
type Identity struct {
	Number           string // the wa_id, in digits
	User, ParentUser string
}

// SetIdentity sets how WhatsApp identifies an address's owner in its answers to sends and in its receipts.
func (a *Account) SetIdentity(address shop.Address, identity Identity) {
	a.identities.Store(address, identity)
}

func (a *Account) identityOf(address shop.Address) Identity {
	known, _ := a.identities.Load(address)
	identity, _ := known.(Identity)
	return cmp.Or(identity, Identity{Number: digits(address)})
}

// WrittenBy returns the callback for an incoming WhatsApp message that quotes nothing.
func (a *Account) WrittenBy(from Identity, text string) Callback {
	return a.incoming(from, Text(text))
}

func (i Identity) addTo(o object, numberKey, prefix string) object {
	for key, id := range map[string]string{numberKey: i.Number, prefix + "user_id": i.User, prefix + "parent_user_id": i.ParentUser} {
		if id != "" {
			o[key] = id
		}
	}
	return o
}
