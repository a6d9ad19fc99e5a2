package api

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/workflow/shop"
)

const newestVersion = math.MaxInt

// PolicySummary is a version without its document.
type PolicySummary struct {
	Version     int       `json:"version"`
	Author      string    `json:"author"`
	PublishedAt time.Time `json:"published_at"`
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

type publishRequest struct {
	RawBody []byte `contentType:"application/json"`
}

type versionRequest struct {
	Version int `path:"version"`
}

func (s *server) addPolicies(store scope) {
	tags := []string{"Policies"}

	// policy.Parse judges the raw body. The schema only describes it, and goes in
	// last because registering a raw body overwrites it.
	document := &huma.RequestBody{}
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/policies", OperationID: "publish-policy", Summary: "Publish a policy as a new version",
		Description: "An omitted field takes its default, not the previous version's value.", Tags: tags,
		DefaultStatus: http.StatusCreated, RequestBody: document, SkipValidateBody: true,
	}, s.publishPolicy)
	document.Content["application/json"].Schema = s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[policy.Document](), true, "")

	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/policies", OperationID: "list-policies", Summary: "List the versions, newest first", Tags: tags,
	}, s.listPolicies)
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/policies/current", OperationID: "get-current-policy", Summary: "Get the version in force", Tags: tags,
	}, s.getCurrentPolicy)
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/policies/{version}", OperationID: "get-policy", Summary: "Get one version", Tags: tags,
	}, s.getPolicy)
}

func (s *server) publishPolicy(ctx context.Context, in *publishRequest) (*reply[publishedPolicy], error) {
	document, err := policy.Parse(in.RawBody)
	if err != nil {
		return nil, err
	}
	version, err := s.Stores.Publish(ctx, storeOf(ctx).ID, document, actor)
	return replyWith(publishedPolicy{Version: version, Warnings: showAll(document.Warnings(), showRemark)}), err
}

func (s *server) listPolicies(ctx context.Context, in *Paging) (*reply[policyPage], error) {
	versions, next, err := page(*in,
		func(after, limit int) ([]policy.Version, error) {
			if after == 0 {
				after = newestVersion
			}
			return s.Stores.Policies(ctx, storeOf(ctx).ID, after-1, limit)
		},
		func(last policy.Version) int { return last.Number })
	return replyWith(policyPage{Policies: showAll(versions, showPolicySummary), NextCursor: next}), err
}

func (s *server) getCurrentPolicy(ctx context.Context, _ *none) (*reply[policyVersion], error) {
	version, err := s.policyUpTo(ctx, newestVersion)
	return replyWith(version), err
}

func (s *server) getPolicy(ctx context.Context, in *versionRequest) (*reply[policyVersion], error) {
	version, err := s.policyUpTo(ctx, in.Version)
	if err == nil && version.Version != in.Version {
		return nil, errNoPolicy
	}
	return replyWith(version), err
}

var errNoPolicy = fmt.Errorf("policy version: %w", shop.ErrNotFound)

// policyUpTo returns the store's newest version that is not past a number.
func (s *server) policyUpTo(ctx context.Context, number int) (policyVersion, error) {
	versions, err := s.Stores.Policies(ctx, storeOf(ctx).ID, number, 1)
	if err != nil {
		return policyVersion{}, err
	}
	if len(versions) == 0 {
		return policyVersion{}, errNoPolicy
	}
	return policyVersion{PolicySummary: showPolicySummary(versions[0]), Document: versions[0].Document}, nil
}

func showPolicySummary(v policy.Version) PolicySummary {
	return PolicySummary{Version: v.Number, Author: v.Author, PublishedAt: v.PublishedAt.UTC()}
}
