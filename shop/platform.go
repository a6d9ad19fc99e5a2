package shop

import (
	"time"
)

// Purpose says why a store's API is called. When its quota runs short, each purpose has priority over those listed
// after it.
type Purpose string

// The purposes.
const (
	// ForGate is the read before a send, or one that an operator asks for.
	ForGate Purpose = "gate"
	// ForSharedGate is the read of a cart before a send, when the gate hopes to share its read of orders with others.
	ForSharedGate Purpose = "shared_gate"
	// ForVerification is the first read of a cart that an event named, and the
	// store's own upkeep.
	ForVerification Purpose = "verification"
	// ForSweep is a sweep's own calls. A small share of the quota is reserved for them.
	ForSweep Purpose = "sweep"
	// ForBacklog is the first read of a cart that a sweep found.
	ForBacklog Purpose = "backlog"
	// ForEnrichment is a read that only improves a message, such as that of a product's image.
	ForEnrichment Purpose = "enrichment"
	// ForSpare is a read that no reminder can follow, such as that of a cart in shadow or without consent.
	ForSpare Purpose = "spare"
)

// Allowance is what a store's quota has left for one purpose.
type Allowance struct {
	Calls int // that could be made now
	Ample int // those of them that would leave at least half of the quota
	Batch int // how many to gather before work begins, so that in a shortage enough of it runs together to share reads
}

// Gathered returns the calls if a batch of them has gathered, and otherwise zero.
func (a Allowance) Gathered() int {
	if a.Calls < a.Batch {
		return 0
	}
	return a.Calls
}

// ErrNoScope reports that a store has not granted the scope that a call needs.
var ErrNoScope = NewSentence("no_scope", "the store has not granted the scope for this call").AsError()

// Page is one page of a store's list.
type Page[Row any] struct {
	Rows    []Row
	Skipped []SkippedRow
	Last    bool
	Pages   int // in the whole list; zero if the store does not say
	Total   int // rows in the whole list; zero if the store does not say
}

// Vanished reports whether the page with this number came back empty, as if past the
// end of the list, although the page before it counted that many pages or more.
func (p Page[Row]) Vanished(number, pagesBefore int) bool {
	return len(p.Rows)+len(p.Skipped) == 0 && p.Pages < number && number <= pagesBefore
}

// ListLimits are the ways in which a platform's list of orders falls short of an exact query.
type ListLimits struct {
	// PagesExpire is how long after a list's first page the platform still serves its later pages.
	PagesExpire time.Duration
	// Precision is how far a list's end must move before the platform is sure to answer with other pages.
	Precision time.Duration
	// DatedEarly is how long before its true time an order may be dated.
	DatedEarly time.Duration
}

// SkippedRow is a row of a page that could not be read.
type SkippedRow struct {
	ID      string      // empty if that is unreadable too
	Problem Explanation // names a field, and quotes no value
}

// Subscription is a webhook that is registered with a store, by any app.
type Subscription struct {
	Event  string
	URL    string
	Usable bool // it delivers every such event, in the form that Awda reads
}
