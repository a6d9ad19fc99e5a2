package console

import (
	"slices"

	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

func policyRoutes() []Route {
	return []Route{
		page("/policy", showPolicy, "get-current-policy", "preview-policy"),
		page("/policy/cart", showPolicyForCart, access.PreviewCart),
		page("/policy/versions", showVersions, "list-policies"),
		page("/policy/versions/{id}", showVersion, "get-policy"),
		form("/policy/versions/{id}/restore", restoreVersion, showVersion, "restore-policy"),
		page("/policy/draft", showDraft, "get-draft", "compare-policy"),
		form("/policy/draft/publish", publishDraft, showDraft, "publish-draft", "publish-policy"),
		form("/policy/draft/discard", discardDraft, showDraft, "discard-draft"),
	}
}

// policyPage shows one version of the policy: previews of its messages, and its rules in words.
type policyPage struct {
	policy.Version
	InForce     int
	Sequences   []shownSequence
	Rules       []difference
	Differences []difference      // what restoring this version would change
	Warnings    []shop.FieldError // of restoring it
	Backfill    int
	HasDraft    bool
	Seasons     []shownSeason
}

func (v *visit) currentPolicy() (policy.Version, error) {
	return v.Stores.Policy(v.ctx, v.store.ID, tenant.Current)
}

func (v *visit) policyPage(number int, cart shop.CartID) (p policyPage, err error) {
	if p.Version, err = v.Stores.Policy(v.ctx, v.store.ID, number); err != nil {
		return p, err
	}
	if p.Sequences, err = v.shownSequences(p.Document, cart); err != nil {
		return p, err
	}
	p.Rules = v.differences(&policy.Document{}, withoutSteps(p.Document))
	return p, nil
}

func withoutSteps(d policy.Document) *policy.Document {
	d.Steps, d.Variants, d.UnpaidSteps = nil, nil, nil
	return &d
}

func showPolicy(v *visit) error { return v.showCurrentPolicy("") }

func showPolicyForCart(v *visit) error { return v.showCurrentPolicy(shop.CartID(v.text("cart"))) }

func (v *visit) showCurrentPolicy(cart shop.CartID) error {
	p, err := v.policyPage(tenant.Current, cart)
	if err != nil {
		return err
	}
	draft, err := v.Stores.Draft(v.ctx, v.store.ID)
	if err != nil {
		return err
	}
	p.HasDraft = draft.Revision != 0
	if p.Seasons, err = v.seasons(p.Number); err != nil {
		return err
	}
	return v.show("policy", p)
}

func showVersions(v *visit) error {
	versions, err := list(v,
		func(before, limit int) ([]policy.Version, error) {
			return v.Stores.Policies(v.ctx, v.store.ID, before, limit)
		},
		func(last policy.Version) int { return last.Number })
	if err != nil {
		return err
	}
	return v.show("versions", versions)
}

func (v *visit) version() int { return int(max(0, parseID(v.param("id")))) }

func showVersion(v *visit) error {
	p, err := v.policyPage(v.version(), "")
	if err != nil {
		return err
	}
	current, err := v.currentPolicy()
	if err != nil {
		return err
	}
	p.InForce, p.Differences = current.Number, v.differences(&current.Document, &p.Document)
	p.Warnings = p.Document.EndsTest(&current.Document)
	if p.Backfill, err = v.View.Carts.Backfill(v.ctx, v.store, p.Document); err != nil {
		return err
	}
	return v.show("version", p)
}

// edition describes the version that the visitor is publishing. The form names the version that they saw in force, so
// that publishing fails if someone else has replaced it since.
func (v *visit) edition() tenant.Edition {
	return tenant.Edition{Author: v.Actor(), Note: v.text("note"), Replaces: int(parseID(v.text("replaces")))}
}

func restoreVersion(v *visit) error {
	version, err := v.Stores.Policy(v.ctx, v.store.ID, v.version())
	if err == nil {
		err = v.confirmHoldout(version.Document.HoldoutPercent)
	}
	if err != nil {
		return err
	}
	if _, err := v.Stores.Restore(v.ctx, v.store.ID, v.version(), v.edition()); err != nil {
		return err
	}
	return v.done("/policy", "published")
}

type draftPage struct {
	tenant.Draft
	InForce     int
	Differences []difference
	Sequences   []shownSequence
	EndsTest    []shop.FieldError
	Warnings    []shop.FieldError
	Backfill    int
	Seasons     []shownSeason
}

// MeetsSeason reports whether publishing now would overtake a season.
func (p draftPage) MeetsSeason() bool {
	return slices.ContainsFunc(p.Seasons, func(s shownSeason) bool { return s.Pending() })
}

func showDraft(v *visit) error {
	draft, err := v.Stores.Draft(v.ctx, v.store.ID)
	if err != nil {
		return err
	}
	current, err := v.currentPolicy()
	if err != nil {
		return err
	}
	backfill, err := v.View.Carts.Backfill(v.ctx, v.store, draft.Document)
	if err != nil {
		return err
	}
	sequences, err := v.shownSequences(draft.Document, "")
	if err != nil {
		return err
	}
	seasons, err := v.seasons(current.Number)
	if err != nil {
		return err
	}
	return v.show("draft", draftPage{
		Draft: draft, InForce: current.Number, Differences: v.differences(&current.Document, &draft.Document),
		Sequences: sequences, Backfill: backfill, Seasons: seasons,
		EndsTest: draft.Document.EndsTest(&current.Document), Warnings: v.warningsOf(&draft.Document),
	})
}

// confirmedDraft returns the revision that the form names, once the visitor has confirmed whatever it needs. It refuses
// any but the store's own.
func (v *visit) confirmedDraft() (int64, error) {
	draft, err := v.Stores.Draft(v.ctx, v.store.ID)
	if err != nil {
		return 0, err
	}
	if draft.Revision == 0 || draft.Revision != parseID(v.text("revision")) {
		return 0, tenant.ErrOvertaken
	}
	return draft.Revision, v.confirmHoldout(draft.Document.HoldoutPercent)
}

func publishDraft(v *visit) error {
	revision, err := v.confirmedDraft()
	if err != nil {
		return err
	}
	if _, err := v.Stores.PublishDraft(v.ctx, v.store.ID, revision, v.edition()); err != nil {
		return err
	}
	return v.done("/policy", "published")
}

func discardDraft(v *visit) error {
	if err := v.Stores.DiscardDraft(v.ctx, v.store.ID, parseID(v.text("revision"))); err != nil {
		return err
	}
	return v.done("/policy", "draft_discarded")
}
