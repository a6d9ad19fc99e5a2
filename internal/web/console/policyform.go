package console

import (
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/awda/awda/internal/base/bodylimit"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// policyForm holds a policy as the fields of a form. Each field is named by its path in the document, which is also how
// policy.Parse names its problems. So the form can hold whatever was typed, and only Parse validates it. The methods
// below find the fields by reflection on policy.Document.
type policyForm struct{ url.Values }

const unitSuffix = ":unit"

var (
	durationType    = reflect.TypeFor[policy.Duration]()
	freeTextPattern = regexp.MustCompile(`\.(ar|en|parameters|name|code)$|^utm\.|^reply_to$`)
)

// isFreeText reports whether a field's digits and commas are to be kept as they were typed.
func isFreeText(name string) bool { return freeTextPattern.MatchString(name) }

func jsonField(at string, f reflect.StructField) (name string, optional bool) {
	key, options, _ := strings.Cut(f.Tag.Get("json"), ",")
	return strings.TrimPrefix(at+"."+key, "."), options == "omitzero"
}

func indexed(at string, i int) string { return at + "[" + strconv.Itoa(i) + "]" }

// encode writes a part of a document into the form.
func (f policyForm) encode(at string, value reflect.Value) {
	text, isText := reflect.TypeAssert[encoding.TextMarshaler](value)
	switch {
	case value.Type() == durationType:
		u := unitOf(policy.Duration(value.Int()))
		f.Set(at, strconv.FormatFloat(float64(value.Int())/float64(u.length), 'f', -1, 64))
		f.Set(at+unitSuffix, u.name)
	case isText:
		f.Set(at, fmt.Sprint(text))
	case value.Kind() == reflect.Struct:
		for _, field := range policy.Fields(value.Type()) {
			part := value.FieldByIndex(field.Index)
			if name, optional := jsonField(at, field); !optional || !part.IsZero() {
				f.encode(name, part)
			}
		}
	case value.Kind() == reflect.Map:
		for key, part := range value.Seq2() {
			f.encode(at+"."+key.String(), part)
		}
	case value.Kind() == reflect.Slice:
		for i := range value.Len() {
			if part := value.Index(i); part.Kind() == reflect.Struct {
				f.encode(indexed(at, i), part)
			} else {
				f.Add(at, part.String())
			}
		}
	case value.Kind() != reflect.Bool || value.Bool():
		f.Set(at, fmt.Sprint(value))
	}
}

// decode reads a part of a document from the form. It returns nil for an optional one that is blank.
func (f policyForm) decode(at string, t reflect.Type, optional bool) json.RawMessage {
	var part json.RawMessage
	switch kind := t.Kind(); {
	case f.lacksField(at):
		return nil
	case kind == reflect.Struct:
		members := map[string]json.RawMessage{}
		for _, field := range policy.Fields(t) {
			name, optional := jsonField(at, field)
			if value := f.decode(name, field.Type, optional); value != nil {
				members[name[strings.LastIndex(name, ".")+1:]] = value
			}
		}
		part = asJSON(members)
	case kind == reflect.Map:
		members := map[string]json.RawMessage{}
		for name := range f.Values {
			if key, ok := strings.CutPrefix(name, at+"."); ok && f.value(name) != "" {
				members[key] = asJSON(f.value(name))
			}
		}
		part = asJSON(members)
	case kind == reflect.Slice:
		part = asJSON(f.entries(at, t.Elem()))
	case kind == reflect.Bool:
		part = json.RawMessage(strconv.FormatBool(f.Get(at) != ""))
	case !f.Has(at):
		return nil
	default:
		part = f.scalar(at, t)
	}
	if optional && slices.Contains([]string{`{}`, `[]`, `""`, `false`}, string(part)) {
		return nil
	}
	return part
}

func (f policyForm) entries(at string, t reflect.Type) []json.RawMessage {
	entries := []json.RawMessage{}
	if t.Kind() == reflect.Struct {
		for _, name := range f.rows(at) {
			entries = append(entries, f.decode(name, t, false))
		}
		return entries
	}
	isSeparator := func(r rune) bool { return r == '\n' || !isFreeText(at) && strings.ContainsRune(" ,،", r) }
	for entry := range strings.FieldsFuncSeq(f.value(at), isSeparator) {
		if entries = append(entries, asJSON(strings.TrimSpace(entry))); len(entries) > bodylimit.Input().Entries {
			break // Parse refuses the list once it has one entry too many
		}
	}
	return entries
}

// scalar converts one field to JSON. A value that it cannot convert becomes a JSON string, which Parse then refuses.
func (f policyForm) scalar(at string, t reflect.Type) json.RawMessage {
	text := f.value(at)
	number, err := strconv.ParseFloat(text, 64)
	i := slices.IndexFunc(units, func(u unit) bool { return u.name == f.Get(at+unitSuffix) })
	switch {
	case err != nil:
	case t == durationType && i >= 0:
		return asJSON(strconv.FormatFloat(number*float64(units[i].length)/float64(time.Second), 'f', -1, 64) + "s")
	case t == reflect.TypeFor[int]() && json.Valid([]byte(text)):
		return json.RawMessage(text)
	}
	return asJSON(text)
}

func (f policyForm) value(name string) string {
	text := strings.TrimSpace(strings.Join(f.Values[name], "\n"))
	if isFreeText(name) {
		return text
	}
	if strings.HasSuffix(name, "countries") {
		text = strings.ToUpper(text)
	}
	if strings.HasSuffix(name, "percent") {
		text = strings.Trim(text, "%٪ ")
	}
	return shop.LatinDigits(text)
}

// rows returns the names of a list's entries.
func (f policyForm) rows(at string) (names []string) {
	const most = 50 // more than any list of a policy may have
	for len(names) < most && f.hasUnder(indexed(at, len(names))+".") {
		names = append(names, indexed(at, len(names)))
	}
	return names
}

func (f policyForm) hasUnder(prefix string) bool {
	for name := range f.Values {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// cut removes the fields under a prefix, and returns them without it.
func (f policyForm) cut(prefix string) url.Values {
	taken := url.Values{}
	for name, values := range f.Values {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			taken[rest] = values
			f.Del(name)
		}
	}
	return taken
}

// rearrange lets a function remove or reorder the entries of a list.
func (f policyForm) rearrange(at string, change func([]url.Values) []url.Values) {
	var entries []url.Values
	for _, name := range f.rows(at) {
		entries = append(entries, f.cut(name))
	}
	for i, entry := range change(entries) {
		for rest, values := range entry {
			f.Values[indexed(at, i)+rest] = values
		}
	}
}

// fill writes a whole document into the form.
func (f policyForm) fill(document policy.Document) {
	for channel, week := range weeksOf(document.QuietHours) {
		f.Values[weekFieldOf(channel)] = week.hours()
	}
	document.QuietHours = sliceutil.WithoutFunc(document.QuietHours, fitsGrid)
	f.encode("", reflect.ValueOf(document))
}

func (f policyForm) clone() policyForm { return policyForm{maps.Clone(f.Values)} }

// document reads the form. Its error is a shop.FieldErrors.
func (f policyForm) document() (policy.Document, error) {
	own := f.clone()
	for _, step := range own.Steps() {
		own.dropUnusedCoupon(step)
	}
	special := own.rows("quiet_hours")
	for _, name := range special {
		own.completeWindow(name)
	}
	for i, window := range own.gridWindows() {
		own.encode(indexed("quiet_hours", len(special)+i), reflect.ValueOf(window))
	}
	return policy.Parse(own.decode("", reflect.TypeFor[policy.Document](), false))
}

// completeWindow gives a quiet window's empty fields their meaning.
func (f policyForm) completeWindow(name string) {
	if f.value(name+".from")+f.value(name+".to") == "" { // the whole day
		f.Set(name+".from", "00:00")
		f.Set(name+".to", "00:00")
	}
	if f.value(name+".dates.from")+f.value(name+".dates.to") == "" {
		f.cut(name + ".dates.")
	}
}
