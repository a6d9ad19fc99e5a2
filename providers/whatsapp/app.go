package whatsapp

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/httpapi"
)

// App is a host's Meta app, with which businesses sign up. Its errors hold a short
// cause such as "whatsapp 190", and never a secret.
type App struct {
	ID          string
	Secret      string
	VerifyToken string

	// Origin and Client are as in Config.
	Origin string
	Client *http.Client
}

// Exchange trades a sign-up's code, which works once, for the business's token.
func (a App) Exchange(ctx context.Context, code string) (string, error) {
	body, err := a.call("", "access_token", func(api *httpapi.Client) (*httpapi.Reply, providers.Result) {
		return api.Get(ctx, versionPath+"oauth/access_token", url.Values{"client_id": {a.ID}, "client_secret": {a.Secret}, "code": {code}})
	})
	return body.Str, err
}

// Numbers returns the ids of a business account's phone numbers, if the token may see them.
func (a App) Numbers(ctx context.Context, token, business string) (ids []string, err error) {
	body, err := a.call(token, "data", func(api *httpapi.Client) (*httpapi.Reply, providers.Result) {
		return api.Get(ctx, versionPath+url.PathEscape(business)+"/phone_numbers", url.Values{"limit": {"100"}})
	})
	for _, number := range body.Array() {
		ids = append(ids, number.Get("id").String())
	}
	return ids, err
}

// Subscribe asks Meta to send a business account's callbacks to the app. It is safe to repeat.
func (a App) Subscribe(ctx context.Context, token, business string) error {
	return a.post(ctx, token, url.PathEscape(business)+"/subscribed_apps", map[string]string{})
}

// Register lets a number send through the Cloud API. It may be repeated with the same
// PIN, but only ten times in 72 hours.
func (a App) Register(ctx context.Context, token, number, pin string) error {
	return a.post(ctx, token, url.PathEscape(number)+"/register", map[string]string{"messaging_product": "whatsapp", "pin": pin})
}

// OnPhone reports whether a number is on the WhatsApp Business app and, if so, whether it is linked to the Cloud API too.
func (a App) OnPhone(ctx context.Context, token, number string) (onPhone, linked bool, err error) {
	body, err := a.call(token, "@this", func(api *httpapi.Client) (*httpapi.Reply, providers.Result) {
		return api.Get(ctx, versionPath+url.PathEscape(number), url.Values{"fields": {"is_on_biz_app,platform_type"}})
	})
	return body.Get("is_on_biz_app").Bool(), body.Get("platform_type").Str == "CLOUD_API", err
}

// Sync asks for the contacts and the history of a number that is on the WhatsApp Business app. Awda wants neither, but
// Meta requires both requests within a day of the sign-up. It is safe to repeat.
func (a App) Sync(ctx context.Context, token, number string) error {
	const askedAlready, tooLate = "whatsapp 2593107", "whatsapp 2593108" // as when a merchant signs up again to renew a token
	for _, what := range []string{"smb_app_state_sync", "history"} {
		_, err := a.call(token, "request_id", func(api *httpapi.Client) (*httpapi.Reply, providers.Result) {
			fields := map[string]string{"messaging_product": "whatsapp", "sync_type": what}
			return api.PostJSON(ctx, versionPath+url.PathEscape(number)+"/smb_app_data", nil, fields)
		})
		if err != nil && err.Error() != askedAlready && err.Error() != tooLate {
			return err
		}
	}
	return nil
}

func (a App) post(ctx context.Context, token, path string, fields map[string]string) error {
	_, err := a.call(token, "success", func(api *httpapi.Client) (*httpapi.Reply, providers.Result) {
		return api.PostJSON(ctx, versionPath+path, nil, fields)
	})
	return err
}

// call returns the field that a successful reply must have.
func (a App) call(token, field string, ask func(*httpapi.Client) (*httpapi.Reply, providers.Result)) (gjson.Result, error) {
	config := httpapi.Config{Service: service, Origin: cmp.Or(a.Origin, defaultOrigin), Client: a.Client}
	if token != "" {
		config.Authorization = "Bearer " + token
	}
	api, err := httpapi.New(config)
	if err != nil {
		return gjson.Result{}, err
	}
	reply, failure := ask(api)
	if reply != nil {
		if value := reply.Body.Get(field); reply.OK() && value.String() != "" && value.Type != gjson.False {
			return value, nil
		}
		failure = errorResult(reply)
	}
	return gjson.Result{}, errors.New(failure.Code)
}

// Handshake answers Meta's handshake for the app's one callback URL.
func (a App) Handshake(query url.Values) (string, bool) { return a.listener().Handshake(query) }

// Businesses returns the business accounts that a callback is about, if Meta signed it.
func (a App) Businesses(callback providers.Callback) (ids []string, signed bool) {
	if !a.listener().Verify(callback) {
		return nil, false
	}
	for _, id := range gjson.GetBytes(callback.Body, "entry.#.id").Array() {
		if idPattern.MatchString(id.String()) {
			ids = append(ids, id.String())
		}
	}
	return ids, true
}

func (a App) listener() *sender { return &sender{appSecret: a.Secret, verifyToken: a.VerifyToken} }
