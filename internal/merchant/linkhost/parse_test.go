package linkhost

import "testing"

func TestHostHasOneSpellingAndIsNeverTheSharedOne(t *testing.T) {
	hosts := Hosts{PublicURL: "https://Awda.example"}
	for typed, want := range map[string]string{
		"https://Go.Shop.example/": "go.shop.example",
		"go.shop.example:443":      "go.shop.example",
		"go.shop.example:8443":     "go.shop.example:8443",
		"go.shop.example:0443":     "",
		"go.shop.example.":         "",
		"awda.example":             "",
		"awda.example:443":         "",
	} {
		if got, err := hosts.parse(typed); got != want || (err == nil) != (want != "") {
			t.Errorf("%q gave %q and %v, want %q", typed, got, err, want)
		}
	}
}
