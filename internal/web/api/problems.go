package api

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/web/view"
	"github.com/awda/awda/shop"
)

var (
	errCartsOrMatching      = shop.NewProblem("carts_or_matching", "give either carts or matching")
	errNotACartID           = shop.NewProblem("not_a_cart_id", "must be a cart's id")
	errNotAnOverlap         = shop.NewProblem("not_an_overlap", `must be a duration such as "24h"`)
	errIdempotencyKeyReused = shop.NewProblem("idempotency_key_reused", "was used for another request")
)

const (
	problemType       = "application/problem+json"
	maxProblemDetails = 100
)

// ErrorModel is the body of every refusal: huma's problem document, with a code beside each message.
type ErrorModel struct { //nolint:errname // the name is the schema's in the OpenAPI document
	huma.ErrorModel
	Code   shop.Code     `json:"code" example:"invalid_fields" doc:"Names the kind of refusal. Unlike the detail, it never changes."`
	Errors []errorDetail `json:"errors,omitempty" doc:"Optional list of individual error details"`

	header http.Header
}

// errorDetail is what is wrong with one field.
type errorDetail struct { //nolint:errname // the name is the schema's in the OpenAPI document
	huma.ErrorDetail
	Coded
}

// Coded is the part of a problem that a program can act on or translate.
type Coded struct {
	Code shop.Code         `json:"code" example:"out_of_range" doc:"Names the kind of problem. Unlike the message, it never changes."`
	Args map[string]string `json:"args,omitempty" doc:"The parts of the message that vary, as it writes them."`
}

func codeOf(problem *shop.Problem) Coded { return Coded{Code: problem.Code(), Args: problem.Args()} }

// GetHeaders implements [huma.HeadersError].
func (e *ErrorModel) GetHeaders() http.Header { return e.header }

func showFailure(f view.Failure) *ErrorModel {
	return &ErrorModel{
		ErrorModel: huma.ErrorModel{Status: f.Status, Title: http.StatusText(f.Status), Detail: f.Detail},
		Code:       f.Code,
		header:     f.Header(),
		Errors: sliceutil.Map(f.Fields[:min(len(f.Fields), maxProblemDetails)], func(field shop.FieldError) errorDetail {
			return errorDetail{huma.ErrorDetail{Location: field.Field, Message: field.Problem.Error()}, codeOf(field.Problem)}
		}),
	}
}

// problem turns an error into the client's answer, and logs a cause that the client is not shown.
func (s *server) problem(ctx context.Context, operation string, err error) *ErrorModel {
	failure := view.Classify(ctx, err)
	switch failure.Code {
	case view.Unavailable:
		s.Logger.Warn("the API has no database", "operation", operation, "error", err)
	case view.Unexpected:
		s.Logger.Error("an API call failed", "operation", operation, "error", err)
	}
	return showFailure(failure)
}

// httpFailure refuses a request for its form, such as an unknown method or a body that is too large.
// Its code is the one that view gives to that status, or else the name of the status.
func httpFailure(status int, detail string) view.Failure {
	shared := map[int]shop.Code{
		http.StatusUnprocessableEntity: view.InvalidFields, http.StatusRequestEntityTooLarge: view.TooLarge,
		http.StatusInternalServerError: view.Unexpected,
	}
	name := shop.Code(strings.ToLower(strings.ReplaceAll(http.StatusText(status), " ", "_")))
	return view.Failure{Status: status, Code: cmp.Or(shared[status], name), Detail: detail}
}

// convertHumaError makes huma's own refusals match Awda's. It gives them codes, and drops the
// copy of the input that they carry, which may hold a secret or an address.
func convertHumaError(_ huma.Context, _ string, body any) (any, error) {
	original, ok := body.(*huma.ErrorModel)
	if !ok {
		return body, nil
	}
	failure := httpFailure(original.Status, original.Detail)
	for _, detail := range original.Errors {
		failure.Fields.Add(strings.TrimPrefix(detail.Location, "body."), shop.ErrInvalid(detail.Message))
	}
	return showFailure(failure), nil
}

// refuse answers with an error from a middleware. It sets the status through ctx, where the outer middlewares read it.
func (s *server) refuse(ctx huma.Context, err error) {
	problem := s.problem(ctx.Context(), ctx.Operation().OperationID, err)
	ctx.SetHeader("Content-Type", problemType)
	ctx.SetStatus(problem.Status)
	_ = json.NewEncoder(ctx.BodyWriter()).Encode(problem) // a failure means that the client has gone
}

// writeProblem answers with an httpFailure.
func writeProblem(w http.ResponseWriter, status int, detail string) {
	sendProblem(w, showFailure(httpFailure(status, detail)))
}

// sendProblem answers with a problem and its headers, in places where huma does not write the reply.
func sendProblem(w http.ResponseWriter, problem *ErrorModel) {
	maps.Copy(w.Header(), problem.header)
	writeJSON(w, problem.Status, problemType, problem)
}

func writeJSON[Body any](w http.ResponseWriter, status int, contentType string, body Body) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // a failure means that the client has gone
}
