package api

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/longwork"
	"github.com/awda/awda/internal/base/throttle"
	"github.com/awda/awda/internal/integration/outgoing"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

var (
	errNotACartID           = shop.NewProblem("not_a_cart_id", "must be a cart's id")
	errNotAnOverlap         = shop.NewProblem("not_an_overlap", `must be a duration such as "24h"`)
	errUnknownVariant       = shop.NewProblem("unknown_variant", "is not a variant of the policy")
	errIdempotencyKeyReused = shop.NewProblem("idempotency_key_reused", "was used for another request")
)

const (
	problemType       = "application/problem+json"
	maxProblemDetails = 100

	// The usual status for a request whose client did not wait. Only metrics see it.
	statusClientGone = 499
)

// ErrorModel is the body of every refusal: huma's problem document, with a code beside each message.
type ErrorModel struct {
	huma.ErrorModel
	Code   shop.Code     `json:"code,omitempty" example:"invalid_fields" doc:"Names the kind of refusal. Unlike the detail, it is never reworded."`
	Errors []errorDetail `json:"errors,omitempty" doc:"Optional list of individual error details"`

	retryAfter time.Duration
}

// errorDetail is what is wrong with one field.
type errorDetail struct {
	huma.ErrorDetail
	Coded
}

// Coded is the part of a problem that a program can act on or translate.
type Coded struct {
	Code shop.Code         `json:"code" example:"out_of_range" doc:"Names the kind of problem. Unlike the message, it is never reworded."`
	Args map[string]string `json:"args,omitempty" doc:"The parts of the message that vary, as it writes them."`
}

func codeOf(problem *shop.Problem) Coded { return Coded{Code: problem.Code(), Args: problem.Args()} }

// GetHeaders implements [huma.HeadersError].
func (e *ErrorModel) GetHeaders() http.Header {
	if e.Status != http.StatusTooManyRequests {
		return nil
	}
	return http.Header{"Retry-After": {strconv.Itoa(int(math.Ceil(e.retryAfter.Seconds())))}}
}

func newProblem(status int, detail string) *ErrorModel {
	return &ErrorModel{ErrorModel: huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: detail}}
}

func invalidFields(fields shop.FieldErrors) *ErrorModel {
	problem := newProblem(http.StatusUnprocessableEntity, "validation failed")
	problem.Errors = showAll(fields[:min(len(fields), maxProblemDetails)], func(f shop.FieldError) errorDetail {
		return errorDetail{ErrorDetail: huma.ErrorDetail{Location: f.Field, Message: f.Problem.Error()}, Coded: codeOf(f.Problem)}
	})
	return problem
}

// problem translates an error for the client, who never sees an unexpected cause.
func (s *server) problem(ctx context.Context, operation string, err error) *ErrorModel {
	if fields, ok := errors.AsType[shop.FieldErrors](err); ok {
		return invalidFields(fields)
	}
	if throttled, ok := errors.AsType[*shop.ThrottledError](err); ok {
		return tooMany("the store's quota is used up for now", throttled.Wait)
	}
	if exceeded, ok := errors.AsType[*throttle.ExceededError](err); ok {
		return tooMany(exceeded.Error(), exceeded.Wait)
	}
	switch {
	case errors.Is(err, longwork.ErrFull):
		return tooMany(longwork.ErrFull.Error(), longwork.RetryAfter)
	case errors.Is(err, workflow.ErrUnread):
		return newProblem(http.StatusBadGateway, err.Error())
	case errors.Is(err, shop.ErrNotFound):
		return newProblem(http.StatusNotFound, err.Error())
	case errors.Is(err, access.ErrForbidden):
		return newProblem(http.StatusForbidden, err.Error())
	case errors.Is(err, workflow.ErrNotAllowed), errors.Is(err, tenant.ErrOvertaken), errors.Is(err, access.ErrLastOwner),
		errors.Is(err, outgoing.ErrOff), errors.Is(err, outgoing.ErrBusy), errors.Is(err, errKeyInUse):
		return newProblem(http.StatusConflict, err.Error())
	case errors.Is(ctx.Err(), context.Canceled):
		return newProblem(statusClientGone, "the request was cancelled")
	case db.Unavailable(err):
		s.Logger.Warn("the API has no database", "operation", operation, "error", err)
		return newProblem(http.StatusServiceUnavailable, "the database is unavailable; try again later")
	default:
		s.Logger.Error("an API call failed", "operation", operation, "error", err)
		return newProblem(http.StatusInternalServerError, "something went wrong; the server's log has the cause")
	}
}

// refuse answers from a middleware.
func (s *server) refuse(ctx huma.Context, err error) {
	problem := s.problem(ctx.Context(), ctx.Operation().OperationID, err)
	ctx.SetHeader("Content-Type", problemType)
	ctx.SetStatus(problem.Status)                         // the middlewares around this one read the status from ctx
	_ = json.NewEncoder(ctx.BodyWriter()).Encode(problem) // a failure means that the client has gone
}

func tooMany(detail string, wait time.Duration) *ErrorModel {
	problem := newProblem(http.StatusTooManyRequests, detail)
	problem.retryAfter = wait
	return problem
}

// convertHumaError makes huma's own refusals match Awda's. It gives them codes, and drops the
// copy of the input that they carry, which may hold a secret or an address.
func convertHumaError(_ huma.Context, _ string, body any) (any, error) {
	original, ok := body.(*huma.ErrorModel)
	if !ok {
		return body, nil
	}
	problem := newProblem(original.Status, original.Detail)
	for _, detail := range original.Errors[:min(len(original.Errors), maxProblemDetails)] {
		problem.Errors = append(problem.Errors, errorDetail{
			ErrorDetail: huma.ErrorDetail{Location: strings.TrimPrefix(detail.Location, "body."), Message: detail.Message},
			Coded:       codeOf(shop.ErrInvalid(detail.Message)),
		})
	}
	return problem, nil
}

// writeProblem refuses a request that has not reached huma.
func writeProblem(w http.ResponseWriter, status int, detail string) {
	sendProblem(w, newProblem(status, detail))
}

// sendProblem answers with a problem and its headers, where huma does not write the reply.
func sendProblem(w http.ResponseWriter, problem *ErrorModel) {
	maps.Copy(w.Header(), problem.GetHeaders())
	writeJSON(w, problem.Status, problemType, problem)
}
