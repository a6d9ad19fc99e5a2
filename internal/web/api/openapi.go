package api

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/policy"
)

// huma validates a request by its schema, but passes a schema's Extensions to the
// document unread. They describe here what another package judges, in better words.

const schemaPrefix = "#/components/schemas/"

// describeIDsAsText has the document take each id as replies give it. A URL is text
// either way, and huma still reads the number in it.
func describeIDsAsText(_ *huma.OpenAPI, op *huma.Operation) {
	for _, p := range op.Parameters {
		if slices.Contains([]string{"id", "event", "endpoint", "sweep"}, p.Name) && p.Schema.Type == huma.TypeInteger {
			p.Schema = &huma.Schema{Type: huma.TypeString, Pattern: "^[0-9]+$"}
		}
	}
}

// rawPolicy is a policy document within a body, kept as it came for policy.Parse.
type rawPolicy struct{ json.RawMessage }

// Schema implements [huma.SchemaProvider].
func (rawPolicy) Schema(schemas huma.Registry) *huma.Schema {
	return &huma.Schema{Extensions: map[string]any{"$ref": schemas.Schema(reflect.TypeFor[policy.Document](), true, "").Ref}}
}

// describeAccounts gives each provider's settings a schema, made from the type that they are decoded into.
func (s *server) describeAccounts() {
	schemas := s.api.OpenAPI().Components.Schemas
	var choices []*huma.Schema
	for _, name := range slices.Sorted(maps.Keys(s.Providers)) {
		provider := s.Providers[name]
		if provider.Reserved {
			continue
		}
		settings := strings.ToUpper(name[:1]) + name[1:] + "Settings"
		schemas.Map()[settings] = huma.SchemaFromType(schemas, provider.Settings)
		choices = append(choices, &huma.Schema{
			Type: huma.TypeObject, Title: name, Description: "For the " + string(provider.Channel) + " channel.",
			Required: []string{"provider", "settings"},
			Properties: map[string]*huma.Schema{
				"provider": {Type: huma.TypeString, Enum: []any{name}},
				"settings": {Ref: schemaPrefix + settings},
			},
		})
	}
	schemas.Schema(reflect.TypeFor[channelAccount](), false, "").Extensions = map[string]any{"oneOf": choices}
}
