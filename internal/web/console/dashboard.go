package console

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/awda/awda/internal/base/throttle"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/shop"
)

// Inside Salla's dashboard the console is in a frame, where browsers block its cookies as third-party ones. So there the
// page's script sends the session in a header.
const (
	sessionHeader  = "Awda-Session"
	framedLifetime = 12 * time.Hour
)

const (
	continueRoute = "/continue/"
	ticketLasts   = 5 * time.Minute
)

var frameLimit = throttle.Limit{What: "dashboard sign-ins", Max: 60, Per: time.Minute}

// framed reports whether the page is shown inside the dashboard, which is the only site that may frame it.
func (v *visit) framed() bool {
	return v.fromDashboard || v.r.Header.Get(sessionHeader) != "" || v.r.Header.Get("Sec-Fetch-Dest") == "iframe"
}

func signInFromDashboard(v *visit, token string) (err error) {
	v.fromDashboard = true
	if err := frameLimit.Take(v.ctx, v.Pool, "", throttle.ClientNetwork(v.r), v.Now()); err != nil {
		return err
	}
	caller, err := v.Access.ByPlatform(v.ctx, token)
	if lost, ok := errors.AsType[*access.NotInstalledError](err); ok {
		return v.askToReinstall(lost.Store)
	}
	if err != nil {
		return err
	}
	if v.store, err = v.Stores.Get(v.ctx, caller.Store); err != nil {
		return err
	}
	v.Caller = caller
	if v.framedSession, err = v.Access.OpenSession(v.ctx, v.Session, framedLifetime); err != nil {
		return err
	}
	v.r.URL = &url.URL{Path: v.link("")} // so that the page does not repeat the token
	return showHome(v)
}

// askToReinstall answers a merchant whom Salla has confirmed, but whose store's install event never reached Awda.
func (v *visit) askToReinstall(store shop.StoreID) error {
	if err := v.Stores.ReportLostInstall(v.ctx, store); err != nil {
		return err
	}
	v.status = http.StatusNotFound
	return v.show("reinstall", store)
}

// A ticket carries a session out of the dashboard, whose frame may be denied downloads and new windows. It travels sealed
// in an address.
type ticket struct {
	Session, Page string
	Until         time.Time
}

// leaveDashboard answers with the address at which the visitor goes on with the same page, outside the frame.
func leaveDashboard(v *visit) error {
	if err := v.loadSession(); err != nil {
		return err
	}
	if !v.framed() || v.Store == "" {
		return shop.ErrNotFound
	}
	sealed, err := seal(v.Sealer, v.Store, ticket{Session: v.sessionToken(), Page: v.backPath(), Until: v.Now().Add(ticketLasts)})
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	link := v.PublicURL + continueRoute + url.PathEscape(string(v.Store)) + "/" + sealed + "?lang=" + string(v.Language)
	_, _ = io.WriteString(v.w, link) // a failure means that the browser has gone
	return nil
}

// withTicket gives a handler the ticket in the page's address, and explains one that is forged, too old or used.
func withTicket(handle func(*visit, ticket) error) handler {
	return func(v *visit) error {
		err := access.ErrUnknown
		if t, ok := unseal[ticket](v.Sealer, shop.StoreID(v.param("store")), v.param("ticket")); ok && v.Now().Before(t.Until) {
			err = handle(v, t)
		}
		if !errors.Is(err, access.ErrUnknown) {
			return err
		}
		v.status = http.StatusGone
		return v.show("spent_ticket", nil)
	}
}

// showContinue names the store and waits for a click, so that a link alone cannot sign someone in to a stranger's store.
func showContinue(v *visit, t ticket) error {
	session, err := v.Access.Session(v.ctx, t.Session)
	if err != nil {
		return err
	}
	store, err := v.Stores.Get(v.ctx, session.Store)
	if err != nil {
		return err
	}
	v.Preferences = session.Preferences
	return v.show("continue", struct{ Path, StoreName string }{v.r.URL.RequestURI(), cmp.Or(store.Name, string(store.ID))})
}

// continueOutside moves the frame's session into a cookie. So a ticket works once, and the session lasts no longer for it.
func continueOutside(v *visit, t ticket) error {
	token, err := v.Access.MoveSession(v.ctx, t.Session)
	if err != nil {
		return err
	}
	v.setCookie(token, int(framedLifetime.Seconds()))
	return v.redirect(t.Page)
}
