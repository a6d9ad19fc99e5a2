package consent

import "github.com/awda/awda/shop"

var (
	errTooManyRecords       = shop.NewProblem1[int]("too_many_records", "at most $max in one call")
	errInTheFuture          = shop.NewProblem("in_the_future", "must not be in the future")
	errAttestationStatement = shop.NewProblem1[int]("attestation_statement",
		"must say how checkout collects consent, in at most $max characters")
)
