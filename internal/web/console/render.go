package console

import (
	"bytes"
	"cmp"
	"embed"
	"html/template"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5/middleware"

	"github.com/awda/awda/internal/channel/watemplate"
	"github.com/awda/awda/internal/consent/optin"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/shop"
)

//go:embed templates
var templateFiles embed.FS

// A renderer is a parsed set of templates whose functions read the current visit. Renderers are used again, so that no
// page has to parse or clone the templates, or pass the visit down through them.
type renderer struct {
	*visit
	templates     *template.Template
	page          string
	shownProblems map[string]bool // the problems that are shown beside their fields
	names         map[string]string
}

// spareRenderers is not a sync.Pool, which every garbage collection drains: making a renderer costs more than most pages do.
var spareRenderers = make(chan *renderer, 4)

func takeRenderer() *renderer {
	select {
	case r := <-spareRenderers:
		return r
	default:
		r := new(renderer)
		r.templates = template.Must(template.New("").Funcs(r.functions()).ParseFS(templateFiles, "templates/*.html"))
		return r
	}
}

func (r *renderer) release() {
	r.visit = nil
	select {
	case spareRenderers <- r:
	default:
	}
}

func (r *renderer) functions() template.FuncMap {
	return template.FuncMap{
		"t": r.translate, "term": r.term, "explain": r.explain, "label": r.label, "tone": toneOf, "actor": r.actor,
		"number": r.number, "money": r.money, "when": r.when, "day": r.day, "date": r.date, "span": r.span,
		"sums": r.sums, "signed": r.signed, "figure": figure, "share": share, "plot": plotInterval,
		"bars": dayBars, "inPeriod": r.inPeriod, "coupon": r.coupon,
		"say": r.say, "origin": r.origin, "cause": r.cause, "refusal": r.refusal, "field": r.field, "value": r.value, "problem": r.problem,
		"asset":  func(name string) string { return assetBase() + name },
		"to":     func(path string) string { return r.link(path) },
		"may":    func(operation access.Operation) bool { return r.May(operation) },
		"store":  func() shop.Store { return r.store },
		"framed": func() bool { return r.framed() },
		"tabs":   r.tabs, "mayOpen": r.mayOpen, "here": r.here, "more": r.more,
		"buttons": watemplate.ButtonsIn, "approved": func(name string) bool { return slices.Contains(r.store.Templates, name) },
		"holdoutOffer": r.holdoutOffer, "asksAboutHoldout": func(percent int) (bool, error) { return r.asksAboutHoldout(percent) },
		"about": r.speakOf, "cartPath": cartPath, "cartID": func(id string) shop.CartID { return shop.CartID(id) }, "kindOf": kindOfField,
		"spokenOf":     func() shop.Kind { return r.about },
		"privacyLabel": optin.PrivacyLabel,
		"wait":         r.wait, "indent": indent, "edits": r.editsKey,
		"next": func(n int) int { return n + 1 },
	}
}

// layoutData is what either shell needs to draw the menu, the pause and the notice around a page.
type layoutData struct {
	Name, Title string
	Content     template.HTML
	access.Session
	FramedSession string
	Notice        notice
	Problems      shop.FieldErrors // those that no field showed
	Menu          []section
	Paused        bool // the store or, on the host's pages, all stores
	Fleet         tenant.Fleet
}

// Styles and Scripts are the same on every page, since going to another replaces only the body.
func (layoutData) Styles() []string { return assetsMatching("*.css") }

func (layoutData) Scripts() []string { return assetsMatching("*.js") }

// show answers with a page: the template of that name, titled by the key "<name>.title".
func (v *visit) show(name string, data any) error {
	return v.render(func(r *renderer, out *bytes.Buffer) error {
		var content bytes.Buffer
		title := v.t(name + ".title") // before a template speaks of something else
		r.page = name
		if err := r.templates.ExecuteTemplate(&content, name, data); err != nil {
			return err
		}
		f := layoutData{
			Name: name, Title: title, Content: template.HTML(content.String()), // escaped just now
			Session: v.Session, FramedSession: v.framedSession, Notice: v.notice,
			Problems: r.unshownProblems(), Menu: v.menu(), Paused: v.store.Paused,
		}
		if f.Notice.Text == "" {
			f.Notice = v.doneNotice(v.r.URL.Query().Get("done"))
		}
		if v.store.ID == "" && v.Role == access.Host {
			f.Fleet, _ = v.Stores.Fleet(v.ctx) // the page is useful without it
			f.Paused = f.Fleet.Paused
		}
		return r.templates.ExecuteTemplate(out, "layout", f)
	})
}

// showPart answers with one template and no layout. The page's script puts it in place.
func (v *visit) showPart(name string, data any) error {
	return v.render(func(r *renderer, out *bytes.Buffer) error { return r.templates.ExecuteTemplate(out, name, data) })
}

func (v *visit) render(draw func(*renderer, *bytes.Buffer) error) error {
	r := takeRenderer()
	defer r.release()
	r.visit, r.shownProblems, r.names = v, map[string]bool{}, map[string]string{}

	var out bytes.Buffer
	if err := draw(r, &out); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if v.r.Method == http.MethodPost && (v.status != http.StatusOK || v.w.Header().Get("HX-Push-Url") == "") {
		v.w.Header().Set("HX-Push-Url", "false") // keeps the form's URL, which answers no GET, out of the history
	}
	v.w.WriteHeader(v.status)
	_, _ = v.w.Write(out.Bytes()) // a failure means that the browser has gone
	return nil
}

// here returns the page to come back to after a form of the shell, such as the pause switch.
func (r *renderer) here() string {
	target := *r.r.URL
	if r.r.Method != http.MethodGet {
		// The answer to a form is shown at the address of the form's own page, which htmx sends along.
		page, err := url.Parse(cmp.Or(r.r.Header.Get("HX-Current-URL"), r.link("")))
		if err != nil {
			return r.link("")
		}
		target = *page
	}
	query := target.Query()
	query.Del("done")
	target.RawQuery = query.Encode()
	return target.RequestURI()
}

// actor returns the name of whoever made a recorded change.
func (r *renderer) actor(actor string) string {
	if source, ok := strings.CutPrefix(actor, shop.SourcePrefix); ok {
		return r.t("actor.source", "ID", source)
	}
	id := access.MemberOf(actor)
	if id == 0 {
		return r.origin("actor", actor)
	}
	if _, known := r.names[actor]; !known {
		r.names[actor] = actor
		if member, err := r.Access.Member(r.ctx, r.store.ID, id); err == nil {
			r.names[actor] = r.nameOf(member)
		}
	}
	return r.names[actor]
}

// origin is term for a value that may also be one of the store's sources of events.
func (r *renderer) origin(group, value string) string {
	if id, ok := strings.CutPrefix(value, shop.SourcePrefix); ok {
		return r.t("source.numbered", "ID", id)
	}
	return r.term(group, value)
}

func (v *visit) nameOf(m access.Member) string {
	if m.Name == "" {
		return v.t("team.salla_user", "ID", m.PlatformUser)
	}
	return m.Name
}

// download answers with a file. If writing fails half-way, it aborts the connection, so that the browser cannot take a
// part of the file for the whole.
func (v *visit) download(name, contentType string, write func(http.ResponseWriter) error) error {
	w := middleware.NewWrapResponseWriter(v.w, v.r.ProtoMajor)
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	err := write(w)
	if err != nil && w.Status() != 0 {
		v.Logger.Error("a download failed", "store", v.store.ID, "error", err)
		panic(http.ErrAbortHandler)
	}
	if err != nil {
		w.Header().Del("Content-Disposition")
	}
	return err
}
