package shop_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/awda/awda/shop"
)

var sara = shop.Person{Customer: "7", Name: "Sara", Phone: "+966551234567", Email: "sara@example.com"}

type plainHasher struct{}

func (plainHasher) Hash(store shop.StoreID, value string) shop.Identifier {
	return shop.Identifier(string(store) + "/" + value)
}

func TestIdentifiers(t *testing.T) {
	for person, want := range map[shop.Person][]shop.Identifier{
		sara:                {"s/customer:7", "s/address:+966551234567", "s/address:sara@example.com"},
		{Email: sara.Email}: {"s/address:sara@example.com"},
		{Name: "Sara"}:      nil,
	} {
		if got := person.Identifiers(plainHasher{}, "s"); !slices.Equal(got, want) {
			t.Errorf("identifiers of %+v = %v, want %v", person, got, want)
		}
	}
}

func TestPersonJSONHoldsNoNameOrAddress(t *testing.T) {
	if got, err := json.Marshal(sara); err != nil || string(got) != `{"customer":"7"}` {
		t.Errorf("got %s, %v", got, err)
	}
}
