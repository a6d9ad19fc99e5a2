package fakeproviders

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/tidwall/gjson"
)

const (
	metaWrongPIN   = 133005
	metaUnverified = 133006
	metaLocked     = 133016

	maxRegistrations = 10
	otherAppID       = "700000000000009" // of an app that every account is subscribed to
)

// MetaApp is a host's app, with which businesses sign up.
type MetaApp struct {
	ID, Secret, ConfigID, VerifyToken string

	standIns *Providers
	mu       sync.Mutex
	visitor  *Account            // whoever opens the dialogue next
	codes    map[string]*Account // the unused ones
	pins     map[*Account]string
	done     map[*Account][]string
	failing  map[string]bool

	registrations map[*Account]int // tried, whatever came of them
	unverified    map[*Account]bool
}

func newMetaApp(p *Providers) *MetaApp {
	return &MetaApp{
		ID: "700000000000001", Secret: rand.Text(), ConfigID: "700000000000002", VerifyToken: rand.Text(), standIns: p,
		codes: map[string]*Account{}, pins: map[*Account]string{}, done: map[*Account][]string{}, failing: map[string]bool{},
		registrations: map[*Account]int{}, unverified: map[*Account]bool{},
	}
}

// Signup is what the dialogue tells a browser.
type Signup struct {
	Code     string `json:"code"`
	Business string `json:"business_account_id"`
	Number   string `json:"phone_number_id"`
}

// OpenBusiness returns an account with no templates, whose owner is the next to open the dialogue.
func (m *MetaApp) OpenBusiness() *Account {
	account := m.standIns.openWhatsApp(m.Secret)
	account.templates = nil
	m.mu.Lock()
	defer m.mu.Unlock()
	m.visitor = account
	return account
}

// SignUp takes an account's owner through the dialogue.
func (m *MetaApp) SignUp(account *Account) Signup {
	m.mu.Lock()
	defer m.mu.Unlock()
	code := rand.Text()
	m.codes[code] = account
	account.disconnected.Store(false)
	if account.onPhone {
		return Signup{Code: code, Business: account.businessID}
	}
	return Signup{Code: code, Business: account.businessID, Number: account.id}
}

// FailOnce has the next call to an edge, "subscribed_apps" or "register", or the next sync of a type, fail.
func (m *MetaApp) FailOnce(edge string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.failing[edge] = true
}

// SetPIN gives a number two-step verification.
func (m *MetaApp) SetPIN(account *Account, pin string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pins[account] = pin
}

// LeaveUnverified has a number finish the dialogue without its code having been entered.
func (m *MetaApp) LeaveUnverified(account *Account) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.unverified[account] = true
}

// Registrations returns how often a number's registration was tried.
func (m *MetaApp) Registrations(account *Account) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.registrations[account]
}

// Done returns the edges that were called with success for an account, in order.
func (m *MetaApp) Done(account *Account) []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.done[account]
}

func (m *MetaApp) route(routes *http.ServeMux, withToken func(accountHandler) http.HandlerFunc) {
	routes.HandleFunc("GET /en_US/sdk.js", m.serveSDK)
	routes.HandleFunc("GET /dialog/oauth", m.serveDialogue)
	routes.HandleFunc("GET /v26.0/oauth/access_token", m.exchange)
	routes.Handle("GET /v26.0/{id}/phone_numbers", withToken(func(w http.ResponseWriter, r *http.Request, account *Account) {
		if code := checkAccess(r, account, account.businessID); code != 0 {
			refuseWhatsApp(w, code)
			return
		}
		numbers := []object{{"id": account.id, "display_phone_number": businessPhone}}
		if account.otherNumber != "" {
			numbers = slices.Insert(numbers, 0, object{"id": account.otherNumber})
		}
		object{"data": numbers}.write(w, http.StatusOK)
	}))
	routes.Handle("POST /v26.0/{id}/smb_app_data", withToken(m.sync))
	routes.Handle("GET /v26.0/app", withToken(func(w http.ResponseWriter, _ *http.Request, _ *Account) {
		object{"id": m.ID}.write(w, http.StatusOK)
	}))
	routes.Handle("GET /v26.0/{id}/subscribed_apps", withToken(m.listSubscribed))
	routes.Handle("POST /v26.0/{id}/subscribed_apps", withToken(func(w http.ResponseWriter, r *http.Request, account *Account) {
		m.respond(w, account, "subscribed_apps", checkAccess(r, account, account.businessID))
	}))
	routes.Handle("POST /v26.0/{id}/register", withToken(func(w http.ResponseWriter, r *http.Request, account *Account) {
		code := checkAccess(r, account, account.id)
		if code == 0 {
			code = m.checkRegistration(account, readJSON(r))
		}
		m.respond(w, account, "register", code)
	}))
}

