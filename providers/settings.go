package providers

import (
	"reflect"
	"strings"

	"github.com/awda/awda/shop"
)

// Description says what a merchant must enter to connect a provider. The console's form and the
// API's schema are both made from it.
type Description struct {
	Name    string
	Channel shop.Channel
	Config  reflect.Type // the Config struct of the provider's package
}

// Setting is a field of a provider's Config that a merchant sets.
type Setting struct {
	Name    string   // from its json tag
	Secret  bool     // it has the tag format:"password"
	Number  bool     // it is an int
	Choices []string // from its enum tag, if it has one
}

// Settings lists a provider's settings in the order of its Config. It leaves out the fields
// that are tagged json:"-", which only the host sets.
func (d Description) Settings() (settings []Setting) {
	for field := range d.Config.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "-" {
			continue
		}
		setting := Setting{Name: name, Secret: field.Tag.Get("format") == "password", Number: field.Type.Kind() == reflect.Int}
		if choices, ok := field.Tag.Lookup("enum"); ok {
			setting.Choices = strings.Split(choices, ",")
		}
		settings = append(settings, setting)
	}
	return settings
}
