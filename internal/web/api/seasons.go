package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/merchant/season"
	"github.com/awda/awda/policy"
)

// SeasonSummary is a season without its policies.
type SeasonSummary struct {
	ID       textID       `json:"id"`
	Revision int          `json:"revision"`
	Name     string       `json:"name"`
	State    season.State `json:"state" enum:"scheduled,running,missed,ended,published,cancelled"`
	StartsAt time.Time    `json:"starts_at"`
	EndsAt   time.Time    `json:"ends_at,omitzero" doc:"Left out if its policy is to stay."`
	Version  int          `json:"version,omitempty" doc:"The one that its start published."`
	Author   string       `json:"author" doc:"Who last changed it."`

	Overtaken bool            `json:"overtaken" doc:"Another policy was published, so it neither starts nor ends until it is answered."`
	Choices   []season.Choice `json:"choices,omitempty" doc:"The answers that it can be given. It can also be cancelled."`
	WaitsFor  textID          `json:"waits_for,omitempty" doc:"An earlier season that must be answered before this one can start."`
}

type seasonDetail struct {
	SeasonSummary
	Document policy.Document     `json:"document"`
	Ordinary policy.Document     `json:"ordinary" doc:"The policy that it replaces, and that returns at its end."`
	Changes  []policy.Difference `json:"changes,omitempty" doc:"If it is overtaken: what has changed meanwhile."`
	Warnings []remark            `json:"warnings" nullable:"false" doc:"What to know before it starts."`
}

type seasonList struct {
	Seasons []SeasonSummary `json:"seasons" nullable:"false"`
}

// SeasonTimes are the times in a request.
type SeasonTimes struct {
	StartsAt *string `json:"starts_at,omitempty" example:"2027-11-26T00:00" doc:"On the store's clock, or in RFC 3339. Empty for now."`
	EndsAt   *string `json:"ends_at,omitempty" example:"2027-11-30T00:00" doc:"Likewise. Empty if the policy is to stay."`
}

type newSeason struct {
	Name string `json:"name"`
	SeasonTimes
}

type seasonChange struct {
	Name *string `json:"name,omitempty"`
	SeasonTimes
	Draft int64 `json:"draft,omitempty" doc:"The revision of the draft that becomes its policy. The store is left without a draft."`
}

type seasonAnswer struct {
	Choice season.Choice `json:"choice" enum:"keep_rules,overwrite"`
}

// SeasonPath names a season.
type SeasonPath struct {
	ID season.ID `path:"id"`
}

// SeasonOrder names a season, and says what its caller last read.
type SeasonOrder struct {
	SeasonPath
	Revision int `query:"revision" minimum:"1" doc:"Answers 409 unless this is the season's revision."`
	Replaces int `query:"replaces" minimum:"1" doc:"Answers 409 unless this is the version in force."`
}

func (o SeasonOrder) order(ctx context.Context) season.Order {
	return season.Order{Author: actorOf(ctx), Season: o.ID, Revision: o.Revision, Replaces: o.Replaces}
}

type scheduleRequest struct {
	DraftRevision
	Replaces int `query:"replaces" minimum:"1" doc:"Answers 409 unless this is the version in force."`
	Body     newSeason
}

type changeSeasonRequest struct {
	SeasonOrder
	Body seasonChange
}

type answerSeasonRequest struct {
	SeasonOrder
	Body seasonAnswer
}

func (s *server) addSeasons(store scope) {
	const one = "/seasons/{id}"
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/policies/draft/schedule", OperationID: "schedule-draft", Summary: "Make a season of the draft",
		Description: "The store is left without a draft, as after publishing.", DefaultStatus: http.StatusCreated,
	}, func(ctx context.Context, in *scheduleRequest) (*reply[seasonDetail], error) {
		plan := season.Plan{Name: &in.Body.Name, StartsAt: in.Body.StartsAt, EndsAt: in.Body.EndsAt, Draft: in.Revision}
		return showSeason(ctx)(s.Seasons.Schedule(ctx, storeOf(ctx).ID, season.Order{Author: actorOf(ctx), Replaces: in.Replaces}, plan))
	})
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/seasons", OperationID: "list-seasons",
		Summary: "List the open seasons, earliest first, and then the last 20 closed ones",
	}, func(ctx context.Context, _ *none) (*reply[seasonList], error) {
		seasons, err := s.Seasons.List(ctx, storeOf(ctx).ID)
		return replyWith(seasonList{Seasons: sliceutil.Map(seasons, showSeasonSummary)}, err)
	})
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: one, OperationID: "get-season", Summary: "Get a season",
	}, func(ctx context.Context, in *SeasonPath) (*reply[seasonDetail], error) {
		return showSeason(ctx)(s.Seasons.Get(ctx, storeOf(ctx).ID, in.ID))
	})
	handle(store, huma.Operation{
		Method: http.MethodPatch, Path: one, OperationID: "change-season", Summary: "Change a season's name, times or policy",
		Description: "An omitted field stays as it is. A missed season is scheduled again.",
	}, func(ctx context.Context, in *changeSeasonRequest) (*reply[seasonDetail], error) {
		plan := season.Plan{Name: in.Body.Name, StartsAt: in.Body.StartsAt, EndsAt: in.Body.EndsAt, Draft: in.Body.Draft}
		return showSeason(ctx)(s.Seasons.Change(ctx, storeOf(ctx).ID, in.order(ctx), plan))
	})
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: one + "/answer", OperationID: "answer-season", Summary: "Let an overtaken season go on",
	}, func(ctx context.Context, in *answerSeasonRequest) (*reply[seasonDetail], error) {
		return showSeason(ctx)(s.Seasons.Answer(ctx, storeOf(ctx).ID, in.order(ctx), in.Body.Choice))
	})
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: one + "/end", OperationID: "end-season", Summary: "End a running season now",
	}, func(ctx context.Context, in *SeasonOrder) (*reply[seasonDetail], error) {
		return showSeason(ctx)(s.Seasons.End(ctx, storeOf(ctx).ID, in.order(ctx)))
	})
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: one + "/cancel", OperationID: "cancel-season", Summary: "Cancel what a season has yet to do",
		Description: "The policy in force stays, even if it is the season's own.",
	}, func(ctx context.Context, in *SeasonOrder) (*reply[seasonDetail], error) {
		return showSeason(ctx)(s.Seasons.Cancel(ctx, storeOf(ctx).ID, in.order(ctx)))
	})
}

// showSeason returns a function, so that a call's two results can be passed straight to it.
func showSeason(ctx context.Context) func(season.Season, error) (*reply[seasonDetail], error) {
	return func(s season.Season, err error) (*reply[seasonDetail], error) {
		if err != nil {
			return nil, err
		}
		return replyWith(seasonDetail{
			SeasonSummary: showSeasonSummary(s), Document: s.Document, Ordinary: s.Ordinary,
			Changes: s.Changes(), Warnings: sliceutil.Map(s.Warnings(storeOf(ctx)), showRemark),
		}, nil)
	}
}

func showSeasonSummary(s season.Season) SeasonSummary {
	shown := SeasonSummary{
		ID: textIDOf(s.ID), Revision: s.Revision, Name: s.Name, State: s.State, StartsAt: s.StartsAt.UTC(), EndsAt: s.EndsAt.UTC(),
		Version: s.Version, Author: s.Author, Overtaken: s.Overtaken, Choices: s.Choices(),
	}
	if s.WaitsFor != 0 {
		shown.WaitsFor = textIDOf(s.WaitsFor)
	}
	return shown
}
