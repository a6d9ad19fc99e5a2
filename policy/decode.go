package policy

import (
	"bytes"
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/awda/awda/shop"
)

// decode reads well-formed JSON over target's present value. It walks the
// document itself because encoding/json stops at the first fault, does not say
// where an unknown field is, forgives wrong case and repeated keys, and merges
// a list's elements into those that it replaces.
func (p *problems) decode(at path, raw json.RawMessage, target reflect.Value) {
	if p.full() {
		return
	}
	switch target.Kind() {
	case reflect.Struct:
		p.decodeStruct(at, raw, target)
	case reflect.Map:
		p.decodeMap(at, raw, target)
	case reflect.Slice:
		p.decodeList(at, raw, target)
	default:
		p.decodeScalar(at, raw, target)
	}
}

// defaulter is a part of a document that Default leaves out, but that has
// defaults of its own once it is given.
type defaulter interface{ setDefaults() }

func (p *problems) decodeStruct(at path, raw json.RawMessage, target reflect.Value) {
	if part, ok := reflect.TypeAssert[defaulter](target.Addr()); ok {
		part.setDefaults()
	}
	fields := map[string]reflect.Value{}
	for _, field := range Fields(target.Type()) {
		fields[jsonName(field)] = target.FieldByIndex(field.Index)
	}
	given := func(name string) bool { return p.stated[at.field(name)] }
	p.eachMember(at, raw, func(key string, value json.RawMessage) {
		if field, known := fields[key]; !known {
			p.addUnreadable(at.field(key), errUnknownField)
		} else if !isNull(value) {
			p.stated[at.field(key)] = true
			p.decode(at.field(key), value, field)
		}
	})
	for _, field := range Fields(target.Type()) {
		name, partner := jsonName(field), field.Tag.Get("dependentRequired")
		if isRequired(field) && !given(name) {
			p.addUnreadable(at.field(name), shop.ErrRequired)
		}
		if partner != "" && given(name) && !given(partner) {
			p.addUnreadable(at.field(partner), errRequiredWith(strconv.Quote(name)))
		}
	}
}

func (p *problems) decodeMap(at path, raw json.RawMessage, target reflect.Value) {
	target.Set(reflect.MakeMap(target.Type()))
	p.eachMember(at, raw, func(key string, value json.RawMessage) {
		element := reflect.New(target.Type().Elem()).Elem()
		p.decode(at.field(key), value, element)
		target.SetMapIndex(reflect.ValueOf(key), element)
	})
}

func (p *problems) decodeList(at path, raw json.RawMessage, target reflect.Value) {
	var elements []json.RawMessage
	if json.Unmarshal(raw, &elements) != nil {
		p.addUnreadable(at, errNotAList)
		return
	}
	target.Set(reflect.MakeSlice(target.Type(), len(elements), len(elements)))
	for i, element := range elements {
		p.decode(at.index(i), element, target.Index(i))
	}
}

func (p *problems) decodeScalar(at path, raw json.RawMessage, target reflect.Value) {
	pointer := target.Addr().Interface()
	if textual, ok := pointer.(encoding.TextUnmarshaler); ok {
		var text string
		if json.Unmarshal(raw, &text) != nil {
			p.addUnreadable(at, errNotAString)
		} else if err := textual.UnmarshalText([]byte(text)); err != nil {
			p.addUnreadable(at, shop.AsProblem(err))
		}
		return
	}
	if isNull(raw) || json.Unmarshal(raw, pointer) != nil {
		p.addUnreadable(at, wrongKind(target.Kind()))
	}
}

// eachMember visits an object's members in order, and each key only once.
func (p *problems) eachMember(at path, raw json.RawMessage, visit func(key string, value json.RawMessage)) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		p.addUnreadable(at, shop.ErrNotAnObject)
		return
	}
	seen := map[string]bool{}
	for decoder.More() && !p.full() {
		token, _ := decoder.Token()
		key, _ := token.(string)
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			p.addUnreadable(at, shop.AsProblem(err))
			return
		}
		if seen[key] {
			p.addUnreadable(at.field(key), errRepeatedField)
			continue
		}
		seen[key] = true
		visit(key, value)
	}
}

// Fields lists the fields of a part of a document as JSON has them: those of an embedded struct count as its own.
func Fields(part reflect.Type) []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(part), func(field reflect.StructField) bool { return field.Anonymous })
}

func isNull(raw json.RawMessage) bool { return string(raw) == "null" }

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

// isRequired reads the tags as the API's schema does, so that the two agree.
func isRequired(field reflect.StructField) bool {
	return field.Tag.Get("required") != "false" && !strings.HasSuffix(field.Tag.Get("json"), ",omitzero")
}

// wrongKind is the problem with a value that does not fit a field of this kind.
func wrongKind(kind reflect.Kind) *shop.Problem {
	switch kind {
	case reflect.Int:
		return shop.ErrNotAWholeNumber
	case reflect.Bool:
		return errNotABoolean
	default:
		return errNotAString
	}
}
