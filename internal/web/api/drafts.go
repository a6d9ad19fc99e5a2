package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/policy"
)

type draft struct {
	Revision int64           `json:"revision" doc:"0 if there is no draft, and this is the version in force."`
	BasedOn  int             `json:"based_on" doc:"The version that it was made from."`
	Document policy.Document `json:"document"`
	Author   string          `json:"author,omitempty"`
	SavedAt  time.Time       `json:"saved_at,omitzero"`
	Warnings []remark        `json:"warnings" nullable:"false" doc:"What to know before publishing it."`
}

type draftChange struct {
	Revision int64     `json:"revision" doc:"The one that you read."`
	BasedOn  int       `json:"based_on" minimum:"1"`
	Document rawPolicy `json:"document"`
}

// DraftRevision names the draft as its caller last read it.
type DraftRevision struct {
	Revision int64 `query:"revision" required:"true"`
}

type publishDraftRequest struct {
	DraftRevision
	VersionOptions
}

type comparison struct {
	Differences []policy.Difference `json:"differences" nullable:"false"`
	Backfill    int                 `json:"backfill" doc:"How many carts from before the store went live, or would now, the document lets in."`
	Warnings    []remark            `json:"warnings" nullable:"false" doc:"What to know before publishing it."`
}

func (s *server) addDrafts(store scope) {
	const path, conflict = "/policies/draft", "Answers 409 if someone else has changed the draft since the revision named."
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: path, OperationID: "get-draft", Summary: "Get the store's draft",
	}, func(ctx context.Context, _ *none) (*reply[draft], error) {
		current, err := s.Stores.Draft(ctx, storeOf(ctx).ID)
		if err != nil {
			return nil, err
		}
		return s.showDraft(ctx, current)
	})
	handle(store, huma.Operation{
		Method: http.MethodPut, Path: path, OperationID: "save-draft", Summary: "Save the draft", Description: conflict,
	}, s.saveDraft)
	handle(store, huma.Operation{
		Method: http.MethodDelete, Path: path, OperationID: "discard-draft", Summary: "Discard the draft", Description: conflict,
	}, func(ctx context.Context, in *DraftRevision) (*none, error) {
		return nil, s.Stores.DiscardDraft(ctx, storeOf(ctx).ID, in.Revision)
	})
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: path + "/publish", OperationID: "publish-draft", Summary: "Publish the draft", Description: conflict,
		DefaultStatus: http.StatusCreated,
	}, func(ctx context.Context, in *publishDraftRequest) (*reply[publishedPolicy], error) {
		version, err := s.Stores.PublishDraft(ctx, storeOf(ctx).ID, in.Revision, in.edition(ctx))
		if err != nil {
			return nil, err
		}
		return s.showPublished(ctx, version)
	})
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/policies/comparisons", OperationID: "compare-policy",
		Summary: "List what a document would change, and size its backfill",
	}, s.comparePolicy)
}

func (s *server) saveDraft(ctx context.Context, in *struct{ Body draftChange }) (*reply[draft], error) {
	document, err := parseAt("document", in.Body.Document)
	if err != nil {
		return nil, err
	}
	saved, err := s.Stores.SaveDraft(ctx, storeOf(ctx).ID,
		tenant.Draft{Revision: in.Body.Revision, BasedOn: in.Body.BasedOn, Document: document, Author: actorOf(ctx)})
	if err != nil {
		return nil, err
	}
	return s.showDraft(ctx, saved)
}

func (s *server) showDraft(ctx context.Context, d tenant.Draft) (*reply[draft], error) {
	warnings, err := s.warnings(ctx, &d.Document)
	return replyWith(draft{
		Revision: d.Revision, BasedOn: d.BasedOn, Document: d.Document, Author: d.Author, SavedAt: d.SavedAt, Warnings: warnings,
	}, err)
}

func (s *server) comparePolicy(ctx context.Context, in *struct{ Body *PolicyChoice }) (*reply[comparison], error) {
	current, err := s.Stores.Policy(ctx, storeOf(ctx).ID, tenant.Current)
	if err != nil {
		return nil, err
	}
	document, err := s.chosenPolicy(ctx, orZero(in.Body))
	if err != nil {
		return nil, err
	}
	warnings, err := s.warningsAgainst(ctx, &document, current.Number)
	if err != nil {
		return nil, err
	}
	backfill, err := s.View.Carts.Backfill(ctx, storeOf(ctx), document)
	return replyWith(comparison{
		Differences: append([]policy.Difference{}, current.Document.Compare(&document)...), Backfill: backfill, Warnings: warnings,
	}, err)
}
