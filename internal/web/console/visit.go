package console

import (
	"cmp"
	"context"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-chi/chi/v5"

	"github.com/awda/awda/internal/base/bodylimit"
	"github.com/awda/awda/internal/base/longwork"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/web/view"
	"github.com/awda/awda/shop"
)

const (
	maxFormBytes  = 2 << 20
	maxFileMemory = 64 << 10 // a larger file is kept on disk
	uploadTimeout = 10 * time.Minute
)

// visit is one request to the console, with its session, its store and its form.
type visit struct {
	Config
	access.Session

	w     http.ResponseWriter
	r     *http.Request
	ctx   context.Context
	store shop.Store // zero on a page about no store

	about shop.Kind // what the text that is being written speaks of; see unpaid.go

	upload *longwork.Job // this request's place in the queue for long work, if it may upload a file

	form     url.Values // the query and the body, and then the page's defaults
	problems shop.FieldErrors
	notice   notice
	status   int

	fromDashboard bool   // the request brought the dashboard's token
	framedSession string // the session token, for a page that has just signed in inside the dashboard
	skipAudit     bool
}

func (c Config) serve(route Route, enter func(*visit, Route)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v := &visit{Config: c, w: w, r: r, ctx: r.Context(), form: r.URL.Query(), status: http.StatusOK}
		v.Preferences = lookFrom(v.form, access.Preferences{Language: shop.Arabic})
		if !isText(r.URL.Path) {
			v.fail(shop.ErrNotFound, nil)
			return
		}
		enter(v, route)
	}
}

// authorizeAndRun runs a route for those whose session, store and role allow it.
func (v *visit) authorizeAndRun(route Route) {
	err := v.loadSession()
	if id := shop.StoreID(v.param("store")); err == nil && id != "" {
		if err = shop.ErrNotFound; v.CanSee(id) {
			v.store, err = v.Stores.Get(v.ctx, id)
		}
	}
	if err == nil {
		err = v.Access.Perform(v.ctx, access.Request{
			Caller: v.Caller, Operation: route.Operations[0], Store: v.store.ID, Subject: cmp.Or(v.param("id"), v.param("channel")),
		}, func(ctx context.Context) access.Result {
			v.ctx = ctx
			v.run(route)
			return access.ResultOf(v.status, v.skipAudit)
		})
	}
	if err != nil {
		v.fail(err, nil)
	}
}

func (v *visit) loadSession() error {
	session, err := v.Access.Session(v.ctx, v.sessionToken())
	if err == nil {
		v.Session = session
	}
	return err
}

func (v *visit) run(route Route) {
	defer v.endUpload()
	if err := v.readForm(cmp.Or(route.maxBody, maxFormBytes)); err != nil {
		v.fail(err, nil)
	} else if err := route.handle(v); err != nil {
		v.fail(err, route.redisplay)
	}
}

// beginUpload joins the queue for long work before the file is read. So the queue's length also limits how many uploads
// are on disk.
func (v *visit) beginUpload(limit int64) (err error) {
	_ = http.NewResponseController(v.w).SetReadDeadline(time.Now().Add(uploadTimeout)) // a failure leaves the server's shorter one
	if v.upload, err = v.LongWork.Join(v.store.ID, longwork.Write); err != nil {
		bodylimit.Discard(v.r, limit)
	}
	return err
}

// endUpload leaves the queue, and removes the form's temporary files. The server would remove only those of the original
// request, and middleware has replaced that with a copy.
func (v *visit) endUpload() {
	if v.upload != nil {
		defer v.upload.Leave()
	}
	if v.r.MultipartForm == nil {
		return
	}
	if err := v.r.MultipartForm.RemoveAll(); err != nil {
		v.Logger.Warn("an uploaded file stays on disk", "store", v.store.ID, "error", err)
	}
}

func (v *visit) readForm(limit int64) error {
	if v.r.ContentLength > limit {
		return &http.MaxBytesError{Limit: limit}
	}
	if limit > maxFormBytes {
		if err := v.beginUpload(limit); err != nil {
			return err
		}
	}
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, limit)
	if mediaType, _, _ := mime.ParseMediaType(v.r.Header.Get("Content-Type")); mediaType == "application/x-www-form-urlencoded" {
		v.r.Body = io.NopCloser(bodylimit.FormReader(v.r.Body))
	}
	if err := cmp.Or(v.r.ParseForm(), v.r.ParseMultipartForm(maxFileMemory)); err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return errors.Join(view.ErrUnreadableForm, err)
	}
	// The server notices that a client has gone only after the body has been read to its end.
	_, _ = io.Copy(io.Discard, v.r.Body)
	v.form = v.r.Form
	for name, values := range v.form {
		for i, value := range values {
			if !isText(name + value) {
				return view.ErrUnreadableForm
			}
			values[i] = strings.ReplaceAll(value, "\r\n", "\n")
		}
	}
	return nil
}

func isText(s string) bool { return utf8.ValidString(s) && !strings.ContainsRune(s, 0) }

func (v *visit) param(name string) string { return chi.URLParam(v.r, name) }

// link returns the path of a page under the visit's store, or under the fleet if the visit has no store.
func (v *visit) link(path string) string {
	if v.store.ID == "" {
		return fleetRoute + path
	}
	return storeRoute + url.PathEscape(string(v.store.ID)) + path
}

// done redirects to a page, which then shows the message "done.<what>".
func (v *visit) done(path, what string) error {
	target, err := url.Parse(v.link(path))
	if err != nil {
		return err
	}
	query := target.Query()
	query.Set("done", what)
	target.RawQuery = query.Encode()
	return v.redirect(target.String())
}

func (v *visit) redirect(path string) error {
	http.Redirect(v.w, v.r, path, http.StatusSeeOther)
	return nil
}

// backPath returns the page that a form says it is on, if that is one of the console's.
func (v *visit) backPath() string {
	if path := v.form.Get("back"); strings.HasPrefix(path, storeRoute) || strings.HasPrefix(path, fleetRoute) {
		return path
	}
	return "/"
}

func notFound(*visit) error { return shop.ErrNotFound }
