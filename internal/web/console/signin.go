package console

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/awda/awda/internal/base/throttle"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/shop"
)

const (
	sessionCookie  = "awda_session"
	cookieLifetime = 30 * 24 * time.Hour
)

var signInLimit = throttle.Limit{What: "sign-ins", Max: 20, Per: 5 * time.Minute}

// publicRoutes are the routes that need no session.
func publicRoutes() []Route {
	return []Route{
		page("/", showRoot),
		page("/sign-in", showSignIn),
		form("/sign-in", signIn, showSignIn),
		page(access.InvitationRoute+"{token}", showInvitation), // mail scanners fetch links, so only a POST uses it up
		form(access.InvitationRoute+"{token}", join, showInvitation),
		form("/leave", leaveDashboard, nil),
		page(continueRoute+"{store}/{ticket}", withTicket(showContinue)),
		form(continueRoute+"{store}/{ticket}", withTicket(continueOutside), nil),
		page(metaFrameRoute, showMetaFrame),
		form("/look", changeLook, nil),
		form("/sign-out", signOut, nil),
	}
}

func showRoot(v *visit) error {
	if token := v.form.Get("token"); token != "" {
		return signInFromDashboard(v, token)
	}
	switch err := v.loadSession(); {
	case errors.Is(err, access.ErrUnknown):
		return showSignIn(v)
	case err != nil:
		return err
	}
	return v.redirect(homeOf(v.Caller))
}

func homeOf(caller access.Caller) string {
	if caller.Role == access.Host {
		return fleetRoute
	}
	return storeRoute + string(caller.Store)
}

func showSignIn(v *visit) error {
	v.Caller, v.store = access.Caller{}, shop.Store{}
	return v.show("sign_in", nil)
}

type invitationPage struct {
	access.Invitation
	Path, StoreName string
}

func showInvitation(v *visit) (err error) {
	p := invitationPage{Path: v.r.URL.Path}
	if p.Invitation, err = v.Access.Invitation(v.ctx, v.param("token")); err != nil {
		return err
	}
	if p.State != access.InvitationOpen {
		if v.status == http.StatusOK {
			v.status = http.StatusGone
		}
		v.notice, v.problems = notice{}, nil // the page itself says why
		return v.show("closed_invitation", p)
	}
	store, err := v.Stores.Get(v.ctx, p.Store)
	if err != nil {
		return err
	}
	p.StoreName = cmp.Or(store.Name, string(store.ID))
	return v.show("join", p)
}

func signIn(v *visit) error {
	return v.startSession("key", errWrongKey, func() (access.Caller, error) {
		return v.Access.ByKey(v.ctx, strings.TrimSpace(v.form.Get("key")))
	})
}

func join(v *visit) error {
	return v.startSession("invitation", errInvitationUsed, func() (access.Caller, error) {
		return v.Access.ByInvitation(v.ctx, v.param("token"))
	})
}

func (v *visit) startSession(field string, problem *shop.Problem, identify func() (access.Caller, error)) error {
	v.Preferences = lookFrom(v.form, v.Preferences)
	if err := signInLimit.Take(v.ctx, v.Pool, "", throttle.ClientNetwork(v.r), v.Now()); err != nil {
		return err
	}
	caller, err := identify()
	if errors.Is(err, access.ErrUnknown) {
		return shop.Refuse(field, problem)
	}
	if err != nil {
		return err
	}
	token, err := v.Access.OpenSession(v.ctx, access.Session{Caller: caller, Preferences: v.Preferences}, cookieLifetime)
	if err != nil {
		return err
	}
	v.setCookie(token, int(cookieLifetime.Seconds()))
	return v.redirect(homeOf(caller))
}

func signOut(v *visit) error {
	if err := v.Access.CloseSession(v.ctx, v.sessionToken()); err != nil {
		return err
	}
	v.setCookie("", -1)
	return v.redirect("/sign-in")
}

func changeLook(v *visit) error {
	if err := v.loadSession(); err != nil {
		return err
	}
	if err := v.Access.SetPreferences(v.ctx, v.sessionToken(), lookFrom(v.form, v.Preferences)); err != nil {
		return err
	}
	return v.redirect(v.backPath())
}

// lookFrom returns the look with any language and theme that the query or form asks for.
func lookFrom(values url.Values, look access.Preferences) access.Preferences {
	if language := shop.Language(values.Get("lang")); language == shop.Arabic || language == shop.English {
		look.Language = language
	}
	if theme := values.Get("theme"); theme == "light" || theme == "dark" {
		look.Theme = theme
	}
	return look
}

func (v *visit) sessionToken() string {
	if cookie, err := v.r.Cookie(v.cookieName()); err == nil && !v.framed() {
		return cookie.Value
	}
	return v.r.Header.Get(sessionHeader)
}

func (v *visit) setCookie(token string, seconds int) {
	http.SetCookie(v.w, &http.Cookie{
		Name: v.cookieName(), Value: token, Path: "/", MaxAge: seconds,
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: v.overTLS(),
	})
}

// cookieName uses the __Host- prefix over TLS. It keeps a sibling subdomain, such as the one that runs Meta's script,
// from setting the cookie.
func (c Config) cookieName() string {
	if c.overTLS() {
		return "__Host-" + sessionCookie
	}
	return sessionCookie
}

func (c Config) overTLS() bool { return strings.HasPrefix(c.PublicURL, "https:") }
