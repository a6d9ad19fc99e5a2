package api

import (
	"context"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// PolicySummary is a version without its document.
type PolicySummary struct {
	Version     int       `json:"version"`
	Author      string    `json:"author"`
	Note        string    `json:"note,omitempty"`
	PublishedAt time.Time `json:"published_at"`
	Season      textID    `json:"season,omitempty" doc:"The season whose start or end published it."`
	ReturnsTo   int       `json:"returns_to,omitempty" doc:"At a season's end: the version from before that season."`
}

type policyPage struct {
	Policies   []PolicySummary `json:"policies" nullable:"false"`
	NextCursor *string         `json:"next_cursor"`
}

type policyVersion struct {
	PolicySummary
	Document policy.Document `json:"document"`
}

type publishedPolicy struct {
	Version  int      `json:"version"`
	Warnings []remark `json:"warnings" nullable:"false" doc:"What is allowed but probably a mistake."`
}

type newVersion struct {
	Version int `json:"version"`
}

// VersionOptions are the query parameters of every route that publishes a version.
type VersionOptions struct {
	Note     string `query:"note" doc:"Kept in the history."`
	Replaces int    `query:"replaces" minimum:"1" doc:"Answers 409 unless this is the version in force."`
}

func (e VersionOptions) edition(ctx context.Context) tenant.Edition {
	return tenant.Edition{Author: actorOf(ctx), Note: e.Note, Replaces: e.Replaces}
}

type restoreRequest struct {
	VersionOptions
	Version int `path:"version" minimum:"1"`
}

// PolicyChoice names a document.
type PolicyChoice struct {
	Policy rawPolicy `json:"policy,omitempty" doc:"A draft document; the version in force if omitted."`
}

type publishRequest struct {
	VersionOptions
	RawBody []byte `contentType:"application/json"`
}

type versionRequest struct {
	Version int `path:"version"`
}

func (s *server) addPolicies(store scope) {
	s.withPolicyBody(func(document *huma.RequestBody) {
		handle(store, huma.Operation{
			Method: http.MethodPost, Path: "/policies", OperationID: "publish-policy", Summary: "Publish a policy as a new version",
			Description:   "An omitted field takes its default, not the previous version's value.",
			DefaultStatus: http.StatusCreated, RequestBody: document, SkipValidateBody: true,
		}, s.publishPolicy)
	})

	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/policies", OperationID: "list-policies", Summary: "List the versions, newest first",
	}, s.listPolicies)
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/policies/current", OperationID: "get-current-policy", Summary: "Get the version in force",
	}, s.getCurrentPolicy)
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/policies/{version}", OperationID: "get-policy", Summary: "Get one version",
	}, s.getPolicy)
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/policies/{version}/restore", OperationID: "restore-policy",
		Summary: "Publish an old version as a new one", DefaultStatus: http.StatusCreated,
		Description: "To see its warnings first, such as that it would end an A/B test, compare its document.",
	}, func(ctx context.Context, in *restoreRequest) (*reply[publishedPolicy], error) {
		version, err := s.Stores.Restore(ctx, storeOf(ctx).ID, in.Version, in.edition(ctx))
		if err != nil {
			return nil, err
		}
		return s.showPublished(ctx, version)
	})
}

// withPolicyBody adds a route whose raw body policy.Parse validates, so the schema only documents it. The schema is set
// afterwards, because huma overwrites it when it registers a raw body.
func (s *server) withPolicyBody(add func(*huma.RequestBody)) {
	document := &huma.RequestBody{}
	add(document)
	document.Content["application/json"].Schema = s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[policy.Document](), true, "")
}

func (s *server) publishPolicy(ctx context.Context, in *publishRequest) (*reply[publishedPolicy], error) {
	document, err := policy.Parse(in.RawBody)
	if err != nil {
		return nil, err
	}
	version, err := s.Stores.Publish(ctx, storeOf(ctx).ID, document, in.edition(ctx))
	if err != nil {
		return nil, err
	}
	return s.showPublished(ctx, version)
}

func (s *server) listPolicies(ctx context.Context, in *Paging) (*reply[policyPage], error) {
	versions, next, err := fetchPage(*in,
		func(after, limit int) ([]policy.Version, error) {
			return s.Stores.Policies(ctx, storeOf(ctx).ID, after, limit)
		},
		func(last policy.Version) int { return last.Number })
	return replyWith(policyPage{Policies: sliceutil.Map(versions, showPolicySummary), NextCursor: next}, err)
}

func (s *server) getCurrentPolicy(ctx context.Context, _ *none) (*reply[policyVersion], error) {
	return showPolicy(s.Stores.Policy(ctx, storeOf(ctx).ID, tenant.Current))
}

func (s *server) getPolicy(ctx context.Context, in *versionRequest) (*reply[policyVersion], error) {
	return showPolicy(s.Stores.Policy(ctx, storeOf(ctx).ID, max(in.Version, 0)))
}

func (s *server) chosenPolicy(ctx context.Context, choice PolicyChoice) (policy.Document, error) {
	if choice.Policy.RawMessage != nil {
		return parseAt("policy", choice.Policy)
	}
	current, err := s.Stores.Policy(ctx, storeOf(ctx).ID, tenant.Current)
	return current.Document, err
}

// parseAt parses a policy that is one field of a body, and puts that field's name before the location of each problem.
func parseAt(field string, text rawPolicy) (policy.Document, error) {
	document, err := policy.Parse(text.RawMessage)
	return document, shop.PrefixFields(err, field+".")
}

func showPolicy(v policy.Version, err error) (*reply[policyVersion], error) {
	return replyWith(policyVersion{PolicySummary: showPolicySummary(v), Document: v.Document}, err)
}

func showPolicySummary(v policy.Version) PolicySummary {
	shown := PolicySummary{Version: v.Number, Author: v.Author, Note: v.Note, PublishedAt: v.PublishedAt.UTC(), ReturnsTo: v.ReturnsTo}
	if v.Season != 0 {
		shown.Season = textIDOf(v.Season)
	}
	return shown
}
