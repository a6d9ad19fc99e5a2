package app

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"reflect"
	"slices"

	"github.com/awda/awda/internal/channel/wasignup"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/resend"
	"github.com/awda/awda/providers/smtp"
	"github.com/awda/awda/providers/taqnyat"
	"github.com/awda/awda/providers/twilio"
	"github.com/awda/awda/providers/unifonic"
	"github.com/awda/awda/providers/whatsapp"
	"github.com/awda/awda/shop"
)

var (
	errUnknownSetting = shop.NewProblem("unknown_setting", "is not a setting of this provider")
	errWrongType      = shop.NewProblem("wrong_type", "has the wrong type")
)

// offeredProvider is a provider that stores can connect, with the description from which its form is drawn.
type offeredProvider struct {
	tenant.Provider
	description providers.Description
}

// offeredProviders lists the providers in the order in which the console offers them. Each
// entry gives the part of the provider's configuration that only the host sets.
func offeredProviders(s Settings, client *http.Client) []offeredProvider {
	return []offeredProvider{
		offer("whatsapp", tenant.Provider{Channel: shop.WhatsApp, Timeout: s.CallTimeout, CallsBack: true},
			whatsapp.New, func(string) whatsapp.Config { return whatsapp.Config{Origin: s.WhatsAppAPIURL, Client: client} }),
		offer(wasignup.Provider, tenant.Provider{Channel: shop.WhatsApp, Timeout: s.CallTimeout, Reserved: true},
			whatsapp.NewSignedUp, func(string) whatsapp.SignupConfig {
				return whatsapp.SignupConfig{Config: whatsapp.Config{
					Origin: s.WhatsAppAPIURL, Client: client, AppSecret: s.MetaAppSecret, VerifyToken: s.MetaVerifyToken,
				}}
			}),
		offer("unifonic", tenant.Provider{Channel: shop.SMS, Timeout: s.CallTimeout, CallsBack: true},
			unifonic.New, func(callbackURL string) unifonic.Config {
				return unifonic.Config{Origin: s.UnifonicAPIURL, Client: client, CallbackURL: callbackURL}
			}),
		offer("taqnyat", tenant.Provider{Channel: shop.SMS, Timeout: s.CallTimeout},
			taqnyat.New, func(string) taqnyat.Config { return taqnyat.Config{Origin: s.TaqnyatAPIURL, Client: client} }),
		offer("twilio", tenant.Provider{Channel: shop.SMS, Timeout: s.CallTimeout, CallsBack: true},
			twilio.New, func(callbackURL string) twilio.Config {
				return twilio.Config{Origin: s.TwilioAPIURL, Client: client, CallbackURL: callbackURL}
			}),
		offer("resend", tenant.Provider{Channel: shop.Email, Timeout: s.CallTimeout, CallsBack: true},
			resend.New, func(string) resend.Config { return resend.Config{Origin: s.ResendAPIURL, Client: client} }),
		// Mail servers are slow to answer the final dot, and giving up there leaves the outcome unknown.
		offer("smtp", tenant.Provider{Channel: shop.Email, Timeout: s.Lease / 2},
			smtp.New, func(string) smtp.Config { return smtp.Config{Trusted: s.TrustedNetworks} }),
	}
}

func (p *parts) providersByName() map[string]tenant.Provider {
	byName := map[string]tenant.Provider{}
	for _, offered := range offeredProviders(p.config.Settings, p.client) {
		byName[offered.description.Name] = offered.Provider
	}
	return byName
}

// connectableProviders describes the providers whose settings a merchant may enter.
func (p *parts) connectableProviders() (descriptions []providers.Description) {
	for _, offered := range offeredProviders(p.config.Settings, p.client) {
		if !offered.Reserved {
			descriptions = append(descriptions, offered.description)
		}
	}
	return descriptions
}

// offer describes a provider and gives it its Open function. Opening an account starts from the host's part of the
// configuration, which base returns, and decodes the merchant's settings into it.
func offer[Config any](
	name string, provider tenant.Provider, open func(Config) (providers.Sender, error), base func(callbackURL string) Config,
) offeredProvider {
	provider.Open = func(settings json.RawMessage, callbackURL string) (providers.Sender, error) {
		config := base(callbackURL)
		if err := decodeSettings(settings, &config); err != nil {
			return nil, err
		}
		sender, err := open(config)
		return sender, shop.PrefixFields(err, "settings.")
	}
	return offeredProvider{provider, providers.Description{Name: name, Channel: provider.Channel, Config: reflect.TypeFor[Config]()}}
}

// decodeSettings decodes one field at a time, so that each error can name its field.
func decodeSettings[Config any](settings json.RawMessage, config *Config) error {
	var fields map[string]json.RawMessage
	if json.Unmarshal(settings, &fields) != nil {
		return shop.Refuse("settings", shop.ErrNotAnObject)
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
			problem := errUnknownSetting
			if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); wrongType {
				problem = errWrongType
			}
			problems.Add("settings."+name, problem)
		}
	}
	return problems.Err()
}
