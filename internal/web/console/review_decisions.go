package console

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/web/view"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// reviewPatch is the answer to a decision in Review. It holds only the parts of the page that have changed, so that the
// list, the focus, the ticks and the other notes stay as they are.
type reviewPatch struct {
	reviewQueue
	Slot     string // the id of the element that Notice fills; empty if the cards say it all
	Notice   notice
	Problems shop.FieldErrors
}

func decideInReview(v *visit) error {
	if err := v.decide(); err != nil {
		return err
	}
	return showCaseAgain(v)
}

func showCaseAgain(v *visit) error {
	return v.patchReview(reviewPatch{}, []workflow.SeenCart{v.seenCart()})
}

// decideMany decides the ticked carts, all that match the page's filter, or a whole flood from its card.
func decideMany(v *visit) error {
	decision := workflow.Decision{Action: workflow.Action(v.text("action")), Actor: v.Actor(), Note: v.text("note")}
	tally, onPage, err := v.decideChosen(decision)
	if err != nil {
		return err
	}
	v.form.Del("note")
	v.notice = v.tallyNotice(decision.Action, tally)
	slot := "bulk-status"
	if flood := v.text("whole"); flood != "" {
		slot = "flood-" + flood
	}
	return v.patchReview(reviewPatch{Slot: slot, Notice: v.notice}, onPage)
}

func (v *visit) tallyNotice(action workflow.Action, tally workflow.Tally) notice {
	n := notice{Text: v.t("decided_many."+string(action), "Count", tally.Decided), Tone: good}
	if tally.Closed > 0 {
		n = notice{Text: n.Text + " " + v.t("review.closed", "Count", tally.Closed), Tone: careful}
	}
	if len(tally.Refused) > 0 {
		n = notice{Text: n.Text + " " + v.t("review.refused", "Count", len(tally.Refused)), Tone: careful}
	}
	return n
}

// decideChosen also returns the carts on the page that the decision was meant for.
func (v *visit) decideChosen(decision workflow.Decision) (tally workflow.Tally, onPage []workflow.SeenCart, err error) {
	onPage = sliceutil.Map(v.form["chosen"], func(chosen string) workflow.SeenCart {
		id, seen, _ := strings.Cut(chosen, "@")
		return workflow.SeenCart{Cart: shop.CartID(id), Seen: int(parseID(seen))}
	})
	decision.CartNotes = map[shop.CartID]string{}
	for _, seen := range onPage {
		decision.CartNotes[seen.Cart] = v.text("note[" + string(seen.Cart) + "]")
	}
	switch engine := v.Recovery.Engine; {
	case len(onPage) > pageSize:
		err = view.ErrUnreadableForm
	case v.text("whole") != "":
		match := workflow.Match{Reason: policy.Flood, Flood: workflow.FloodID(v.text("whole"))}
		tally, err = engine.DecideMatching(v.ctx, v.store.ID, match, decision)
	case v.checked("matching"):
		match := v.reviewFilter()
		if match.AsOf, err = time.Parse(time.RFC3339Nano, v.text("as_of")); err != nil {
			return tally, nil, view.ErrUnreadableForm
		} else if match.AsOf.IsZero() { // nothing was waiting when the page was drawn
			return tally, nil, shop.Refuse("chosen", errNoCartChosen)
		}
		tally, err = engine.DecideMatching(v.ctx, v.store.ID, match, decision)
	case len(onPage) == 0:
		err = shop.Refuse("chosen", errNoCartChosen)
	default:
		tally, err = engine.DecideEach(v.ctx, v.store.ID, onPage, decision)
	}
	return tally, onPage, err
}

func showRefusedMany(v *visit) error {
	slot := "bulk-status"
	if flood := v.text("whole"); flood != "" {
		slot = "flood-" + flood + "-status"
	}
	return v.patchReview(reviewPatch{Slot: slot, Notice: v.notice, Problems: v.problems}, nil)
}

// patchReview answers a decision with the new cards of some carts, and the new counts. A browser without scripts gets the
// whole page.
func (v *visit) patchReview(patch reviewPatch, carts []workflow.SeenCart) (err error) {
	if patch.reviewQueue, err = v.reviewQueue(); err != nil {
		return err
	}
	for _, seen := range carts {
		detail, err := v.cartDetail(seen.Cart)
		if errors.Is(err, shop.ErrNotFound) { // it has been erased meanwhile
			continue
		} else if err != nil {
			return err
		}
		patch.Cases = append(patch.Cases, reviewCase{cartDetail: detail, Query: patch.Query(), Notice: v.caseNotice(detail, seen)})
	}
	if v.r.Header.Get("HX-Request") == "" {
		if v.notice.Text == "" && len(patch.Cases) > 0 {
			v.notice = patch.Cases[0].Notice
		}
		return showReview(v)
	}
	v.w.Header().Set("HX-Retarget", "#queue")
	v.w.Header().Set("HX-Reswap", "none show:none")
	return v.showPart("review_patch", patch)
}

// caseNotice says what became of the form's decision for one cart. The cart's history tells whether it was carried out.
func (v *visit) caseNotice(cart cartDetail, seen workflow.SeenCart) notice {
	last := cart.LastDecision()
	switch {
	case last.Sequence > seen.Seen && last.Actor == v.Actor() && string(last.Action) == v.text("action"):
		return v.outcomeNotice(cart.Record)
	case cart.Sequence != seen.Seen:
		v.about = cart.ID.Kind()
		return notice{Text: v.t("decided.moved_on", "ID", cart.Label()), Tone: careful}
	case v.status != http.StatusOK:
		return v.notice
	default:
		return notice{Text: v.t("error.not_allowed"), Tone: careful}
	}
}
