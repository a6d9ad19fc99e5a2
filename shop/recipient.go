package shop

// RecipientIDs are the ids by which a provider knows someone, other than the address
// that it was given. Any of them may be empty.
type RecipientIDs struct {
	Number     Address `json:"number,omitempty"` // the provider's own spelling of the number, which may not be dialable
	User       string  `json:"user,omitempty"`
	ParentUser string  `json:"parent_user,omitempty"` // the same for several businesses of one owner
}

// RecipientKind says which of a provider's ids for someone an identifier stands for.
type RecipientKind string

// The kinds.
const (
	RecipientNumber     RecipientKind = "number"
	RecipientUser       RecipientKind = "user"
	RecipientParentUser RecipientKind = "parent_user"
)

// RecipientID is one of a provider's ids for someone, as a keyed hash.
type RecipientID struct {
	Kind       RecipientKind
	Identifier Identifier
}

// Hashed returns the ids that are not empty. A number gets the identifier that it would
// have as an address, since a callback does not say which of the two it is.
func (r RecipientIDs) Hashed(h Hasher, store StoreID) (ids []RecipientID) {
	if r.Number != "" {
		ids = append(ids, RecipientID{RecipientNumber, r.Number.Identifier(h, store)})
	}
	if r.User != "" {
		ids = append(ids, RecipientID{RecipientUser, h.Hash(store, "recipient:"+r.User)})
	}
	if r.ParentUser != "" {
		ids = append(ids, RecipientID{RecipientParentUser, h.Hash(store, "recipient:"+r.ParentUser)})
	}
	return ids
}

// RecipientNamed says that a provider's answer to a send gave other ids for the address.
type RecipientNamed struct {
	Address    Address      `json:"address"`
	Identifier Identifier   `json:"identifier"` // the address's
	IDs        RecipientIDs `json:"ids"`
}

func (RecipientNamed) event() {}
