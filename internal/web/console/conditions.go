package console

import (
	"maps"
	"slices"
	"strings"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/message/catalog"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

func (v *visit) describeCondition(when policy.Condition) string {
	if when.AdmitsAll() {
		return ""
	}
	return v.t("condition.only", "Conditions", strings.Join(v.conditionParts(when), " · "))
}

// describeAlternative words the condition of a step that has the same delay as the one before it.
func (v *visit) describeAlternative(when policy.Condition, before int) string {
	if when.AdmitsAll() {
		return v.t("condition.otherwise", "Number", before)
	}
	return v.t("condition.otherwise_only", "Number", before, "Conditions", strings.Join(v.conditionParts(when), " · "))
}

// conditionParts words each thing that a condition asks.
func (v *visit) conditionParts(when policy.Condition) (parts []string) {
	addIf := func(asked bool, words string) {
		if asked {
			parts = append(parts, words)
		}
	}
	if when.Customers != "" {
		parts = append(parts, v.term("when_customers", when.Customers))
	}
	for _, currency := range sliceutil.SortedSet(slices.AppendSeq(slices.Collect(maps.Keys(when.MinValue)), maps.Keys(when.MaxValue))) {
		least, most := v.formatAmount(when.MinValue[currency], currency), v.formatAmount(when.MaxValue[currency], currency)
		switch {
		case most == "":
			parts = append(parts, v.t("condition.from", "Least", least))
		case least == "":
			parts = append(parts, v.t("condition.up_to", "Most", most))
		default:
			parts = append(parts, v.t("condition.between", "Least", least, "Most", most))
		}
	}
	goods := slices.Concat(
		v.named(catalog.Product, sliceutil.Strings(when.Products)), v.named(catalog.Category, sliceutil.Strings(when.Categories)))
	addIf(len(goods) > 0, v.t("condition.holding", "Names", v.joinList(sliceutil.Map(goods, func(n shop.Named) string { return n.Name }))))
	addIf(len(when.Groups) > 0, v.t("condition.groups", "Names", v.joinNames(catalog.Group, sliceutil.Strings(when.Groups))))
	addIf(when.MinOrders > 0, v.t("condition.min_orders", "Number", when.MinOrders))
	addIf(when.MaxOrders > 0, v.t("condition.max_orders", "Number", when.MaxOrders))
	addIf(len(when.Countries) > 0, v.t("condition.countries", "Names", v.joinList(sliceutil.Map(when.Countries, v.countryName))))
	addIf(when.LastReminder == policy.Clicked, v.t("condition.clicked"))
	addIf(when.LastReminder == policy.NotClicked, v.t("condition.not_clicked"))
	addIf(when.BackInStock, v.t("field.when_back_in_stock"))
	addIf(when.PriceDropped, v.t("field.when_price_dropped"))
	return parts
}

// usualCountries are offered by name. Any other is written as its code.
var usualCountries = []string{"SA", "AE", "KW", "BH", "QA", "OM", "EG", "JO"}

func (v *visit) countryName(country shop.Country) string {
	if slices.Contains(usualCountries, string(country)) {
		return v.term("country", country)
	}
	return string(country)
}

// Countries makes the usual countries the field's options.
func (f field) Countries() field {
	for _, code := range usualCountries {
		f.Options = append(f.Options, option{Value: code, Label: f.r.term("country", code), Chosen: slices.Contains(f.codes(), code)})
	}
	return f
}

// OtherCountries returns the codes in the field that are not among the usual ones.
func (f field) OtherCountries() string {
	return strings.Join(sliceutil.Without(f.codes(), usualCountries), " ")
}

func (f field) codes() []string {
	return strings.Fields(strings.NewReplacer(",", " ", "،", " ").Replace(strings.ToUpper(f.Value)))
}
