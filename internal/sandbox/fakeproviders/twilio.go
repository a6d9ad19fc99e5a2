package fakeproviders

import (
	"cmp"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/awda/awda/shop"
)

const (
	twilio         = "twilio"
	twilioPageSize = 50
)

// Twilio's codes.
const (
	twilioBadToken    = 20003
	twilioTooMany     = 20429
	twilioServerError = 20500
	twilioBadTo       = 21211
	twilioNoBody      = 21602
	twilioBadCallback = 21609
	twilioOptedOut    = 21610
	twilioBadSender   = 21606
	twilioLongBody    = 21617
	twilioBadValidity = 21626
	twilioUnlisted    = 21999
	twilioSuspended   = 30002
	twilioNoSuchPhone = 30005
)

var (
	twilioWireStatuses = map[Status]wireStatus{
		Sent: {"sent", 0}, Delivered: {"delivered", 0}, Read: {"read", 0},
		Failed: {"undelivered", twilioNoSuchPhone}, Refused: {"failed", twilioOptedOut},
	}
	twilioHTTPStatuses = map[int]int{
		twilioBadToken: http.StatusUnauthorized, twilioTooMany: http.StatusTooManyRequests, twilioServerError: http.StatusInternalServerError,
	}
	twilioCallbackPattern = regexp.MustCompile(`^(https?://[A-Za-z0-9.:-]+(/\S*)?)?$`) // no underscore in the host
)

// OpenTwilio opens an SMS account.
func (p *Providers) OpenTwilio() *Account {
	account := newAccount(twilio, shop.SMS)
	account.signingKey = p.register(account)
	account.id = account.newSID("AC")
	account.settings = object{"account_sid": account.id, "auth_token": account.signingKey, "from": senderID}.encode()
	return account
}

func (a *Account) newSID(prefix string) string {
	return fmt.Sprintf("%s%032x", prefix, a.lastID.Add(1))
}

func (p *Providers) routeTwilio(routes *http.ServeMux) {
	routes.Handle("POST /2010-04-01/Accounts/{sid}/Messages.json", p.withAuthToken("", sendTwilio))
	routes.Handle("GET /2010-04-01/Accounts/{sid}/Messages.json", p.withAuthToken("", listTwilio))
	routes.Handle("GET /2010-04-01/Accounts/{sid}", p.withAuthToken(".json", showTwilioAccount))
}

func (p *Providers) withAuthToken(suffix string, handle accountHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		sid, token, _ := r.BasicAuth()
		if account := p.account(twilio, token); account != nil && sid == account.id && r.PathValue("sid") == sid+suffix {
			handle(w, r, account)
			return
		}
		refuseTwilio(w, twilioBadToken)
	}
}

func sendTwilio(w http.ResponseWriter, r *http.Request, account *Account) {
	attempt := Attempt{
		ID:          account.newSID("SM"),
		To:          shop.Address(r.PostFormValue("To")),
		Text:        r.PostFormValue("Body"),
		CallbackURL: r.PostFormValue("StatusCallback"),
	}
	attempt.Reference = attempt.callbackQuery().Get("ref")
	if code := checkTwilio(r.PostForm, account, attempt); code != 0 {
		account.refuse(attempt)
		refuseTwilio(w, code)
		return
	}
	switch hangOrDrop(r, account.receive(attempt)) {
	case Accept:
		twilioRecord(attempt, wireStatus{"queued", 0}).write(w, http.StatusCreated)
	case Busy:
		refuseTwilio(w, twilioTooMany)
	case BadRecipient:
		refuseTwilio(w, twilioBadTo)
	case OptedOut:
		refuseTwilio(w, twilioOptedOut)
	case Unlisted:
		refuseTwilio(w, twilioUnlisted)
	case NoBalance:
		refuseTwilio(w, twilioSuspended)
	default:
		refuseTwilio(w, twilioServerError)
	}
}

func checkTwilio(form url.Values, account *Account, attempt Attempt) int {
	switch validity, _ := strconv.Atoi(form.Get("ValidityPeriod")); {
	case account.revoked.Load():
		return twilioBadToken
	case !phonePattern.MatchString(string(attempt.To)):
		return twilioBadTo
	case form.Get("From") != senderID && !form.Has("MessagingServiceSid"):
		return twilioBadSender
	case attempt.Text == "":
		return twilioNoBody
	case utf8.RuneCountInString(attempt.Text) > 1600:
		return twilioLongBody
	case form.Has("ValidityPeriod") && (validity < 1 || validity > 36000):
		return twilioBadValidity
	case !twilioCallbackPattern.MatchString(attempt.CallbackURL):
		return twilioBadCallback
	}
	return 0
}

func listTwilio(w http.ResponseWriter, r *http.Request, account *Account) {
	account.lookups.Add(1)
	if account.revoked.Load() {
		refuseTwilio(w, twilioBadToken)
		return
	}
	query := r.URL.Query()
	records := []object{}
	for _, found := range slices.Backward(account.findByAddress(shop.Address(query.Get("To")))) {
		records = append(records, twilioRecord(found.Attempt, twilioWireStatuses[found.status]))
	}
	records, next := pageOf(records, query.Get("PageToken"), twilioPageSize)
	page := object{"messages": records, "page_size": twilioPageSize, "next_page_uri": nil}
	if next != "" {
		query.Set("PageToken", next)
		page["next_page_uri"] = r.URL.Path + "?" + query.Encode()
	}
	page.write(w, http.StatusOK)
}

func showTwilioAccount(w http.ResponseWriter, _ *http.Request, account *Account) {
	if account.revoked.Load() {
		refuseTwilio(w, twilioBadToken)
		return
	}
	object{"sid": account.id, "status": "active"}.write(w, http.StatusOK)
}

func twilioRecord(attempt Attempt, f wireStatus) object {
	record := object{"sid": attempt.ID, "to": attempt.To, "from": senderID, "body": attempt.Text, "status": f.status, "error_code": nil}
	if f.code != 0 {
		record["error_code"] = f.code
	}
	return record
}

func refuseTwilio(w http.ResponseWriter, code int) {
	status := cmp.Or(twilioHTTPStatuses[code], http.StatusBadRequest)
	object{"code": code, "message": "Refused", "status": status}.write(w, status)
}

func (a *Account) twilioReceipt(attempt Attempt, f wireStatus) Callback {
	if f.status == "" {
		return Callback{}
	}
	form := url.Values{"MessageSid": {attempt.ID}, "MessageStatus": {f.status}, "From": {senderID}, "To": {string(attempt.To)}}
	if f.code != 0 {
		form.Set("ErrorCode", strconv.Itoa(f.code))
	}
	return a.twilioCallback(attempt.callbackQuery(), form)
}

func (a *Account) twilioReply(from shop.Address, text string) Callback {
	return a.twilioCallback(nil, url.Values{
		"MessageSid": {a.newSID("SM")}, "SmsStatus": {"received"}, "From": {string(from)}, "To": {senderID}, "Body": {text},
	})
}

func (a *Account) twilioCallback(query, form url.Values) Callback {
	form.Set("AccountSid", a.id)
	sign := func(request *http.Request, key string, _ []byte) {
		signed := request.URL.String()
		for _, name := range slices.Sorted(maps.Keys(form)) {
			signed += name + form.Get(name)
		}
		request.Header.Set("X-Twilio-Signature", base64.StdEncoding.EncodeToString(mac(sha1.New, key, signed)))
	}
	return Callback{contentType: formType, body: []byte(form.Encode()), query: query.Encode(), key: a.signingKey, sign: sign}
}
