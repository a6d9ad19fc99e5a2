package api

import (
	"context"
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

const (
	maxProblemDetails = 100

	// The usual status for a request whose client did not wait. Only metrics see it.
	statusClientGone = 499
)

// problem translates an error for the client, who never sees an unexpected cause.
func (s *server) problem(ctx context.Context, operation string, err error) huma.StatusError {
	if fields, ok := errors.AsType[shop.FieldErrors](err); ok {
		return huma.Error422UnprocessableEntity("validation failed", showAll(fields, func(f shop.FieldError) error {
			return &huma.ErrorDetail{Location: f.Field, Message: f.Problem}
		})...)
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
		return huma.Error502BadGateway(err.Error())
	case errors.Is(err, shop.ErrNotFound):
		return huma.Error404NotFound(err.Error())
	case errors.Is(err, access.ErrForbidden):
		return huma.Error403Forbidden(err.Error())
	case errors.Is(err, workflow.ErrNotAllowed), errors.Is(err, tenant.ErrOvertaken), errors.Is(err, access.ErrLastOwner),
		errors.Is(err, outgoing.ErrOff), errors.Is(err, outgoing.ErrBusy), errors.Is(err, errKeyInUse):
		return huma.Error409Conflict(err.Error())
	case errors.Is(ctx.Err(), context.Canceled):
		return huma.NewError(statusClientGone, "the request was cancelled")
	case db.Unavailable(err):
		s.Logger.Warn("the API has no database", "operation", operation, "error", err)
		return huma.Error503ServiceUnavailable("the database is unavailable; try again later")
	default:
		s.Logger.Error("an API call failed", "operation", operation, "error", err)
		return huma.Error500InternalServerError("something went wrong; the server's log has the cause")
	}
}

// refuse answers from a middleware.
func (s *server) refuse(ctx huma.Context, err error) {
	problem := s.problem(ctx.Context(), ctx.Operation().OperationID, err)
	_ = huma.WriteErr(s.api, ctx, problem.GetStatus(), problem.Error()) // a failure means that the client has gone
}

// limited is a 429 that says how long to wait.
type limited struct {
	*huma.ErrorModel
	wait time.Duration
}

func tooMany(detail string, wait time.Duration) huma.StatusError {
	const status = http.StatusTooManyRequests
	return limited{&huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: detail}, wait}
}

// GetHeaders implements [huma.HeadersError].
func (l limited) GetHeaders() http.Header {
	return http.Header{"Retry-After": {strconv.Itoa(int(math.Ceil(l.wait.Seconds())))}}
}

// tidyProblem makes huma's own refusals match ours. They would otherwise echo
// the input, with any secret or address in it.
func tidyProblem(_ huma.Context, _ string, body any) (any, error) {
	if problem, ok := body.(*huma.ErrorModel); ok {
		problem.Errors = problem.Errors[:min(len(problem.Errors), maxProblemDetails)]
		for _, detail := range problem.Errors {
			detail.Location, detail.Value = strings.TrimPrefix(detail.Location, "body."), nil
		}
	}
	return body, nil
}

// writeProblem refuses a request that has not reached huma.
func writeProblem(w http.ResponseWriter, status int, detail string) {
	sendProblem(w, huma.NewError(status, detail))
}

// sendProblem answers with a problem and its headers, where huma does not write the reply.
func sendProblem(w http.ResponseWriter, problem huma.StatusError) {
	if withHeaders, ok := errors.AsType[huma.HeadersError](problem); ok {
		maps.Copy(w.Header(), withHeaders.GetHeaders())
	}
	writeJSON(w, problem.GetStatus(), "application/problem+json", problem)
}
