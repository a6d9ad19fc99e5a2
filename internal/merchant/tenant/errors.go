package tenant

import "github.com/awda/awda/shop"

var (
	errNotAColour      = shop.NewProblem1[string]("not_a_colour", "must be a colour such as $example, or empty")
	errTooManyContacts = shop.NewProblem1[int]("too_many_contacts", "must be at most $max addresses")
	errNoProvider      = shop.NewProblem1[shop.Channel]("no_provider", "there is no provider for $channel")
	errPrivateLinks    = shop.NewProblem("private_links",
		"cannot be live while no shopper can open the links in its messages; "+
			"the host must set AWDA_PUBLIC_URL to a public address, or the store needs a link host of its own")
)
