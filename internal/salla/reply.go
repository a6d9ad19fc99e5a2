package salla

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/shop"
)

const maxReplyBytes = 4 << 20

var (
	errReplyTooLong = badReply("the reply is too long")
	errNoSuccess    = badReply("the reply does not report success")
)

// statusError is a refusal. It leaves out Salla's message, which may repeat the query.
type statusError struct {
	status    int
	fromSalla bool // it came in Salla's error envelope, so not from a proxy on the way
}

func (e statusError) Error() string { return e.Explain().English }

func (e statusError) Explain() shop.Explanation { return sayStatus(e.status) }

// reply is an HTTP answer. The zero reply stands for none.
type reply struct {
	status  int
	header  http.Header
	body    gjson.Result // empty if there is a bodyErr
	bodyErr error
}

// exchange fails if no whole answer came, and then still returns the part that did.
func (c *Client) exchange(request *http.Request) (reply, error) {
	request.Header.Set("Accept", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return reply{}, shop.Explained(withoutURL(err), saySilent)
	}
	defer response.Body.Close()

	r := reply{status: response.StatusCode, header: response.Header}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	switch {
	case len(body) > maxReplyBytes:
		r.bodyErr = errReplyTooLong
	case !json.Valid(body):
		r.bodyErr = errNotJSON
	default:
		r.body = gjson.ParseBytes(body)
	}
	if err != nil {
		return r, shop.Explained(err, saySilent)
	}
	return r, nil
}

// withoutURL drops the request's URL, whose query may hold a phone or an email.
func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

// failure returns nil for a success of the merchant API.
func (r reply) failure() error {
	switch {
	case r.status != http.StatusOK:
		return statusError{status: r.status, fromSalla: r.isSallaError()}
	case r.bodyErr != nil:
		return r.bodyErr
	case !isTrue(r.body.Get("success")):
		return errNoSuccess
	default:
		return nil
	}
}

func (r reply) isSallaError() bool {
	return isFalse(r.body.Get("success")) && r.body.Get("error").IsObject()
}

// isOAuthError reports whether the reply is the given refusal of RFC 6749, section 5.2.
func (r reply) isOAuthError(code string) bool {
	return r.status/100 == 4 && r.body.Get("error").Str == code
}

// refusal tells Salla's 401s apart, which differ in their message alone. It
// returns "" for any other reply.
func (r reply) refusal() shop.Refusal {
	if r.status != http.StatusUnauthorized {
		return ""
	}
	switch message := strings.ToLower(r.body.Get("error.message").Str); {
	case r.isOAuthError("invalid_grant"):
		return shop.GrantRevoked
	case !r.isSallaError():
		return ""
	case strings.Contains(message, "one of those scopes"):
		return shop.ScopeMissing
	case strings.Contains(message, "user is not exist"):
		return shop.UserDeleted
	case strings.Contains(message, "حسابك غير مفعل"):
		return shop.UserInactive
	default:
		return shop.TokenInvalid
	}
}
