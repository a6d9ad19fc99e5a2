package console

import "time"

// searchLasts is how long a search's address brings its results back.
const searchLasts = 12 * time.Hour

// keptSearch is a search as its page's address holds it. It is sealed, since it may be a shopper's phone or email.
type keptSearch struct {
	Text  string
	Actor string
	Until time.Time
}

// keepSearch gives the answer to a search form an address of its own, so that Back and a reload show the results again.
func (v *visit) keepSearch(path, field string) error {
	sealed, err := seal(v.Sealer, v.store.ID, keptSearch{Text: v.text(field), Actor: v.Actor(), Until: v.Now().Add(searchLasts)})
	if err != nil {
		return err
	}
	v.w.Header().Set("HX-Push-Url", v.link(path)+"?search="+sealed)
	return nil
}

// restoreSearch fills a field from the page's address. It reports false if that holds no search, or one that is too old or
// somebody else's.
func (v *visit) restoreSearch(field string) bool {
	search, ok := unseal[keptSearch](v.Sealer, v.store.ID, v.text("search"))
	if !ok || search.Actor != v.Actor() || v.Now().After(search.Until) {
		return false
	}
	v.form.Set(field, search.Text)
	return true
}
