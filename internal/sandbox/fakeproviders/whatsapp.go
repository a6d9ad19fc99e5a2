package fakeproviders

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/shop"
)

const (
	whatsapp   = "whatsapp"
	limitField = "whatsapp_business_manager_messaging_limit"
)

// Meta's codes.
const (
	metaBadParameter     = 100
	metaBadToken         = 190
	metaTooMany          = 130429
	metaServerError      = 131000
	metaMissingParameter = 131008
	metaBadValue         = 131009
	metaUndeliverable    = 131026
	metaUnpaid           = 131042
	metaWindowClosed     = 131047
	metaRestricted       = 131048
	metaOptedOut         = 131050
	metaBadMedia         = 131053
	metaUnlisted         = 131999
	metaParameterCount   = 132000
	metaNoTemplate       = 132001
	metaTextTooLong      = 132005
	metaParameterFormat  = 132012
	metaTemplatePaused   = 132015
	metaTemplateDisabled = 132016
	metaBadWhitespace    = 132018
)

var (
	// Every other code comes as 400, rate limits included.
	metaHTTPStatuses = map[int]int{
		metaBadToken: http.StatusUnauthorized, metaNoTemplate: http.StatusNotFound, metaServerError: http.StatusInternalServerError,
	}
	copyableCode  = regexp.MustCompile(`^[0-9A-Za-z]{1,15}$`)
	badWhitespace = regexp.MustCompile(`[\n\t]| {5}`)
)

// OpenWhatsApp opens an account with one approved template, "cart_reminder", in
// "ar" and "en". It takes one parameter and a token for its button.
func (p *Providers) OpenWhatsApp() *Account { return p.openWhatsApp(rand.Text()) }

// OpenWhatsAppBeside opens another number in an account's Meta app, whose secret
// signs the callbacks of both.
func (p *Providers) OpenWhatsAppBeside(other *Account) *Account {
	return p.openWhatsApp(other.signingKey)
}

func (p *Providers) openWhatsApp(appSecret string) *Account {
	account := newAccount(whatsapp, shop.WhatsApp)
	token := p.register(account)
	account.id, account.businessID, account.signingKey = account.newID(), account.newID(), appSecret
	account.settings = object{
		"phone_number_id": account.id, "business_account_id": account.businessID,
		"access_token": token, "app_secret": account.signingKey, "verify_token": rand.Text(),
	}.encode()
	for _, template := range cartReminders("https://awda.example/c/") {
		account.PutTemplate(template)
	}
	return account
}

func (p *Providers) routeWhatsApp(routes *http.ServeMux) {
	badToken := func(w http.ResponseWriter) { refuseWhatsApp(w, metaBadToken) }
	routes.Handle("POST /v26.0/{id}/messages", p.withBearer(whatsapp, badToken, sendWhatsApp))
	routes.Handle("GET /v26.0/{id}", p.withBearer(whatsapp, badToken, showWhatsAppObject))
	routes.Handle("GET "+filesPath+"{address}", p.withBearer(whatsapp, badToken, serveSentFile))
	routes.Handle("GET /v26.0/{id}/message_templates", p.withBearer(whatsapp, badToken, listTemplates))
	routes.Handle("POST /v26.0/{id}/message_templates", p.withBearer(whatsapp, badToken, makeTemplate))
	routes.Handle("POST /v26.0/{id}/media", p.withBearer(whatsapp, badToken, uploadMedia))
	routes.Handle("POST /v26.0/{id}/uploads", p.withBearer(whatsapp, badToken, p.openUpload))
	routes.Handle("POST /v26.0/{id}", p.withBearer(whatsapp, badToken, finishUpload))
	p.Meta.route(routes, func(handle accountHandler) http.HandlerFunc { return p.withBearer(whatsapp, badToken, handle) })
}

// checkAccess returns Meta's error code if the account is revoked or the request's path
// names another object than id. Otherwise it returns 0.
func checkAccess(r *http.Request, account *Account, id string) int {
	switch {
	case account.revoked.Load():
		return metaBadToken
	case r.PathValue("id") != id:
		return metaBadParameter
	}
	return 0
}

