package app

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"

	"github.com/awda/awda/internal/signup"
	"github.com/awda/awda/providers/resend"
	"github.com/awda/awda/providers/taqnyat"
	"github.com/awda/awda/providers/twilio"
	"github.com/awda/awda/providers/whatsapp"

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
		"whatsapp": {Channel: shop.WhatsApp, Timeout: s.CallTimeout, CallsBack: true, Open: opener(whatsapp.New, func(string) whatsapp.Config {
			return whatsapp.Config{Origin: s.WhatsAppAPIURL, Client: client}
		})},
		signup.Provider: {Channel: shop.WhatsApp, Timeout: s.CallTimeout, Reserved: true, Open: opener(whatsapp.New, func(string) whatsapp.Config {
			return whatsapp.Config{Origin: s.WhatsAppAPIURL, Client: client, AppSecret: s.MetaAppSecret, VerifyToken: s.MetaVerifyToken}
		})},
		"unifonic": {Channel: shop.SMS, Timeout: s.CallTimeout, CallsBack: true, Open: opener(unifonic.New, func(callbackURL string) unifonic.Config {
			return unifonic.Config{Origin: s.UnifonicAPIURL, Client: client, CallbackURL: callbackURL}
		})},
		"twilio": {Channel: shop.SMS, Timeout: s.CallTimeout, CallsBack: true, Open: opener(twilio.New, func(callbackURL string) twilio.Config {
			return twilio.Config{Origin: s.TwilioAPIURL, Client: client, CallbackURL: callbackURL}
		})},
		"taqnyat": {Channel: shop.SMS, Timeout: s.CallTimeout, Open: opener(taqnyat.New, func(string) taqnyat.Config {
			return taqnyat.Config{Origin: s.TaqnyatAPIURL, Client: client}
		})},
		"resend": {Channel: shop.Email, Timeout: s.CallTimeout, CallsBack: true, Open: opener(resend.New, func(string) resend.Config {
			return resend.Config{Origin: s.ResendAPIURL, Client: client}
		})},
		// Mail servers are slow to answer the final dot, and giving up there leaves
		// the outcome unknown.
		"smtp": {Channel: shop.Email, Timeout: s.Lease / 2, Open: opener(smtp.New, func(string) smtp.Config {
			return smtp.Config{Trusted: s.TrustedNetworks}
		})},
	}
}

// opener lays a merchant's settings over the operator's.
func opener[Config any, Sender providers.Sender](
	open func(Config) (Sender, error), base func(callbackURL string) Config,
) func(json.RawMessage, string) (providers.Sender, error) {
	return func(settings json.RawMessage, callbackURL string) (providers.Sender, error) {
		config := base(callbackURL)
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
