package salla

import (
	"crypto/hmac"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/shop"
)

// markHeader is sent with the deliveries of each hook that Awda registers. Nothing else tells them from those of the
// portal's subscriptions. The merchant can read its value, so it never lets a delivery in.
const markHeader = "Awda-Hook"

// HookMark returns the value of that header for a store. It is a keyed hash, so that a stranger cannot make a refused
// request pass for one of the store's.
func (w *Webhooks) HookMark(store shop.StoreID) string { return string(w.hasher.Hash(store, "hook")) }

// Delivery is what a request to the webhook URL says of itself.
type Delivery struct {
	Store  shop.StoreID
	Event  string // in its preferred spelling
	Marked bool   // it came by a hook that Awda registered
}

// Delivery describes a request that brings one of the needed events. It reports false for any other event, and for a
// request that has neither a valid signature nor the store's mark, since anyone could have sent that.
func (w *Webhooks) Delivery(header http.Header, body []byte, verified bool) (Delivery, bool) {
	mark := header.Get(markHeader)
	if !verified && mark == "" {
		return Delivery{}, false
	}
	name, merchant := gjson.GetBytes(body, "event").Str, scalar(gjson.GetBytes(body, "merchant"))
	i := slices.IndexFunc(neededEvents, func(spellings []string) bool { return slices.Contains(spellings, name) })
	if i < 0 || !isPlainID(merchant) {
		return Delivery{}, false
	}
	d := Delivery{Store: storeID(merchant), Event: neededEvents[i][0]}
	d.Marked = mark != "" && hmac.Equal([]byte(mark), []byte(w.HookMark(d.Store)))
	return d, verified || d.Marked
}
