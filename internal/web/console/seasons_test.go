package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

// schedule makes a season of a ready programme, and returns its id.
func schedule(s *world.Store, programme, season string) string {
	w := s.World
	draft := world.Decode[struct{ Revision int }](w, w.Must(http.MethodPost, s.Path("/programmes/"+programme+"/use"), ""))
	path := s.Path(fmt.Sprintf("/policies/draft/schedule?revision=%d", draft.Revision))
	return world.Decode[struct{ ID string }](w, w.Must(http.MethodPost, path, season)).ID
}

func TestMarketerSchedulesAProgrammeAndAnswersWhenItIsOvertaken(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("دار الورد", "")
	w.Must(http.MethodPut, s.Path("/policies/draft"), `{"revision": 0, "based_on": 1, "document": {"daily_cap": 5}}`)
	assert.Equal(t, "replacing a draft unasked", w.Call(http.MethodPost, s.Path("/programmes/gentle/use"), "").Status, http.StatusConflict)

	b := signIn(t, w, s.Key("marketer"))
	b.Go(w.URL() + s.Page("/policy/programmes"))
	inBothLanguages(b, "programmes")
	b.Click("#white_friday")
	inBothLanguages(b, "programme")
	b.Click("#use")
	b.Sees("main", "Tick this to replace the draft")
	b.Click(`[name="replace_draft"]`)
	b.Click("#use")
	b.Sees("main", "The draft is ready")
	inBothLanguages(b, "schedule")
	b.Fill("name", "White Friday")
	b.Set("starts_at", "2027-01-06T00:00")
	b.Set("ends_at", "2027-01-05T00:00")
	b.Click("#schedule")
	b.Sees("main", "The end must come after the start")
	b.Set("ends_at", "2027-01-08T00:00")
	b.Click("#schedule")
	b.Sees("main", "From 6 Jan, 00:00 until 8 Jan, 00:00")
	inBothLanguages(b, "season")

	s.Publish(`{"daily_cap": 9}`)
	b.Go(w.URL() + s.Page("/policy"))
	b.Sees("main", "It will not start until you choose")
	inBothLanguages(b, "season-question")
	b.Click(`[value="keep_rules"]`)
	b.Sees("main", "has yet to start")
	w.Skip(48 * time.Hour)
	during := get[version](s, "/policies/current").Document
	assert.Equal(t, "the policy", []any{during.Steps[0].After.String(), during.DailyCap}, []any{"2h", 9})
	w.Skip(48 * time.Hour)
	owner := w.SignIn(s.Key("owner"), "en")
	expectPage(t, owner.Get(s.Page("/policy/versions")), http.StatusOK,
		"Awda White Friday Season ended: back to version 2", "White Friday Published on schedule")
	expectPage(t, owner.Get(s.Page("/team/audit")), http.StatusOK,
		"Awda A season ended", "Choice: Keep the new rules", "Starts: 6 Jan, 00:00", "Started a draft from a programme White Friday")
}

func TestASeasonIsChangedThroughTheDraftUnderTheSameChecks(t *testing.T) {
	t.Parallel()
	w, s := liveStore(t)
	id := schedule(s, "ramadan", `{"name": "Ramadan", "starts_at": "2027-02-08T00:00", "ends_at": "2027-03-09T00:00"}`)
	marketer, page := w.SignIn(s.Key("marketer"), "en"), s.Page("/policy/seasons/"+id)
	expectPage(t, marketer.Post(page+"/copy", nil), http.StatusSeeOther)
	expectPage(t, marketer.Post(page+"/copy", nil), http.StatusUnprocessableEntity, "This replaces the draft")

	type draft struct{ Revision int }
	edit := fmt.Sprintf(`{"revision": %d, "based_on": 2, "document": {"holdout_percent": 90}}`, get[draft](s, "/policies/draft").Revision)
	saved := world.Decode[draft](w, w.Must(http.MethodPut, s.Path("/policies/draft"), edit))
	form := url.Values{"revision": {fmt.Sprint(saved.Revision)}, "name": {"Eid"}, "starts_at": {"2027-03-09T00:00"}}
	expectPage(t, marketer.Post(s.Page("/policy/draft/schedule"), form), http.StatusUnprocessableEntity)
	expectPage(t, marketer.Post(page+"/policy", form), http.StatusUnprocessableEntity)
	form.Set("large_holdout", "90")
	expectPage(t, marketer.Post(page+"/policy", form), http.StatusSeeOther)
	assert.Equal(t, "the season's holdout", get[version](s, "/seasons/"+id).Document.HoldoutPercent, 90)
	assert.Equal(t, "the draft", get[draft](s, "/policies/draft").Revision, 0)

	expectPage(t, marketer.Post(page+"/cancel", url.Values{"seen": {"1"}}), http.StatusConflict, "The season changed while you were looking")
	expectPage(t, marketer.Post(page+"/cancel", url.Values{"seen": {"2"}}), http.StatusSeeOther)
	expectPage(t, marketer.Get(s.Page("/policy/seasons")), http.StatusOK, "Ramadan From 8 Feb, 00:00 until 9 Mar, 00:00. Cancelled")
}
