package console

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/awda/awda/internal/channel/wasignup"
	"github.com/awda/awda/internal/channel/watemplate"
	"github.com/awda/awda/shop"
)

const (
	whatsAppPath = "/channels/whatsapp"
	signupPath   = whatsAppPath + "/signup"
	// metaFrameRoute is the one page that loads Meta's script. It has an origin to
	// itself, so that the script can reach no session.
	metaFrameRoute = "/meta-signup"
	// onPhoneParameter chooses the sign-up for a number that stays on the WhatsApp Business app.
	onPhoneParameter = "on_phone"
)

func whatsAppRoutes() []Route {
	return []Route{
		page(whatsAppPath+"/templates", showTemplates, "list-templates"),
		form(whatsAppPath+"/templates", checkTemplates, showTemplates, "check-templates"),
		page(signupPath, showSignup, "get-signup"),
		form(signupPath, signUp, showSignup, "sign-up"),
		form(signupPath+"/retry", resumeSignup, showSignup, "resume-signup"),
	}
}

func showTemplates(v *visit) error {
	reviews, err := v.Channels.Templates.Reviews(v.ctx, v.store)
	if err != nil {
		return err
	}
	_, connected := v.store.Accounts[shop.WhatsApp]
	return v.show("templates", struct {
		watemplate.Reviews
		Connected bool
	}{reviews, connected})
}

func checkTemplates(v *visit) error {
	if err := v.Channels.Templates.Recheck(v.ctx, v.store.ID); err != nil {
		return err
	}
	return v.done(whatsAppPath+"/templates", "templates_asked")
}

func showSignup(v *visit) error {
	progress, err := v.Channels.Signups.Progress(v.ctx, v.store.ID)
	if err != nil {
		return err
	}
	return v.showSignup(progress)
}

func (v *visit) showSignup(progress wasignup.Progress) error {
	look := url.Values{"lang": {string(v.Language)}, "theme": {v.Theme}}
	onPhone := v.r.URL.Query().Has(onPhoneParameter)
	if onPhone {
		look.Set(onPhoneParameter, "")
	}
	return v.show("signup", struct {
		wasignup.Progress
		Offered, OnPhone bool
		Frame            string
	}{progress, v.Channels.Signups.Offered(), onPhone, v.Channels.Signups.Page.Origin + metaFrameRoute + "?" + look.Encode()})
}

func signUp(v *visit) error {
	result := wasignup.Dialogue{Code: v.text("code"), Business: v.text("business_account_id"), Number: v.text("phone_number_id")}
	return v.afterSignup(v.Channels.Signups.Begin(v.ctx, v.store.ID, result, v.Actor()))
}

func resumeSignup(v *visit) error {
	return v.afterSignup(v.Channels.Signups.Resume(v.ctx, v.store.ID, shop.LatinDigits(v.text("pin")), v.Actor()))
}

func (v *visit) afterSignup(progress wasignup.Progress, err error) error {
	switch {
	case err != nil:
		return err
	case progress.Step != wasignup.Done:
		return v.showSignup(progress)
	}
	return v.done(whatsAppPath+"/templates", "signed_up")
}

func (c Config) onMetaOrigin(r *http.Request) bool {
	_, host, set := strings.Cut(c.Channels.Signups.Page.Origin, "://")
	return set && strings.EqualFold(r.Host, host)
}

// showMetaFrame serves the frame that runs Meta's sign-up script. It needs no session: it passes Meta's answer to the
// page around it, which has one.
func showMetaFrame(v *visit) error {
	meta := v.Channels.Signups.Page
	origins := meta.ScriptOrigin + " " + meta.DialogOrigin + " https://*.facebook.com"
	v.w.Header().Set("Content-Security-Policy", strings.Join([]string{
		"default-src 'self'", "script-src 'self' " + meta.ScriptOrigin, "style-src 'self' 'unsafe-inline'",
		"connect-src " + origins, "frame-src " + origins, "img-src 'self' data: " + origins,
		"object-src 'none'", "base-uri 'none'", "form-action " + origins, "frame-ancestors " + v.PublicURL + " " + v.DashboardURL,
	}, "; "))
	v.w.Header().Set("Referrer-Policy", "strict-origin") // Meta checks the domain
	return v.showPart("meta_frame", struct {
		wasignup.Page
		Console, Theme string
	}{meta, v.PublicURL, v.Theme})
}
