package outgoing

import (
	"context"
	"fmt"
	"slices"

	"github.com/awda/awda/internal/integration/feed"
	"github.com/awda/awda/shop"
)

// Limits on a store's endpoints.
const (
	MaxEndpoints        = 5
	maxDescriptionRunes = 256
	minFailureLimit     = 10
	MaxFailureLimit     = 40

	maxMetadataKeys  = 50
	maxMetadataRunes = 500
)

// Settings are what a merchant chooses for an endpoint.
type Settings struct {
	URL          string
	Events       []feed.Type
	Description  string
	Metadata     map[string]string
	Batches      bool // several events to a request
	Addresses    bool // events carry shoppers' addresses
	FailureLimit int  // failed attempts in a row that switch it off
}

// Patch changes an endpoint's settings. A nil field changes nothing.
type Patch struct {
	URL          *string
	Events       []feed.Type
	Description  *string
	Metadata     map[string]string
	Batches      *bool
	Addresses    *bool
	FailureLimit *int
	Enabled      *bool
}

func (p Patch) apply(s *Settings) {
	set(&s.URL, p.URL)
	set(&s.Description, p.Description)
	set(&s.Batches, p.Batches)
	set(&s.Addresses, p.Addresses)
	set(&s.FailureLimit, p.FailureLimit)
	if p.Events != nil {
		s.Events = slices.DeleteFunc(feed.Types(), func(t feed.Type) bool { return !slices.Contains(p.Events, t) })
	}
	if p.Metadata != nil {
		s.Metadata = p.Metadata
	}
}

func set[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}

// check validates the patch, and returns shop.FieldErrors. It may make a DNS lookup, so it must not run in a
// transaction.
func (p Patch) check(ctx context.Context, urls urlChecker) error {
	var problems shop.FieldErrors
	if p.URL != nil {
		problem := urls.check(ctx, *p.URL)
		problems.Require(problem == nil, "url", problem)
	}
	problems.Require(p.Events == nil || len(p.Events) > 0, "events", errNoEvents)
	known := feed.Types()
	for i, event := range p.Events {
		problems.Require(slices.Contains(known, event), fmt.Sprintf("events[%d]", i), errUnknownEvent)
	}
	problems.Require(p.Description == nil || shop.IsText(*p.Description, maxDescriptionRunes),
		"description", shop.ErrNotShortText(maxDescriptionRunes))
	fits := len(p.Metadata) <= maxMetadataKeys
	for key, value := range p.Metadata {
		fits = fits && key != "" && shop.IsText(key, maxMetadataRunes) && shop.IsText(value, maxMetadataRunes)
	}
	problems.Require(fits, "metadata", errMetadataTooLarge(maxMetadataKeys, maxMetadataRunes))
	problems.Require(p.FailureLimit == nil || minFailureLimit <= *p.FailureLimit && *p.FailureLimit <= MaxFailureLimit,
		"failure_limit", shop.ErrOutOfRange(minFailureLimit, MaxFailureLimit))
	return problems.Err()
}
