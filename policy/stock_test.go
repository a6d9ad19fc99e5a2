package policy_test

import (
	"fmt"
	"testing"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

func riyals(amount string) shop.Money { return shop.Money{Amount: amount, Currency: "SAR"} }

func TestWhatReadingsSayOfAProduct(t *testing.T) {
	type reading struct {
		hour  float64 // since the cart was left
		stock shop.Stock
		price string
	}
	const in, out = shop.InStock, shop.SoldOut
	for _, test := range []struct {
		name     string
		readings []reading
		inDoubt  bool
		want     string // at hour 30
	}{
		{"fresh", []reading{{30, in, "90"}}, false, "in_stock shown"},
		{"too long ago to show", []reading{{5, in, "90"}}, false, "in_stock"},
		{"changed since", []reading{{1, in, "90"}, {30, in, "80"}}, true, "in_stock"},
		{"sold out, and not readable since", []reading{{1, out, "90"}}, true, "sold_out"},
		{"sold out only before she chose it", []reading{{-1, out, "90"}}, false, ""},
		{"back", []reading{{1, out, "90"}, {30, in, "90"}}, false, "in_stock shown back"},
		{"back before she chose it", []reading{{-1, out, "90"}, {30, in, "90"}}, false, "in_stock shown"},
		{"no longer known to be sold out", []reading{{1, out, "90"}, {30, shop.StockUnknown, "90"}}, false, " shown"},
		{"cheaper", []reading{{-9, in, "90"}, {1, in, "90.00"}, {30, in, "80"}}, false, "in_stock shown 90>80"},
		{"perhaps cheaper before she chose it", []reading{{-1, in, "90"}, {30, in, "80"}}, false, "in_stock shown"},
		{"dearer, then as it was", []reading{{1, in, "90"}, {2, in, "120"}, {30, in, "90"}}, false, "in_stock shown"},
		{"a later reading does not count yet", []reading{{29, in, "90"}, {31, out, "90"}}, false, "in_stock shown"},
	} {
		known := shop.KnownProduct{Asked: true, InDoubt: test.inDoubt}
		for _, r := range test.readings {
			known.History = known.History.With(at(r.hour), shop.Product{Stock: r.stock, Price: riyals(r.price)})
		}
		p := policy.ProductFacts(readyFacts().Cart, map[shop.ProductID]shop.KnownProduct{"p1": known}, activity, at(30))[0]
		got := string(p.Stock)
		if p.Shown {
			got += " shown"
		}
		if p.Back {
			got += " back"
		}
		if p.Drop != (policy.PriceDrop{}) {
			got += fmt.Sprint(" ", p.Drop.From.Amount, ">", p.Drop.To.Amount)
		}
		assert.Equal(t, test.name, got, test.want)
	}
}

func TestShowcaseLeavesOutWhatIsSoldOut(t *testing.T) {
	line := func(id shop.ProductID, total string) shop.Item {
		return shop.Item{Product: id, Quantity: 1, Total: riyals(total)}
	}
	drop := policy.PriceDrop{From: riyals("40"), To: riyals("30.5")}
	f := policy.Facts{
		Cart:     &shop.Cart{Total: riyals("450.5"), Items: []shop.Item{line("out", "400"), line("unknown", "20"), line("cheaper", "30.5")}},
		Products: []policy.Product{{ID: "out", Stock: shop.SoldOut}, {ID: "cheaper", Shown: true, Drop: drop}},
	}
	assert.Equal(t, "the showcase", f.Showcase(policy.Condition{PriceDropped: true}), policy.Showcase{
		Cart:  shop.Cart{Total: riyals("50.5"), Items: []shop.Item{line("cheaper", "30.5"), line("unknown", "20")}},
		Shown: []shop.ProductID{"cheaper"}, Drop: drop,
	})
	f.Cart.Items[1].Total = shop.Money{}
	assert.Equal(t, "a total that cannot be worked out", f.Showcase(policy.Condition{}).Cart.Total, shop.Money{})
}
