package console

import (
	"cmp"
	"strconv"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/merchant/season"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/shop"
)

const seasonsPath = "/policy/seasons"

func seasonRoutes() []Route {
	const one = seasonsPath + "/{id}"
	return []Route{
		page(seasonsPath, showSeasons, "list-seasons"),
		page(one, showSeason, "get-season"),
		form("/policy/draft/schedule", scheduleDraft, showDraft, "schedule-draft"),
		form(one+"/policy", putDraftInSeason, showDraft, "change-season"),
		form(one+"/change", changeSeason, showSeason, "change-season"),
		form(one+"/answer", answerSeason, showSeason, "answer-season"),
		form(one+"/end", endSeason, showSeason, "end-season"),
		form(one+"/cancel", cancelSeason, showSeason, "cancel-season"),
		form(one+"/copy", copySeasonToDraft, showSeason, "save-draft"),
	}
}

// shownSeason is a season with what its question needs.
type shownSeason struct {
	*season.Season
	Path    string
	InForce int
	Overdue bool         // it is still running after its end
	Changes []difference // if it is overtaken: what has changed meanwhile
}

var seasonTones = map[season.State]tone{season.Scheduled: busy, season.Running: good, season.Missed: careful}

func (s shownSeason) Tone() tone {
	if s.Overtaken {
		return careful
	}
	return cmp.Or(seasonTones[s.State], plain)
}

func seasonPath(id season.ID) string { return seasonsPath + "/" + strconv.FormatInt(int64(id), 10) }

func (v *visit) shownSeason(s season.Season, inForce int) shownSeason {
	shown := shownSeason{Season: &s, Path: seasonPath(s.ID), InForce: inForce}
	shown.Overdue = s.State == season.Running && !s.EndsAt.After(v.Now())
	if s.Overtaken {
		expects, _ := s.Next()
		shown.Changes = v.differences(expects, s.Finds())
	}
	return shown
}

// seasons lists the store's seasons. Read the version in force first: if it changes in between, an answer is then
// refused, and does not overwrite what the page never showed.
func (v *visit) seasons(inForce int) ([]shownSeason, error) {
	seasons, err := v.Seasons.List(v.ctx, v.store.ID)
	return sliceutil.Map(seasons, func(s season.Season) shownSeason { return v.shownSeason(s, inForce) }), err
}

func showSeasons(v *visit) error {
	current, err := v.currentPolicy()
	if err != nil {
		return err
	}
	seasons, err := v.seasons(current.Number)
	if err != nil {
		return err
	}
	return v.show("seasons", seasons)
}

type seasonPage struct {
	shownSeason
	Differences []difference // from the policy that it replaces
	Sequences   []shownSequence
	Remarks     []shop.FieldError
	Draft       tenant.Draft
}

func (v *visit) seasonID() season.ID { return season.ID(parseID(v.param("id"))) }

func showSeason(v *visit) error {
	current, err := v.currentPolicy()
	if err != nil {
		return err
	}
	s, err := v.Seasons.Get(v.ctx, v.store.ID, v.seasonID())
	if err != nil {
		return err
	}
	p := seasonPage{
		shownSeason: v.shownSeason(s, current.Number), Differences: v.differences(&s.Ordinary, &s.Document), Remarks: s.Warnings(v.store),
	}
	if p.Sequences, err = v.shownSequences(s.Document, ""); err != nil {
		return err
	}
	if p.Draft, err = v.Stores.Draft(v.ctx, v.store.ID); err != nil {
		return err
	}
	v.prefill("name", s.Name)
	v.prefill("starts_at", v.onStoreClock(s.StartsAt))
	v.prefill("ends_at", v.onStoreClock(s.EndsAt))
	return v.show("season", p)
}

func (v *visit) onStoreClock(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.In(v.zone()).Format(season.LocalLayout)
}

func (v *visit) seasonOrder() season.Order {
	return season.Order{
		Author: v.Actor(), Season: v.seasonID(), Revision: int(parseID(v.text("seen"))), Replaces: int(parseID(v.text("replaces"))),
	}
}

func (v *visit) seasonPlan() season.Plan {
	plan := season.Plan{Name: new(v.text("name")), EndsAt: new(v.text("ends_at"))}
	if v.form.Has("starts_at") { // a running season's form has none
		plan.StartsAt = new(v.text("starts_at"))
	}
	return plan
}

// seasonDone answers an order with its season's page.
func (v *visit) seasonDone(s season.Season, err error) error {
	if err != nil {
		return err
	}
	return v.done(seasonPath(s.ID), "season_"+string(s.State))
}

func scheduleDraft(v *visit) (err error) {
	plan := v.seasonPlan()
	if v.text("starts_at") == "" && v.text("ends_at") == "" { // it would publish at once, which the other button is for
		return shop.Refuse("starts_at", shop.ErrRequired)
	}
	if plan.Draft, err = v.confirmedDraft(); err != nil {
		return err
	}
	return v.seasonDone(v.Seasons.Schedule(v.ctx, v.store.ID, v.seasonOrder(), plan))
}

func putDraftInSeason(v *visit) error {
	revision, err := v.confirmedDraft()
	if err != nil {
		return err
	}
	return v.seasonDone(v.Seasons.Change(v.ctx, v.store.ID, v.seasonOrder(), season.Plan{Draft: revision}))
}

func changeSeason(v *visit) error {
	return v.seasonDone(v.Seasons.Change(v.ctx, v.store.ID, v.seasonOrder(), v.seasonPlan()))
}

func answerSeason(v *visit) error {
	return v.seasonDone(v.Seasons.Answer(v.ctx, v.store.ID, v.seasonOrder(), season.Choice(v.text("choice"))))
}

func endSeason(v *visit) error {
	return v.seasonDone(v.Seasons.End(v.ctx, v.store.ID, v.seasonOrder()))
}

func cancelSeason(v *visit) error {
	return v.seasonDone(v.Seasons.Cancel(v.ctx, v.store.ID, v.seasonOrder()))
}

func copySeasonToDraft(v *visit) error {
	current, err := v.currentPolicy()
	if err != nil {
		return err
	}
	s, err := v.Seasons.Get(v.ctx, v.store.ID, v.seasonID())
	if err != nil {
		return err
	}
	draft := tenant.Draft{BasedOn: current.Number, Document: s.Document, Author: v.Actor()}
	if draft.Revision, err = v.draftToReplace(); err != nil {
		return err
	}
	if _, err := v.Stores.SaveDraft(v.ctx, v.store.ID, draft); err != nil {
		return err
	}
	return v.done("/policy/draft", "draft_filled")
}