func (m *MetaApp) listSubscribed(w http.ResponseWriter, r *http.Request, account *Account) {
	if code := checkAccess(r, account, account.businessID); code != 0 {
		refuseWhatsApp(w, code)
		return
	}
	apps := []object{{"whatsapp_business_api_data": object{"id": otherAppID}}}
	if slices.Contains(m.Done(account), "subscribed_apps") {
		apps = append(apps, object{"whatsapp_business_api_data": object{"id": m.ID}})
	}
	object{"data": apps}.write(w, http.StatusOK)
}

func (m *MetaApp) exchange(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	account := m.codes[r.FormValue("code")]
	delete(m.codes, r.FormValue("code"))
	if account == nil || r.FormValue("client_id") != m.ID || r.FormValue("client_secret") != m.Secret {
		refuseWhatsApp(w, metaBadParameter)
		return
	}
	object{"access_token": gjson.GetBytes(account.settings, "access_token").Str, "token_type": "bearer"}.write(w, http.StatusOK)
}

// checkRegistration lets the first registration set the PIN.
func (m *MetaApp) checkRegistration(account *Account, request gjson.Result) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.registrations[account]++
	switch pin := request.Get("pin").Str; {
	case m.registrations[account] > maxRegistrations:
		return metaLocked
	case m.unverified[account]:
		return metaUnverified
	case account.onPhone || len(pin) != 6 || request.Get("messaging_product").Str != whatsapp:
		return metaBadParameter
	case m.pins[account] == "":
		m.pins[account] = pin
	case m.pins[account] != pin:
		return metaWrongPIN
	}
	return 0
}

// respond answers a call to an edge with an error code, or records its success if the code is 0.
func (m *MetaApp) respond(w http.ResponseWriter, account *Account, edge string, code int) {
	m.respondWith(w, account, edge, code, object{"success": true})
}

func (m *MetaApp) respondWith(w http.ResponseWriter, account *Account, edge string, code int, success object) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.failing[edge] {
		m.failing[edge], code = false, metaServerError
	}
	if code != 0 {
		refuseWhatsApp(w, code)
		return
	}
	m.done[account] = append(m.done[account], edge)
	success.write(w, http.StatusOK)
}

// serveSDK serves a stand-in for Meta's script. Its dialogue is a hidden frame that finishes
// by itself, whereas Meta's is a window with forms.
func (m *MetaApp) serveSDK(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/javascript")
	fmt.Fprintf(w, `window.FB = {
		init({appId}) { this.app = appId },
		login(done, {config_id, response_type, extras}) {
			if (this.app !== %q || config_id !== %q || response_type !== "code") throw new Error("not the app's configuration");
			addEventListener("message", ({data}) => data.login && done(data.login));
			const src = %q + (extras.featureType ?? "");
			document.body.append(Object.assign(document.createElement("iframe"), {src, hidden: true}));
		},
	};
	fbAsyncInit();`, m.ID, m.ConfigID, m.standIns.URL()+"/dialog/oauth?feature=")
}

func (m *MetaApp) serveDialogue(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	visitor := m.visitor
	m.mu.Unlock()
	w.Header().Set("Content-Type", "text/html")
	if visitor == nil || visitor.onPhone && r.FormValue("feature") != coexistenceFeature {
		_, _ = io.WriteString(w, `<script>parent.postMessage({login: {}}, "*")</script>`) // a failure means that the browser has gone
		return
	}
	s := m.SignUp(visitor)
	result := object{"type": "WA_EMBEDDED_SIGNUP", "event": "FINISH", "data": object{"waba_id": s.Business, "phone_number_id": s.Number}}
	if visitor.onPhone {
		result["event"], result["data"] = "FINISH_WHATSAPP_BUSINESS_APP_ONBOARDING", object{"waba_id": s.Business}
	}
	fmt.Fprintf(w, `<script>parent.postMessage(%q, "*"); parent.postMessage({login: {authResponse: {code: %q}}}, "*")</script>`,
		result.encode(), s.Code)
}
