package console

import (
	"slices"
	"strconv"
	"strings"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// madeUpTraits reads what the journey's picker says of the made-up cart, besides its time and value.
func (e editor) madeUpTraits() (policy.Traits, error) {
	stock := e.Get("journey.stock")
	traits := policy.Traits{
		Selection: policy.Selection{
			Products:   tickedIn[shop.ProductID](e, "products"),
			Categories: tickedIn[shop.CategoryID](e, "categories"),
			Groups:     tickedIn[shop.GroupID](e, "groups"),
		},
		Country: shop.Country(e.Get("journey.country")), Clicks: e.Get("journey.clicks") != "",
		SoldOut: stock == "sold_out", BackInStock: stock == "back_in_stock", PriceDropped: e.Get("journey.price_dropped") != "",
	}
	if orders := e.value("journey.orders"); orders != "" {
		count, err := strconv.ParseUint(orders, 10, 16)
		if err != nil {
			return traits, shop.Refuse("orders", shop.ErrNotAWholeNumber)
		}
		traits.Orders = int(count)
	}
	return traits, nil
}

func tickedIn[ID ~string](e editor, list string) []ID {
	return sliceutil.Map(e.Values["journey."+list], func(id string) ID { return ID(id) })
}

// namedInPolicy returns the entries of every list with a name, such as "groups", in the conditions and the exclusions.
func (e editor) namedInPolicy(list string) []string {
	entries := strings.Fields(e.value("exclude." + list))
	for _, step := range e.Steps() {
		entries = append(entries, strings.Fields(e.value(step+".when."+list))...)
	}
	return sliceutil.SortedSet(entries)
}

// mostTraits bounds the boxes of one kind, since a policy may exclude hundreds of products.
const mostTraits = 12

// JourneyChoices gives one of the made-up cart's lists, as its options, whatever the policy names in such lists.
func (e editor) JourneyChoices(f field) field {
	ids := e.namedInPolicy(strings.TrimPrefix(f.Name, "journey."))
	return f.InputType("checkbox").withNamed(ids[:min(len(ids), mostTraits)])
}

// JourneyCountries gives the made-up shopper's country, as its options, the usual ones and any other that the policy names.
func (e editor) JourneyCountries(f field) field {
	others := sliceutil.WithoutFunc(sliceutil.Without(e.namedInPolicy("countries"), usualCountries), func(code string) bool {
		return !shop.Country(code).Valid()
	})
	for _, code := range slices.Concat(usualCountries, others) {
		f.Options = append(f.Options, option{Value: code, Label: e.visit.countryName(shop.Country(code)), Chosen: code == f.Value})
	}
	return f
}
