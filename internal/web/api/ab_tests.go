package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/report"
)

type abTestList struct {
	Tests []report.ABTest `json:"tests" nullable:"false"`
}

type adoption struct {
	Variant string `json:"variant" doc:"A variant's name, or control for the policy's own steps."`
}

type adoptionRequest struct {
	VersionOptions
	Test int `path:"version" minimum:"1" doc:"The test's policy_version."`
	Body adoption
}

func (s *server) addABTests(store scope) {
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/reports/tests", OperationID: "list-ab-tests", Summary: "Judge the latest five A/B tests",
	}, func(ctx context.Context, _ *none) (*reply[abTestList], error) {
		tests, err := s.Reports.Tests(ctx, storeOf(ctx))
		return replyWith(abTestList{Tests: tests}, err)
	})
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/reports/tests/{version}/adopt", OperationID: "adopt-variant",
		Summary: "End the running A/B test, and give everyone one group's steps", DefaultStatus: http.StatusCreated,
		Description: "Publishes a new version, and leaves the draft as it is. Answers 409 if the test has ended.",
	}, func(ctx context.Context, in *adoptionRequest) (*reply[newVersion], error) {
		version, err := s.Stores.Adopt(ctx, storeOf(ctx).ID, in.Test, in.Body.Variant, in.edition(ctx))
		return replyWith(newVersion{Version: version}, err)
	})
}
