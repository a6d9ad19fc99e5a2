package console

import (
	"encoding/base64"
	"encoding/json"
	"time"
)

// searchLasts is how long a search's address brings its results back.
const searchLasts = 12 * time.Hour

// keptSearch is a search as its page's address holds it. It is sealed, since it may be a shopper's phone or email, and
// addresses end up in logs and in the browser's history.
type keptSearch struct {
	Text  string
	Actor string
	Until time.Time
}

// keepSearch gives the answer to a search form an address of its own, so that Back and a reload show the results again.
func (v *visit) keepSearch(path, field string) error {
	plain, err := json.Marshal(keptSearch{Text: v.text(field), Actor: v.Actor(), Until: v.Now().Add(searchLasts)})
	if err != nil {
		return err
	}
	sealed := base64.RawURLEncoding.EncodeToString(v.Sealer.Seal(v.store.ID, plain))
	v.w.Header().Set("HX-Push-Url", v.link(path)+"?search="+sealed)
	return nil
}

// restoreSearch fills a field from the page's address. It reports false if that holds no search, or one that is too old or
// somebody else's.
func (v *visit) restoreSearch(field string) bool {
	sealed, err := base64.RawURLEncoding.DecodeString(v.text("search"))
	if err != nil || len(sealed) == 0 {
		return false
	}
	var search keptSearch
	plain, err := v.Sealer.Open(v.store.ID, sealed)
	if err != nil || json.Unmarshal(plain, &search) != nil || search.Actor != v.Actor() || v.Now().After(search.Until) {
		return false
	}
	v.form.Set(field, search.Text)
	return true
}
