package console

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/message/catalog"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// A policy names products, categories and groups by their ids, and the console shows and picks them by their names.

// kindOfList returns what the ids in a field are of, or "" if it is no such list.
func kindOfList(name string) catalog.Kind {
	kinds := map[string]catalog.Kind{"products": catalog.Product, "categories": catalog.Category, "groups": catalog.Group}
	return kinds[name[strings.LastIndex(name, ".")+1:]]
}

// named gives some ids their names. One whose name cannot be had is shown by its id, so that the page still opens.
func (v *visit) named(kind catalog.Kind, ids []string) []shop.Named {
	if len(ids) == 0 {
		return nil
	}
	names, err := v.View.Names(v.ctx, v.store.ID, kind, ids)
	if err != nil {
		v.Logger.Warn("cannot look names up", "store", v.store.ID, "kind", kind, "error", err)
	}
	return sliceutil.Map(ids, func(id string) shop.Named { return shop.Named{ID: id, Name: cmp.Or(names[id], v.byID(kind, id))} })
}

func (v *visit) byID(kind catalog.Kind, id string) string {
	return v.t("picker.by_id."+string(kind), "ID", isolated(id))
}

func (v *visit) joinNames(kind catalog.Kind, ids []string) string {
	return v.joinList(sliceutil.Map(v.named(kind, ids), func(n shop.Named) string { return n.Name }))
}

// Picked makes the field's options the ids that it holds, under their names.
func (f field) Picked() field { return f.withNamed(strings.Fields(f.Value)) }

func (f field) withNamed(ids []string) field {
	for _, n := range f.r.named(kindOfList(f.Name), ids) {
		f.Options = append(f.Options, option{Value: n.ID, Label: n.Name, Chosen: slices.Contains(strings.Fields(f.Value), n.ID)})
	}
	return f
}

// matches is the answer to a search in a picker.
type matches struct {
	Found   []shop.Named
	Failure string // why the store could not be searched
}

var wholeID = regexp.MustCompile(`^[0-9]{1,20}$`)

const longestSearch = 100

// findInCatalog answers editor_picker.js. A number may be an id, which can be picked even if the store cannot be searched.
func findInCatalog(v *visit) error {
	kind, word := kindOfList(v.text("list")), v.text("q")
	if kind == "" || len([]rune(word)) > longestSearch {
		return shop.ErrNotFound
	}
	var m matches
	found, err := v.View.Search(v.ctx, v.store.ID, kind, word)
	switch {
	case errors.Is(err, shop.ErrNoScope):
		m.Failure = v.t("picker.no_scope")
	case errors.Is(err, workflow.ErrUnread):
		m.Failure = v.t("picker.unread")
	case err != nil:
		return err
	}
	id := shop.LatinDigits(word)
	if m.Found = found; wholeID.MatchString(id) && !slices.ContainsFunc(found, func(n shop.Named) bool { return n.ID == id }) {
		m.Found = append(m.Found, shop.Named{ID: id, Name: v.byID(kind, id)})
	}
	return v.showPart("matches", m)
}
