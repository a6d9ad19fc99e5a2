package api

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// huma validates a request against its schema, but copies a schema's Extensions into the document without reading them.
// This file uses Extensions to document the bodies that other packages validate with better messages.

const schemaPrefix = "#/components/schemas/"

// describeIDsAsText documents numeric ids in URLs as strings, to match the replies. huma still parses them as numbers.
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

// describeProviders adds a schema for the settings of each provider, made from its Config.
func (s *server) describeProviders() {
	schemas := s.api.OpenAPI().Components.Schemas
	var choices []*huma.Schema
	namesByChannel := map[shop.Channel][]string{}
	for _, provider := range s.Channels.Providers {
		name := provider.Name
		namesByChannel[provider.Channel] = append(namesByChannel[provider.Channel], name)
		settings := strings.ToUpper(name[:1]) + name[1:] + "Settings"
		schemas.Map()[settings] = huma.SchemaFromType(schemas, provider.Config)
		choices = append(choices, &huma.Schema{
			Type: huma.TypeObject, Title: name, Description: "For the " + string(provider.Channel) + " channel.",
			Required: []string{"provider", "settings"},
			Properties: map[string]*huma.Schema{
				"provider": {Type: huma.TypeString, Enum: []any{name}},
				"settings": {Ref: schemaPrefix + settings},
			},
		})
	}
	slices.SortFunc(choices, func(a, b *huma.Schema) int { return strings.Compare(a.Title, b.Title) })
	offers := sliceutil.Map(shop.Channels(), func(c shop.Channel) string { return joinWithOr(namesByChannel[c]) + " for " + string(c) })

	account := schemas.Schema(reflect.TypeFor[channelAccount](), false, "")
	account.Extensions = map[string]any{"oneOf": choices}
	account.Properties["provider"].Description = strings.Join(offers, "; ") + "."
}

// joinWithOr writes a list as "a, b or c".
func joinWithOr(names []string) string {
	last := len(names) - 1
	if last < 1 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:last], ", ") + " or " + names[last]
}

// describeField documents a field of a body, where the text is too long for the field's doc tag.
func describeField[Body any](s *server, field, description string) {
	s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[Body](), false, "").Properties[field].Description = description
}

// describeParameter is describeField for a parameter of an operation.
func describeParameter(op *huma.Operation, name, description string) {
	p := op.Parameters[slices.IndexFunc(op.Parameters, func(p *huma.Param) bool { return p.Name == name })]
	p.Description, p.Schema.Description = description, description
}
