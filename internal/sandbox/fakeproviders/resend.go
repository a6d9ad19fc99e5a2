package fakeproviders

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/mail"
	"net/textproto"
	"regexp"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/shop"
)

const resend = "resend"

var tagPattern = regexp.MustCompile(`^[\w-]{1,256}$`)

// resendError is one of Resend's refusals.
type resendError struct {
	status        int
	name, message string
}

var (
	resendBadKey      = resendError{http.StatusForbidden, "invalid_api_key", "API key is invalid."}
	resendSendOnlyKey = resendError{http.StatusUnauthorized, "restricted_api_key", "This key may only send."}
	resendNoUserAgent = resendError{http.StatusForbidden, "validation_error", "A User-Agent is required."}
	resendBadDomain   = resendError{http.StatusForbidden, "validation_error", "The domain is not verified."}
	resendLongKey     = resendError{http.StatusBadRequest, "invalid_idempotency_key", "The key is too long."}
	resendIncomplete  = resendError{http.StatusUnprocessableEntity, "missing_required_field", "A field is missing."}
	resendBadFrom     = resendError{http.StatusUnprocessableEntity, "invalid_from_address", "Invalid `from` field."}
	resendBadTo       = resendError{http.StatusUnprocessableEntity, "validation_error", "Invalid `to` field."}
	resendBadReplyTo  = resendError{http.StatusUnprocessableEntity, "validation_error", "Invalid `reply_to` field."}
	resendBadTag      = resendError{http.StatusUnprocessableEntity, "validation_error", "A tag is not valid."}
	resendKeyInUse    = resendError{http.StatusConflict, "concurrent_idempotent_requests", "The first request is running."}
	resendKeyMisused  = resendError{http.StatusConflict, "invalid_idempotent_request", "The key had another body."}
	resendTooMany     = resendError{http.StatusTooManyRequests, "rate_limit_exceeded", "Too many requests."}
	resendNoQuota     = resendError{http.StatusTooManyRequests, "monthly_quota_exceeded", "The monthly quota is used up."}
	resendUnlisted    = resendError{http.StatusUnavailableForLegalReasons, "security_error", "Refused."}
	resendServerError = resendError{http.StatusInternalServerError, "internal_server_error", "Server error."}
)

func (e resendError) write(w http.ResponseWriter) {
	object{"statusCode": e.status, "name": e.name, "message": e.message}.write(w, e.status)
}

// keyUse is the first request under an idempotency key.
type keyUse struct {
	body string
	id   string // empty while it runs
}

// OpenResend opens an email account whose key may only send. It remembers the
// idempotency keys of accepted mail for good.
func (p *Providers) OpenResend() *Account {
	account := newAccount(resend, shop.Email)
	account.signingKey = rand.Text()
	account.settings = object{
		"api_key":        p.register(account),
		"from":           "carts@" + mailDomain,
		"webhook_secret": "whsec_" + base64.StdEncoding.EncodeToString([]byte(account.signingKey)),
	}.encode()
	return account
}

func (p *Providers) routeResend(routes *http.ServeMux) {
	routes.Handle("POST /emails", p.withBearer(resend, resendBadKey.write, sendResend))
	routes.Handle("GET /domains", p.withBearer(resend, resendBadKey.write, func(w http.ResponseWriter, _ *http.Request, account *Account) {
		if account.revoked.Load() {
			resendBadKey.write(w)
			return
		}
		resendSendOnlyKey.write(w)
	}))
}

