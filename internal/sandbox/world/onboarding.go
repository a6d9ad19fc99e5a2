package world

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
)

// HostEmail is where the host of a world with a mail server is told of alerts.
const HostEmail = "host@awda.example"

func (w *World) metaSettings() app.MetaSettings {
	meta := w.Providers.Meta
	// Meta's script must run on a second origin, which the host's proxy would serve.
	page := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host, _ = strings.Cut(w.URL(), "://")
	}})
	w.servers = append(w.servers, page)
	return app.MetaSettings{
		MetaAppID: meta.ID, MetaAppSecret: meta.Secret, MetaConfigID: meta.ConfigID, MetaVerifyToken: meta.VerifyToken,
		MetaPageURL: page.URL, MetaScriptURL: w.Providers.URL(), MetaDialogURL: w.Providers.URL(),
	}
}

// UseMailServer restarts Awda with a mail server of the host's own, and returns its account.
func (w *World) UseMailServer() *fakeproviders.Account {
	w.Host.Helper()
	account := w.Providers.OpenSMTP()
	w.Config.MailSettings = MailSettings(account)
	w.Restart()
	return account
}

// MailSettings returns the settings that make an SMTP account the host's own mail server.
func MailSettings(account *fakeproviders.Account) app.MailSettings {
	setting := func(name string) string { return gjson.GetBytes(account.Settings(), name).String() }
	server := url.URL{
		Scheme: "smtp", User: url.UserPassword(setting("username"), setting("password")), Host: setting("host") + ":" + setting("port"),
		RawQuery: url.Values{"tls": {"none"}, "from": {setting("from")}}.Encode(),
	}
	return app.MailSettings{SMTPURL: server.String(), HostEmails: []string{HostEmail}}
}

// Snippet returns the storefront script of this world's Awda.
func (w *World) Snippet() string {
	w.Host.Helper()
	script, err := app.Snippet(w.URL())
	w.must(err)
	return script
}

// Agree posts the storefront's consent for a cart and its shopper. That route is public, so anyone could.
func (s *Store) Agree(cart fakesalla.Cart) Reply {
	s.World.Host.Helper()
	cart = s.OnStorefront(cart)
	return s.World.Fetch(http.MethodPost, s.World.URL()+"/storefront/consents", "",
		fmt.Sprintf(`{"store": %q, "cart": %q, "customer": %q}`, s.Merchant(), cart.ID, cart.Shopper.ID))
}

// CallApp posts a callback, which has to be acknowledged, to the URL of the host's Meta app.
func (w *World) CallApp(callback fakeproviders.Callback) {
	w.Host.Helper()
	if status := w.PostCallback(w.URL()+"/callbacks/meta", callback); status != http.StatusOK {
		w.Host.Fatalf("a callback to the Meta app got %d", status)
	}
}

// ConnectWhatsApp connects the store's account, and has Meta approve the texts that Awda submits.
func (s *Store) ConnectWhatsApp() {
	s.World.Host.Helper()
	s.Connect(s.WhatsApp)
	s.World.Settle()
	s.CallBack(s.WhatsApp.Channel, s.WhatsApp.ApproveAll())
	s.World.Settle()
}
