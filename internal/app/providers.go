package app

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"

	"github.com/awda/awda/internal/tenant"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/smtp"
	"github.com/awda/awda/providers/unifonic"
	"github.com/awda/awda/workflow/shop"
)

// offeredProviders lists what merchants may connect, each with the part of its
// configuration that only the operator sets.
func offeredProviders(s Settings, client *http.Client) map[string]tenant.Provider {
	return map[string]tenant.Provider{
		"unifonic": {
			Channel: shop.SMS, Timeout: s.CallTimeout,
			Open: opener(unifonic.Config{Origin: s.UnifonicAPIURL, Client: client}, unifonic.New),
		},
		"smtp": {
			// Mail servers are slow to answer the final dot, and giving up there
			// leaves the outcome unknown.
			Channel: shop.Email, Timeout: s.Lease / 2,
			Open: opener(smtp.Config{Trusted: s.TrustedNetworks}, smtp.New),
		},
	}
}

// opener lays a merchant's settings over the operator's.
func opener[Config any, Sender providers.Sender](base Config, open func(Config) (Sender, error)) func(json.RawMessage) (providers.Sender, error) {
	return func(settings json.RawMessage) (providers.Sender, error) {
		config := base
		if err := decodeSettings(settings, &config); err != nil {
			return nil, err
		}
		sender, err := open(config)
		if problems, ok := errors.AsType[shop.FieldErrors](err); ok {
			for i := range problems {
				problems[i].Field = "settings." + problems[i].Field
			}
		}
		if err != nil {
			return nil, err
		}
		return sender, nil
	}
}

// decodeSettings reads one field at a time, so that each refusal has a name.
func decodeSettings[Config any](settings json.RawMessage, config *Config) error {
	var fields map[string]json.RawMessage
	if json.Unmarshal(settings, &fields) != nil {
		return shop.FieldErrors{{Field: "settings", Problem: "must be an object"}}
	}
	var problems shop.FieldErrors
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		field, err := json.Marshal(map[string]json.RawMessage{name: fields[name]})
		if err != nil {
			return err
		}
		decoder := json.NewDecoder(bytes.NewReader(field))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(config); err != nil {
			problem := "is not a setting of this provider"
			if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); wrongType {
				problem = "has the wrong type"
			}
			problems = append(problems, shop.FieldError{Field: "settings." + name, Problem: problem})
		}
	}
	if problems != nil {
		return problems
	}
	return nil
}
