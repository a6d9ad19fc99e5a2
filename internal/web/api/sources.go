package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/integration/incoming"
)

type eventSource struct {
	ID           textID           `json:"id"`
	URL          string           `json:"url" doc:"Give it to the sender."`
	Preset       incoming.Preset  `json:"preset"`
	Description  string           `json:"description"`
	Overrides    incoming.Scheme  `json:"overrides"`
	Scheme       incoming.Scheme  `json:"scheme" doc:"The preset's, with the overrides laid over it."`
	Mapping      incoming.Mapping `json:"mapping" nullable:"false"`
	SilenceHours int              `json:"silence_hours"`
	CreatedAt    time.Time        `json:"created_at"`
	HeardAt      time.Time        `json:"heard_at,omitzero" doc:"Of its latest new event."`
	Refusal      incoming.Refusal `json:"refusal,omitempty"`
	RefusedAt    time.Time        `json:"refused_at,omitzero"`

	MappingRevision string `json:"mapping_revision" doc:"It changes whenever the mapping does."`
}

type sourceList struct {
	Sources []eventSource `json:"sources" nullable:"false"`
}

// SourceOptions are the settings of a source that have defaults.
type SourceOptions struct {
	Description  *string          `json:"description,omitempty"`
	Overrides    *incoming.Scheme `json:"overrides,omitempty" doc:"Replaces all of them. A header or path of \"-\" takes the preset's away."`
	Mapping      incoming.Mapping `json:"mapping,omitempty" nullable:"false" doc:"Replaces all of it. A new source has its preset's."`
	SilenceHours *int             `json:"silence_hours,omitempty" doc:"So long a silence raises an alert: 72 by default, and 0 for never."`
}

func (o SourceOptions) patch(secret *string) incoming.Patch {
	return incoming.Patch{Secret: secret, Description: o.Description, Overrides: o.Overrides, Mapping: o.Mapping, SilenceHours: o.SilenceHours}
}

type newSource struct {
	Preset incoming.Preset `json:"preset" enum:"taketheme,x-ds,notpanel,standard"`
	Secret string          `json:"secret" doc:"The sender's. It never comes back."`
	SourceOptions
}

type sourcePatch struct {
	Secret          *string `json:"secret,omitempty"`
	MappingRevision string  `json:"mapping_revision,omitempty" doc:"That of the mapping being replaced. If it has changed since: 409."`
	SourceOptions
}

// SourcePath names a source.
type SourcePath struct {
	ID incoming.ID `path:"id"`
}

type sourceUpdate struct {
	SourcePath
	Body sourcePatch
}

type sourceEvent struct {
	ID         textID           `json:"id"`
	Type       string           `json:"type" doc:"The sender's name for it."`
	Action     incoming.Action  `json:"action,omitempty"`
	Outcome    incoming.Outcome `json:"outcome" doc:"applied, unmapped or names_nobody."`
	ReceivedAt time.Time        `json:"received_at"`
}

type sourceEventPage struct {
	Events     []sourceEvent `json:"events" nullable:"false"`
	NextCursor *string       `json:"next_cursor"`
}

type sourceEventsRequest struct {
	SourcePath
	Paging
	Outcome incoming.Outcome `query:"outcome" enum:"applied,unmapped,names_nobody"`
}

type mappingDraft struct {
	Mapping incoming.Mapping `json:"mapping,omitempty" nullable:"false" doc:"Without it, the source's own is tried."`
}

type mappingRequest struct {
	SourcePath
	Event int64 `path:"event"`
	Body  *mappingDraft
}

type mappingTrial struct {
	EventID string `json:"event_id" doc:"The sender's."`
	Type    string `json:"type"`
	Body    string `json:"body" doc:"The event as it was received."`
	incoming.Finding
}

