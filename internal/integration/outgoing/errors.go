package outgoing

import "github.com/awda/awda/shop"

var (
	errTooManyEndpoints = shop.NewProblem1[int]("too_many_endpoints", "would be more than the $max endpoints that a store may have")
	errNotAnEndpointURL = shop.NewProblem("not_an_endpoint_url", "must be an https URL without a user name or a fragment")
	errURLNotPublic     = shop.NewProblem("url_not_public", "must lead to a public address")
	errURLNotHTTPS      = shop.NewProblem("url_not_https", "must use https")
	errNoEvents         = shop.NewProblem("no_events", "must name at least one event")
	errUnknownEvent     = shop.NewProblem("unknown_event", "is not an event that Awda sends")
	errMetadataTooLarge = shop.NewProblem2[int, int]("metadata_too_large",
		"must hold at most $max named texts, each of at most $max_length characters")
	errOverlapRange = shop.NewProblem("overlap_range", "must be a duration from 0s to 168h")
)
