package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/policy"
)

type programme struct {
	ID       policy.Programme `json:"id"`
	Document policy.Document  `json:"document" doc:"The policy in force, with the programme's steps."`
	Warnings []remark         `json:"warnings" nullable:"false" doc:"What to know before publishing it."`
}

type programmeList struct {
	Programmes []programme `json:"programmes" nullable:"false"`
}

type useProgrammeRequest struct {
	ID       policy.Programme `path:"id"`
	Revision int64            `query:"revision" doc:"That of the draft to replace. Leave it out if the store has none."`
}

func (s *server) addProgrammes(store scope) {
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/programmes", OperationID: "list-programmes", Summary: "List the ready programmes, made for this store",
	}, s.listProgrammes)
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/programmes/{id}/use", OperationID: "use-programme", Summary: "Fill the draft with a ready programme",
		Description: "Answers 409 if the store has a draft, unless its revision is named.",
	}, func(ctx context.Context, in *useProgrammeRequest) (*reply[draft], error) {
		saved, err := s.Stores.StartDraft(ctx, storeOf(ctx), in.ID, in.Revision, actorOf(ctx))
		if err != nil {
			return nil, err
		}
		return s.showDraft(ctx, saved)
	})
}

func (s *server) listProgrammes(ctx context.Context, _ *none) (*reply[programmeList], error) {
	current, err := s.Stores.Policy(ctx, storeOf(ctx).ID, tenant.Current)
	if err != nil {
		return nil, err
	}
	var list programmeList
	for _, id := range policy.Programmes() {
		shown := programme{ID: id}
		if shown.Document, err = id.Over(&current.Document, storeOf(ctx).Currency); err != nil {
			return nil, err
		}
		if shown.Warnings, err = s.warningsAgainst(ctx, &shown.Document, current.Number); err != nil {
			return nil, err
		}
		list.Programmes = append(list.Programmes, shown)
	}
	return replyWith(list, nil)
}
