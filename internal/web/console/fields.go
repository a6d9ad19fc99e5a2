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
	nonIDCharacters = regexp.MustCompile(`[^A-Za-z0-9_]+`)
	// positionPattern matches the parts of a field's name that say which step, message, entry, cart, language or
	// currency it is for.
	positionPattern = regexp.MustCompile(
		`^(variants\[\d+\]\.|unpaid_)?steps\[\d+\]\.(messages\[\d+\]\.(with_coupon\.)?)?|\[[^]]+\]|\.(ar|en|[A-Z]{3})$`)
)

func localeKey(name string) string {
	return strings.ReplaceAll(positionPattern.ReplaceAllString(name, ""), ".", "_")
}

// field describes a control of the form. Its name is the parts joined together.
func (r *renderer) field(parts ...any) (field, error) {
	name := fmt.Sprint(parts...)
	problem, err := r.problem(name)
	if err != nil {
		return field{}, err
	}
	f := field{
		Name: name, ID: "f-" + nonIDCharacters.ReplaceAllString(name, "-"), Value: r.value(name), Problem: problem,
		Type: "text", Dir: "auto", Rows: 3, r: r,
	}
	return f.LabelKey(localeKey(name))
}

func (r *renderer) value(parts ...any) string {
	return strings.Join(r.form[fmt.Sprint(parts...)], "\n")
}

// LabelKey takes the label and the hint from another key than the field's own.
func (f field) LabelKey(key string) (_ field, err error) {
	if f.Hint = ""; f.r.locale().has("hint." + key) {
		f.Hint = f.r.t("hint." + key)
	}
	f.Label, err = f.r.locale().localize(f.r.worded("field." + key))
	return f, err
}

// LTR is for an id, an address or a key, which reads left to right.
func (f field) LTR() field {
	f.Dir = "ltr"
	return f
}

// Number makes a text field for a number, because a browser's own number field refuses Arabic digits.
func (f field) Number() field {
	f.Dir, f.InputMode = "ltr", "decimal"
	return f
}

func (f field) InputType(kind string) field {
	f.Dir, f.Type = "ltr", kind
	return f
}

// WithID is for a field whose name appears in several forms of one page.
func (f field) WithID(id string) field {
	f.ID = id
	return f
}

func (f field) WithRows(rows int) field {
	f.Rows = rows
	return f
}

// LabelSuffix adds a word in brackets to the label, such as a currency.
func (f field) LabelSuffix(what string) field {
	f.Label += " (" + what + ")"
	return f
}

func (f field) InLanguage(language string) field {
	f.Lang, f.Dir = language, map[string]string{"ar": "rtl", "en": "ltr"}[language]
	return f.LabelSuffix(f.r.term("language", language))
}

func (f field) NoHint() field {
	f.Hint = ""
	return f
}

// Choices sets the options. Each is labelled by the key "<group>.<value>", and the empty one by "<group>.none".
func (f field) Choices(group string, values ...string) field {
	for _, value := range values {
		label := f.r.term(group, cmp.Or(value, "none"))
		f.Options = append(f.Options, option{Value: value, Label: label, Chosen: slices.Contains(f.r.form[f.Name], value)})
	}
	return f
}

// WithChosen adds the field's value to its options if it is none of them, as a value from an address may be.
func (f field) WithChosen() field {
	if f.Value != "" && !slices.ContainsFunc(f.Options, func(o option) bool { return o.Chosen }) {
		f.Options = append(f.Options, option{Value: f.Value, Label: isolated(f.Value), Chosen: true})
	}
	return f
}

// ChoiceList is Choices for a slice, which a template cannot spread into arguments.
func (f field) ChoiceList(group string, values []string) field { return f.Choices(group, values...) }

// prefill gives a value to a field that was not sent.
func (v *visit) prefill(name, value string) {
	if !v.form.Has(name) {
		v.form.Set(name, value)
	}
}

func (v *visit) text(name string) string { return strings.TrimSpace(v.form.Get(name)) }

func (v *visit) checked(name string) bool { return v.form.Get(name) != "" }

func (v *visit) intField(name string) (int, error) {
	n, err := strconv.Atoi(shop.LatinDigits(v.text(name)))
	if err != nil {
		return 0, shop.Refuse(name, shop.ErrNotAWholeNumber)
	}
	return n, nil
}

// parseID reads a number that a page put in a link or a hidden field. It returns 0 for an empty text, and -1, which
// matches no record, for a text that is not a number.
func parseID(text string) int64 {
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
