package console

import (
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

func programmeRoutes() []Route {
	return []Route{
		page("/policy/programmes", showProgrammes, "list-programmes"),
		page("/policy/programmes/{id}", showProgramme, "list-programmes"),
		form("/policy/programmes/{id}/use", useProgramme, showProgramme, "use-programme"),
	}
}

func showProgrammes(v *visit) error { return v.show("programmes", policy.Programmes()) }

// programmePage shows a ready programme as it would be in this store.
type programmePage struct {
	ID        policy.Programme
	Document  policy.Document
	Sequences []shownSequence
	Rules     []difference // those that it changes
	Warnings  []shop.FieldError
	Draft     tenant.Draft
}

func showProgramme(v *visit) error {
	current, err := v.currentPolicy()
	if err != nil {
		return err
	}
	p := programmePage{ID: policy.Programme(v.param("id"))}
	if p.Document, err = p.ID.Over(&current.Document, v.store.Currency); err != nil {
		return err
	}
	if p.Sequences, err = v.shownSequences(p.Document, ""); err != nil {
		return err
	}
	if p.Draft, err = v.Stores.Draft(v.ctx, v.store.ID); err != nil {
		return err
	}
	p.Rules = v.differences(withoutSteps(current.Document), withoutSteps(p.Document))
	p.Warnings = append(p.Document.EndsTest(&current.Document), p.Document.Warnings(v.store, v.Now())...)
	return v.show("programme", p)
}

func useProgramme(v *visit) error {
	revision, err := v.draftToReplace()
	if err != nil {
		return err
	}
	if _, err := v.Stores.StartDraft(v.ctx, v.store, policy.Programme(v.param("id")), revision, v.Actor()); err != nil {
		return err
	}
	return v.done("/policy/draft", "draft_filled")
}

var errDraftInTheWay = shop.NewProblem("draft_in_the_way", "must be confirmed")

// draftToReplace returns the revision of the store's draft, or zero if it has none. It refuses unless the visitor has
// agreed to lose that very revision.
func (v *visit) draftToReplace() (int64, error) {
	draft, err := v.Stores.Draft(v.ctx, v.store.ID)
	if err == nil && draft.Revision != 0 && draft.Revision != parseID(v.text("replace_draft")) {
		return 0, shop.Refuse("replace_draft", errDraftInTheWay)
	}
	return draft.Revision, err
}