func sendResend(w http.ResponseWriter, r *http.Request, account *Account) {
	request := readJSON(r)
	attempt := readResend(request)
	attempt.ID = fmt.Sprintf("00000000-0000-4000-8000-%012x", account.lastID.Add(1)%(1<<48))
	attempt.Reference = r.Header.Get("Idempotency-Key")
	if refusal := checkResend(r, account, attempt); refusal != (resendError{}) {
		account.refuse(attempt)
		refusal.write(w)
		return
	}
	if attempt.Reference != "" {
		if first, known := account.keys.LoadOrStore(attempt.Reference, keyUse{body: request.Raw}); known {
			attempt.Replay = true
			account.refuse(attempt)
			first.(keyUse).repeat(w, request.Raw)
			return
		}
	}
	reply := account.receive(attempt)
	if reply.accepts() {
		account.keys.Store(attempt.Reference, keyUse{request.Raw, attempt.ID})
	} else {
		account.keys.Delete(attempt.Reference)
	}
	switch hangOrDrop(r, reply) {
	case Accept:
		object{"id": attempt.ID}.write(w, http.StatusOK)
	case Busy:
		resendTooMany.write(w)
	case BadRecipient, OptedOut:
		resendBadTo.write(w)
	case Unlisted:
		resendUnlisted.write(w)
	case NoBalance:
		resendNoQuota.write(w)
	default:
		resendServerError.write(w)
	}
}

func (first keyUse) repeat(w http.ResponseWriter, body string) {
	switch {
	case first.id == "":
		resendKeyInUse.write(w)
	case first.body != body:
		resendKeyMisused.write(w)
	default:
		object{"id": first.id}.write(w, http.StatusOK)
	}
}

func readResend(request gjson.Result) Attempt {
	attempt := Attempt{
		To:      shop.Address(request.Get("to.0").Str),
		Subject: request.Get("subject").Str,
		Text:    request.Get("text").Str,
		HTML:    request.Get("html").Str,
		Headers: mail.Header{"From": {request.Get("from").Str}},
		Tags:    map[string]string{},
	}
	for _, address := range request.Get("reply_to").Array() { // one address, or a list
		textproto.MIMEHeader(attempt.Headers).Add("Reply-To", address.Str)
	}
	for name, value := range request.Get("headers").Map() {
		textproto.MIMEHeader(attempt.Headers).Set(name, value.Str)
	}
	for _, tag := range request.Get("tags").Array() {
		attempt.Tags[tag.Get("name").Str] = tag.Get("value").Str
	}
	return attempt
}

func checkResend(r *http.Request, account *Account, attempt Attempt) resendError {
	from, fromErr := mail.ParseAddress(attempt.Headers.Get("From"))
	_, toErr := mail.ParseAddress(string(attempt.To))
	switch {
	case r.UserAgent() == "":
		return resendNoUserAgent
	case account.revoked.Load():
		return resendBadKey
	case len(attempt.Reference) > 256:
		return resendLongKey
	case attempt.Subject == "" || attempt.Text+attempt.HTML == "":
		return resendIncomplete
	case fromErr != nil:
		return resendBadFrom
	case shop.Address(from.Address).Domain() != mailDomain:
		return resendBadDomain
	case toErr != nil:
		return resendBadTo
	case checkReplyTo(attempt.Headers) != nil:
		return resendBadReplyTo
	}
	for name, value := range attempt.Tags {
		if !tagPattern.MatchString(name) || !tagPattern.MatchString(value) {
			return resendBadTag
		}
	}
	return resendError{}
}

func (a *Account) resendReceipt(attempt Attempt, status Status) Callback {
	event, known := map[Status]string{
		Sent: "sent", Delivered: "delivered", Failed: "bounced", Refused: "suppressed", Complained: "complained",
	}[status]
	if !known {
		return Callback{}
	}
	data := object{"email_id": attempt.ID, "to": []shop.Address{attempt.To}, "subject": attempt.Subject, "tags": attempt.Tags}
	switch status {
	case Failed:
		data["bounce"] = object{"type": "Permanent", "subType": "General"}
	case Refused:
		data["suppressed"] = object{"reason": "previous_complaint"}
	}
	delivery := "msg_" + a.newID()
	sign := func(request *http.Request, key string, body []byte) {
		now := strconv.FormatInt(time.Now().Unix(), 10)
		request.Header.Set("Svix-Id", delivery)
		request.Header.Set("Svix-Timestamp", now)
		request.Header.Set("Svix-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac(sha256.New, key, delivery+"."+now+"."+string(body))))
	}
	body := object{"type": "email." + event, "created_at": time.Now().UTC(), "data": data}.encode()
	return Callback{contentType: jsonType, body: body, key: a.signingKey, sign: sign}
}