func (s *server) addSources(store scope) {
	const all, one = "/sources", "/sources/{id}"
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: all, OperationID: "list-sources", Summary: "List the sources, oldest first",
	}, func(ctx context.Context, _ *none) (*reply[sourceList], error) {
		sources, err := s.Webhooks.Incoming.List(ctx, storeOf(ctx).ID)
		return replyWith(sourceList{Sources: sliceutil.Map(sources, showSource)}, err)
	})
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: all, OperationID: "create-source", Summary: "Make a URL that accepts another system's webhooks",
		DefaultStatus: http.StatusCreated,
	}, func(ctx context.Context, in *struct{ Body newSource }) (*reply[eventSource], error) {
		return replyWithSource(s.Webhooks.Incoming.Create(ctx, storeOf(ctx).ID, in.Body.Preset, in.Body.patch(&in.Body.Secret)))
	})
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: one, OperationID: "get-source", Summary: "Get a source",
	}, func(ctx context.Context, in *SourcePath) (*reply[eventSource], error) {
		return replyWithSource(s.Webhooks.Incoming.Get(ctx, storeOf(ctx).ID, in.ID))
	})
	handle(store, huma.Operation{
		Method: http.MethodPatch, Path: one, OperationID: "update-source", Summary: "Change a source",
	}, func(ctx context.Context, in *sourceUpdate) (*reply[eventSource], error) {
		patch := in.Body.patch(in.Body.Secret)
		patch.MappingRevision = in.Body.MappingRevision
		return replyWithSource(s.Webhooks.Incoming.Update(ctx, storeOf(ctx).ID, in.ID, patch))
	})
	handle(store, huma.Operation{
		Method: http.MethodDelete, Path: one, OperationID: "delete-source", Summary: "Close a source's URL",
	}, func(ctx context.Context, in *SourcePath) (*none, error) {
		return nil, s.Webhooks.Incoming.Delete(ctx, storeOf(ctx).ID, in.ID)
	})
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: one + "/events", OperationID: "list-source-events",
		Summary: "List what became of a source's events, newest first",
	}, s.listSourceEvents)
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: one + "/events/{event}/trial", OperationID: "try-mapping", Summary: "Try a mapping on a received event",
		Description: "It changes nothing.",
	}, func(ctx context.Context, in *mappingRequest) (*reply[mappingTrial], error) {
		trial, err := s.Webhooks.Incoming.DryRun(ctx, storeOf(ctx).ID, in.ID, in.Event, orZero(in.Body).Mapping)
		return replyWith(mappingTrial(trial), err)
	})
	describeField[eventSource](s, "refusal",
		"What was wrong with the last request that got 401: signature, timestamp or delivery_id.")
}

func (s *server) listSourceEvents(ctx context.Context, in *sourceEventsRequest) (*reply[sourceEventPage], error) {
	entries, next, err := fetchPage(in.Paging, func(before int64, limit int) ([]incoming.Entry, error) {
		return s.Webhooks.Incoming.Events(ctx, storeOf(ctx).ID, in.ID, incoming.Query{Outcome: in.Outcome, Before: before, Limit: limit})
	}, func(last incoming.Entry) int64 { return last.ID })
	return replyWith(sourceEventPage{NextCursor: next, Events: sliceutil.Map(entries, func(e incoming.Entry) sourceEvent {
		return sourceEvent{ID: textIDOf(e.ID), Type: e.Type, Action: e.Action, Outcome: e.Outcome, ReceivedAt: e.ReceivedAt.UTC()}
	})}, err)
}

func replyWithSource(found incoming.Source, err error) (*reply[eventSource], error) {
	return replyWith(showSource(found), err)
}

func showSource(s incoming.Source) eventSource {
	return eventSource{
		ID: textIDOf(s.ID), URL: s.URL, Preset: s.Preset, Description: s.Description, Overrides: s.Overrides, Scheme: s.Scheme(),
		Mapping: s.Mapping, SilenceHours: s.SilenceHours, CreatedAt: s.CreatedAt, HeardAt: s.HeardAt, Refusal: s.Refusal, RefusedAt: s.RefusedAt,
		MappingRevision: s.Mapping.Revision(),
	}
}