func sendWhatsApp(w http.ResponseWriter, r *http.Request, account *Account) {
	request := readJSON(r)
	attempt := Attempt{
		ID:        "wamid." + account.newID(),
		Reference: request.Get("biz_opaque_callback_data").Str,
		To:        shop.Address(request.Get("to").Str),
		Template:  readTemplateUse(request.Get("template")),
	}
	var contentCode int
	if attempt.FreeText = request.Get("type").Str == "text"; attempt.FreeText {
		attempt.Text, contentCode = readFreeText(request)
		attempt.OutsideWindow = !account.windowIsOpen(attempt.To)
	} else {
		attempt.Text, contentCode = account.template(attempt.Template).fill(attempt.Template)
		attempt.Picture = account.mediaByID(attempt.Template.MediaID)
	}
	if code := cmp.Or(checkAccess(r, account, account.id), account.checkLink(), checkWhatsApp(request, attempt), contentCode); code != 0 {
		account.refuse(attempt)
		refuseWhatsApp(w, code)
		return
	}
	switch hangOrDrop(r, account.receive(attempt)) {
	case Accept:
		number := cmp.Or(account.identityOf(attempt.To).Number, digits(attempt.To))
		object{
			"messaging_product": whatsapp,
			"contacts":          []object{{"input": attempt.To, "wa_id": number}},
			"messages":          []object{{"id": attempt.ID, "message_status": "accepted"}},
		}.write(w, http.StatusOK)
	case Busy:
		refuseWhatsApp(w, metaTooMany)
	case Restricted:
		refuseWhatsApp(w, metaRestricted)
	case Unlisted:
		refuseWhatsApp(w, metaUnlisted)
	case NoBalance:
		refuseWhatsApp(w, metaUnpaid)
	case BadRecipient:
		refuseWhatsApp(w, metaUndeliverable)
	case BadPicture:
		refuseWhatsApp(w, metaBadMedia)
	case OptedOut:
		refuseWhatsApp(w, metaOptedOut)
	default:
		refuseWhatsApp(w, metaServerError)
	}
}

func readTemplateUse(template gjson.Result) TemplateUse {
	use := TemplateUse{Name: template.Get("name").Str, Language: template.Get("language.code").Str}
	for _, part := range template.Get("components").Array() {
		switch kind := part.Get("type").Str; {
		case kind == "body":
			for _, parameter := range part.Get("parameters").Array() {
				use.Parameters = append(use.Parameters, parameter.Get("text").Str)
			}
		case kind == "button" && part.Get("sub_type").Str == "url" && part.Get("index").String() == "0":
			use.ButtonToken = part.Get("parameters.0.text").Str
		case kind == "button" && part.Get("sub_type").Str == "copy_code" && part.Get("index").String() == "1":
			use.CopyCode = part.Get(`parameters.#(type=="coupon_code").coupon_code`).Str
		case kind == "header":
			use.MediaID = part.Get(`parameters.#(type=="image").image.id`).Str
		}
	}
	return use
}

func checkWhatsApp(request gjson.Result, attempt Attempt) int {
	switch {
	case request.Get("messaging_product").Str != whatsapp, len(attempt.Reference) > 512:
		return metaBadParameter
	case !attempt.FreeText && request.Get("type").Str != "template":
		return metaBadParameter
	case !phonePattern.MatchString(string(attempt.To)): // without its +, Meta might write to someone else
		return metaBadParameter
	case attempt.Template.MediaID != "" && attempt.Picture == nil: // it has expired, or is another number's
		return metaBadParameter
	case attempt.Template.CopyCode != "" && !copyableCode.MatchString(attempt.Template.CopyCode):
		return metaBadValue
	case slices.Contains(attempt.Template.Parameters, ""):
		return metaMissingParameter
	case slices.ContainsFunc(attempt.Template.Parameters, badWhitespace.MatchString):
		return metaBadWhitespace
	}
	return 0
}

func showWhatsAppObject(w http.ResponseWriter, r *http.Request, account *Account) {
	switch id := r.PathValue("id"); {
	case id == account.id || account.revoked.Load():
		showWhatsAppNumber(w, r, account)
	case id == account.otherNumber:
		object{"id": id, "is_on_biz_app": false, "platform_type": "CLOUD_API"}.write(w, http.StatusOK)
	default:
		showSentFile(w, r, account)
	}
}

func showWhatsAppNumber(w http.ResponseWriter, r *http.Request, account *Account) {
	if code := checkAccess(r, account, account.id); code != 0 {
		refuseWhatsApp(w, code)
		return
	}
	number := object{"id": account.id, "display_phone_number": businessPhone}
	if strings.Contains(r.FormValue("fields"), limitField) {
		account.mu.Lock()
		number[limitField] = cmp.Or(account.tier, "TIER_UNLIMITED")
		delay := account.tierDelay
		account.mu.Unlock()
		time.Sleep(delay)
	}
	if strings.Contains(r.FormValue("fields"), "is_on_biz_app") {
		number["is_on_biz_app"], number["platform_type"] = account.onPhone, "NOT_APPLICABLE"
		if account.onPhone && !account.disconnected.Load() {
			number["platform_type"] = "CLOUD_API"
		}
	}
	number.write(w, http.StatusOK)
}

// SetMessagingLimit gives a WhatsApp account a limit in Meta's words, such as "TIER_250".
func (a *Account) SetMessagingLimit(tier string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.tier = tier
}

// DelayMessagingLimit makes each answer that gives the limit come late.
func (a *Account) DelayMessagingLimit(delay time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.tierDelay = delay
}

func refuseWhatsApp(w http.ResponseWriter, code int) {
	refusal := object{"message": "(#" + strconv.Itoa(code) + ") Refused", "type": "OAuthException", "code": code}
	object{"error": refusal}.write(w, cmp.Or(metaHTTPStatuses[code], http.StatusBadRequest))
}
