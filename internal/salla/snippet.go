package salla

import (
	_ "embed"
	"encoding/json"
	"strings"

	"github.com/awda/awda/shop"
)

//go:embed snippet.js
var snippet string

// Snippet returns the script that asks for consent on a storefront, as the
// Partners portal takes it.
func Snippet(publicURL string) string {
	quoted, _ := json.Marshal(strings.TrimRight(publicURL, "/")) // a string always encodes
	return strings.Replace(snippet, `"AWDA_PUBLIC_URL"`, string(quoted), 1)
}

// StoreID returns Awda's name for the store that a storefront calls by its merchant's id.
func StoreID(merchant string) shop.StoreID { return storeID(merchant) }
