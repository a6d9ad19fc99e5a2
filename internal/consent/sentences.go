package consent

import "github.com/awda/awda/shop"

// The evidence that an import writes.
var (
	sayListed       = shop.NewSentence("listed_in_file", "Listed in an imported file.")
	sayAllConsented = shop.NewSentence("all_consented", "The importer stated that everyone on the list had consented (all_consented).")
)
