package console

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/awda/awda/shop"
)

// field is a form's control, as the templates in fields.html draw it.
type field struct {
	Name, ID, Label, Hint, Value, Problem string

	Type, Dir, Lang, InputMode string
	Rows                       int
	Options                    []option

	r *renderer
}

type option struct {
	Value, Label string
	Chosen       bool
}

var (
	notOfIDs = regexp.MustCompile(`[^A-Za-z0-9_]+`)
	// What a field's name has beyond its key under "field" and "hint".
	placeInName = regexp.MustCompile(`^(variants\[\d+\]\.)?steps\[\d+\]\.(messages\[\d+\]\.(with_coupon\.)?)?|\[\d+\]|\.(ar|en|[A-Z]{3})$`)
)

func keyOf(name string) string {
	return strings.ReplaceAll(placeInName.ReplaceAllString(name, ""), ".", "_")
}

// field describes the control whose name is made of some parts.
func (r *renderer) field(parts ...any) (field, error) {
	name := fmt.Sprint(parts...)
	problem, err := r.problem(name)
	if err != nil {
		return field{}, err
	}
	f := field{
		Name: name, ID: "f-" + notOfIDs.ReplaceAllString(name, "-"), Value: r.value(name), Problem: problem,
		Type: "text", Dir: "auto", Rows: 3, r: r,
	}
	return f.As(keyOf(name))
}

func (r *renderer) value(parts ...any) string {
	return strings.Join(r.form[fmt.Sprint(parts...)], "\n")
}

// As takes the label and the hint from another key.
func (f field) As(key string) (_ field, err error) {
	if f.Hint = ""; f.r.words().has("hint." + key) {
		f.Hint = f.r.words().say("hint." + key)
	}
	f.Label, err = f.r.words().localize("field." + key)
	return f, err
}

// Latin is for an id, an address or a key, which reads left to right.
func (f field) Latin() field {
	f.Dir = "ltr"
	return f
}

// Number is a text field, since a browser's own refuses Arabic digits.
func (f field) Number() field {
	f.Dir, f.InputMode = "ltr", "decimal"
	return f
}

func (f field) Typed(kind string) field {
	f.Dir, f.Type = "ltr", kind
	return f
}

func (f field) Tall(rows int) field {
	f.Rows = rows
	return f
}

// Of adds to the label what the field is in, such as a currency.
func (f field) Of(what string) field {
	f.Label += " (" + what + ")"
	return f
}

func (f field) In(language string) field {
	f.Lang, f.Dir = language, map[string]string{"ar": "rtl", "en": "ltr"}[language]
	return f.Of(f.r.term("language", language))
}

func (f field) Quiet() field {
	f.Hint = ""
	return f
}

// Among gives the choices, each named under a group of keys. The empty one is "<group>.none".
func (f field) Among(group string, values ...string) field {
	for _, value := range values {
		f.Options = append(f.Options, option{Value: value, Label: f.r.term(group, cmp.Or(value, "none")), Chosen: slices.Contains(f.r.form[f.Name], value)})
	}
	return f
}

// AmongAll is Among for a list.
func (f field) AmongAll(group string, values []string) field { return f.Among(group, values...) }

// prefill gives a value to a field that was not sent.
func (v *visit) prefill(name, value string) {
	if !v.form.Has(name) {
		v.form.Set(name, value)
	}
}

func (v *visit) text(name string) string { return strings.TrimSpace(v.form.Get(name)) }

func (v *visit) ticked(name string) bool { return v.form.Get(name) != "" }

func (v *visit) whole(name string) (int, error) {
	n, err := strconv.Atoi(shop.Digits(v.text(name)))
	if err != nil {
		return 0, shop.Refuse(name, shop.ErrNotAWholeNumber)
	}
	return n, nil
}

// serial reads a number that a page put in a link or a hidden field. What is none matches nothing.
func serial(text string) int64 {
	n, err := strconv.ParseInt(cmp.Or(text, "0"), 10, 64)
	if err != nil {
		return -1
	}
	return n
}

// more returns the address of a list's next page.
func (r *renderer) more(path, cursor string) string {
	query := url.Values{}
	if r.r.Method == http.MethodGet {
		query = r.r.URL.Query()
	}
	query.Del("done")
	query.Set("cursor", cursor)
	return r.link(path) + "?" + query.Encode()
}
