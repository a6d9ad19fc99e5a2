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
	MaxDescriptionRunes = 256
	MinFailureLimit     = 10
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

// check returns shop.FieldErrors. It may look a name up, so it runs in no transaction.
func (p Patch) check(ctx context.Context, g gate) error {
	var problems shop.FieldErrors
	require := func(ok bool, field, problem string) {
		if !ok {
			problems = append(problems, shop.FieldError{Field: field, Problem: problem})
		}
	}
	if p.URL != nil {
		objection := g.objection(ctx, *p.URL)
		require(objection == "", "url", objection)
	}
	require(p.Events == nil || len(p.Events) > 0, "events", "must name at least one event")
	known := feed.Types()
	for i, event := range p.Events {
		require(slices.Contains(known, event), fmt.Sprintf("events[%d]", i), "is not an event that Awda sends")
	}
	require(p.Description == nil || shop.IsText(*p.Description, MaxDescriptionRunes),
		"description", fmt.Sprintf("must be text of at most %d characters", MaxDescriptionRunes))
	fits := len(p.Metadata) <= maxMetadataKeys
	for key, value := range p.Metadata {
		fits = fits && key != "" && shop.IsText(key, maxMetadataRunes) && shop.IsText(value, maxMetadataRunes)
	}
	require(fits, "metadata", fmt.Sprintf("must hold at most %d named texts, each of at most %d characters", maxMetadataKeys, maxMetadataRunes))
	require(p.FailureLimit == nil || MinFailureLimit <= *p.FailureLimit && *p.FailureLimit <= MaxFailureLimit,
		"failure_limit", fmt.Sprintf("must be from %d to %d", MinFailureLimit, MaxFailureLimit))
	if problems != nil {
		return problems
	}
	return nil
}
