package app

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/awda/awda/providers/whatsapp"
)

// MetaSettings are the host's Meta app, with which merchants sign up for WhatsApp.
type MetaSettings struct {
	MetaAppID       string `env:"AWDA_META_APP_ID" name:"meta-app-id" placeholder:"ID" help:"The Meta app's id. With the next four, it offers Embedded Signup."`
	MetaAppSecret   string `env:"AWDA_META_APP_SECRET" placeholder:"SECRET" help:"The Meta app's secret."`
	MetaConfigID    string `env:"AWDA_META_CONFIG_ID" name:"meta-config-id" placeholder:"ID" help:"The id of the app's Embedded Signup configuration."`
	MetaVerifyToken string `env:"AWDA_META_VERIFY_TOKEN" placeholder:"TOKEN" help:"What Meta shows when it tries the app's callback URL."`
	MetaPageURL     string `env:"AWDA_META_PAGE_URL" name:"meta-page-url" placeholder:"URL" help:"A second origin that leads to Awda, where Meta's script runs apart from the console."`
	MetaScriptURL   string `env:"AWDA_META_SCRIPT_URL" name:"meta-script-url" default:"https://connect.facebook.net" help:"The origin of Meta's script."`
	MetaDialogURL   string `env:"AWDA_META_DIALOG_URL" name:"meta-dialog-url" default:"https://www.facebook.com" help:"The origin of Meta's sign-up dialogue."`
}

func (s Settings) checkMeta(require func(ok bool, name, problem string)) {
	if s.MetaAppID+s.MetaAppSecret+s.MetaConfigID+s.MetaVerifyToken+s.MetaPageURL == "" {
		return
	}
	const missing, notURL = "missing; a Meta app needs all five of its settings", "must be an http or https origin"
	require(s.MetaAppID != "", "AWDA_META_APP_ID", missing)
	require(s.MetaAppSecret != "", "AWDA_META_APP_SECRET", missing)
	require(s.MetaConfigID != "", "AWDA_META_CONFIG_ID", missing)
	require(s.MetaVerifyToken != "", "AWDA_META_VERIFY_TOKEN", missing)
	secondOrigin := isBaseURL(s.MetaPageURL) && hostOf(s.MetaPageURL) != hostOf(s.PublicURL)
	require(secondOrigin, "AWDA_META_PAGE_URL", notURL+" other than AWDA_PUBLIC_URL")
	require(isBaseURL(s.MetaScriptURL), "AWDA_META_SCRIPT_URL", notURL)
	require(isBaseURL(s.MetaDialogURL), "AWDA_META_DIALOG_URL", notURL)
}

func hostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return strings.ToLower(u.Host)
}

func (s Settings) metaApp(client *http.Client) (app whatsapp.App, set bool) {
	app = whatsapp.App{ID: s.MetaAppID, Secret: s.MetaAppSecret, VerifyToken: s.MetaVerifyToken, Origin: s.WhatsAppAPIURL, Client: client}
	return app, s.MetaAppID != ""
}
