package api_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestOpenAPIDocumentFitsTheReplies(t *testing.T) {
	w := worldtest.New(t)
	document := gjson.Parse(w.Must("GET", "/openapi.json", "").Body)
	schemas := document.Get("components.schemas").Map()
	follow := func(schema gjson.Result) gjson.Result {
		return schemas[strings.TrimPrefix(schema.Get("$ref").Str, "#/components/schemas/")]
	}

	t.Run("ids are text wherever they are given or taken", func(t *testing.T) {
		for name, schema := range schemas {
			if id := schema.Get("properties.id"); id.Exists() && id.Get("type").Str != "string" {
				t.Errorf("%s has an id of type %s", name, id.Get("type"))
			}
		}
		numbers := map[string]bool{}
		for _, methods := range document.Get("paths").Map() {
			for _, p := range methods.Get("@values.#.parameters|@flatten").Array() {
				if p.Get("schema.type").Str == "integer" {
					numbers[p.Get("in").Str+"."+p.Get("name").Str] = true
				}
			}
		}
		assert.Equal(t, "the parameters that are numbers", slices.Sorted(maps.Keys(numbers)),
			[]string{"path.number", "path.version", "query.limit", "query.replaces", "query.revision", "query.seen"})
	})

	t.Run("policies", func(t *testing.T) {
		for name, field := range map[string]string{"DraftChange": "document", "PolicyChoice": "policy", "PolicyVersion": "document"} {
			if !follow(schemas[name].Get("properties." + field)).Get("properties.steps").Exists() {
				t.Errorf("the %s of %s has no schema", field, name)
			}
		}
	})

	t.Run("settings", func(t *testing.T) {
		for _, account := range []*fakeproviders.Account{
			w.Providers.OpenWhatsApp(), w.Providers.OpenUnifonic(), w.Providers.OpenTaqnyat(),
			w.Providers.OpenTwilio(), w.Providers.OpenResend(), w.Providers.OpenSMTP(),
		} {
			choice := schemas["ChannelAccount"].Get(`oneOf.#(properties.provider.enum.0=="` + account.Provider + `")`)
			schema := follow(choice.Get("properties.settings"))
			settings := gjson.ParseBytes(account.Settings()).Map()
			for name := range settings {
				if !schema.Get("properties." + name).Exists() {
					t.Errorf("%s: the schema lacks %s", account.Provider, name)
				}
			}
			for _, name := range schema.Get("required").Array() {
				if !settings[name.Str].Exists() {
					t.Errorf("%s: the schema requires %s, which a working account lacks", account.Provider, name)
				}
			}
		}
	})
}
