package console

import (
	"cmp"
	"net/http"

	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/message/preview"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// The editor's whole state is in its form, and the server keeps none of it until it is saved as the draft. So the
// browser can keep the form as it is typed (editor_keep.js), and posting it again brings the work back.

func editorRoutes() []Route {
	return []Route{
		page("/policy/edit", openEditor, "get-draft"),
		form("/policy/edit", arrangeEditor, nil, "preview-policy"),
		form("/policy/edit/resume", resumeEditor, nil, "get-draft"),
		form("/policy/edit/merge", mergeEdits, showRefusedEditor, "get-draft"),
		form("/policy/edit/live", refreshEditor, nil, "preview-policy", "plan-journey"),
		form("/policy/edit/find", findInCatalog, nil, "search-catalog"),
		form("/policy/edit/test", testEdit, showRefusedEditor, "test-channel"),
		form("/policy/edit/save", saveEdit, showRefusedEditor, "save-draft"),
	}
}

// editor is what the editor's templates show.
type editor struct {
	policyForm
	Open    int    // the index of the step that is shown
	Reveal  string // the data-live name of the part that the page scrolls to, if any
	Changed bool   // the form holds work that has not been saved

	Fresh   bool // the form comes from the saved draft, so the browser may have kept later work
	Resumed bool // the form is such work

	Mistakes shop.FieldErrors
	Warnings shop.FieldErrors
	EndsTest bool // publishing would end the running A/B test
	Conflict *conflict
	Removal  string // names what Undo would bring back
	Report   *preview.TestResult
	Journey  *journey // nil while the form or the made-up cart has a mistake

	typed    policy.Document // with the limits where they were before the steps changed
	document policy.Document // both are zero while there are mistakes
	saved    tenant.Draft
	previews map[shop.Language][]preview.Preview // of the open step
	visit    *visit
}

// readEditor reads the form, and compares it with the store's draft.
func (v *visit) readEditor() (e editor, err error) {
	e = editor{policyForm: policyForm{v.form}, visit: v}
	if e.saved, err = v.Stores.Draft(v.ctx, v.store.ID); err != nil {
		return e, err
	}
	if e.typed, e.Mistakes = e.check(); len(e.Mistakes) == 0 {
		e.moveLimits()
	}
	base := e.base()
	e.Changed = len(e.Mistakes) > 0 || !sameDocuments(&base, &e.document) && !sameDocuments(&e.saved.Document, &e.document)
	e.Conflict = e.findConflict()
	e.Open = max(0, min(int(parseID(v.text("open"))), len(e.Steps())-1))
	return e, nil
}

func sameDocuments(a, b *policy.Document) bool { return len(a.Compare(b)) == 0 }

// prepare works out what only the page needs.
func (e *editor) prepare() (err error) {
	v := e.visit
	for _, step := range e.Steps() {
		e.prefillCoupon(step)
	}
	v.prefill("preview_language", string(v.Language))
	v.prefill("quiet_channel", string(shop.Channels()[0]))
	e.markMistakes()
	e.planJourney()
	e.Removal = e.lastRemoval().Label
	if err := e.findWarnings(); err != nil {
		return err
	}
	e.previews, err = e.previewOpenStep()
	return err
}

func (e editor) show() error {
	if err := e.prepare(); err != nil {
		return err
	}
	return e.visit.show("editor", e)
}

// showEditor reads the form and shows it, after a last adjustment.
func (v *visit) showEditor(adjust func(*editor)) error {
	e, err := v.readEditor()
	if err != nil {
		return err
	}
	adjust(&e)
	return e.show()
}

func openEditor(v *visit) error {
	draft, err := v.Stores.Draft(v.ctx, v.store.ID)
	if err != nil {
		return err
	}
	clear(v.form) // a link must not be able to put words in the form
	policyForm{v.form}.begin(draft, draft.Document)
	v.form.Set("quiet_together", "on")
	return v.showEditor(func(e *editor) { e.Fresh = true })
}

// resumeEditor shows the work that the browser kept. If that changes nothing, it gives way to a newer draft.
func resumeEditor(v *visit) error {
	e, err := v.readEditor()
	if err != nil {
		return err
	}
	if !e.Changed && e.overtaken() {
		e.begin(e.saved, e.saved.Document)
	}
	return v.showEditor(func(e *editor) { e.Resumed = e.Changed })
}

// refreshEditor answers each pause in the typing. The page's script takes the parts marked data-live from it.
func refreshEditor(v *visit) error {
	e, err := v.readEditor()
	if err != nil {
		return err
	}
	if err := e.prepare(); err != nil {
		return err
	}
	return v.showPart("editor", e)
}

// showRefusedEditor shows the form again, at whatever it was refused for.
func showRefusedEditor(v *visit) error {
	return v.showEditor(func(e *editor) {
		switch {
		case v.status == http.StatusConflict:
			e.Reveal = "conflict"
		case len(v.problems) > 0:
			e.reveal(v.problems[0].Field)
			e.Set("list_mistakes", "on")
		}
	})
}

func saveEdit(v *visit) error {
	e, err := v.readEditor()
	if err != nil {
		return err
	}
	if e.Mistakes != nil {
		return e.Mistakes
	}
	draft := tenant.Draft{Revision: e.saved.Revision, BasedOn: e.saved.BasedOn, Document: e.document, Author: v.Actor()}
	if e.Conflict != nil {
		// The button names the colleague's work that was on the page, so that nothing newer is replaced unseen.
		if v.text("overwrite") != e.Conflict.Seen {
			return tenant.ErrOvertaken
		}
		draft.BasedOn = cmp.Or(max(0, e.basedOn()), draft.BasedOn)
	}
	if _, err := v.Stores.SaveDraft(v.ctx, v.store.ID, draft); err != nil {
		return err
	}
	return v.done("/policy/draft", "draft_saved")
}

// editsKey is the name under which the browser keeps unsaved edits. It differs for each member and each store.
func (r *renderer) editsKey() string { return "awda-edits " + string(r.store.ID) + " " + r.Actor() }
