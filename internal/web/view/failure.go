package view

import (
	"cmp"
	"context"
	"errors"
	"math"
	"mime/multipart"
	"net/http"
	"strconv"
	"time"

	"github.com/awda/awda/internal/base/bodylimit"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/longwork"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/base/throttle"
	"github.com/awda/awda/internal/consent/importfile"
	"github.com/awda/awda/internal/integration/incoming"
	"github.com/awda/awda/internal/integration/outgoing"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/merchant/season"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/message/conversation"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// The codes that the API or the console treats specially. The others are in the table of classes.
const (
	InvalidFields   shop.Code = "invalid_fields"
	Unauthenticated shop.Code = "unauthenticated"
	TooLarge        shop.Code = "too_large"
	StoreUnread     shop.Code = "store_unread"
	Cancelled       shop.Code = "cancelled"
	Unavailable     shop.Code = "unavailable"
	Unexpected      shop.Code = "unexpected"
)

// statusClientGone is the usual status for a request whose client did not wait. Only the metrics see it.
const statusClientGone = 499

// ErrUnreadableForm reports a form that is malformed, or that holds something other than text.
var ErrUnreadableForm = errors.New("the form cannot be read")

// ErrKeyInUse refuses a repeat of a request whose first reply is not known.
var ErrKeyInUse = errors.New("the first request under this Idempotency-Key is still running, broke off, or lost its reply " +
	"to an erasure; if this lasts, see whether it took effect before using a new key")

// Failure is an error as the client is told of it.
type Failure struct {
	Status int
	Code   shop.Code
	Detail string // in English; it never holds an unexpected cause
	Fields shop.FieldErrors

	wait time.Duration
}

// Header returns the headers that belong to the answer.
func (f Failure) Header() http.Header {
	if f.Status != http.StatusTooManyRequests {
		return nil
	}
	return http.Header{"Retry-After": {strconv.Itoa(int(math.Ceil(f.wait.Seconds())))}}
}

// A class is a kind of error, and how it is answered.
type class struct {
	matches func(error) bool
	status  int
	code    shop.Code
	detail  string // if it is empty, the error's own text is shown
}

// The first class that matches an error counts.
var classes = append([]class{
	{ofType[shop.FieldErrors], http.StatusUnprocessableEntity, InvalidFields, "validation failed"},
	{ofType[*http.MaxBytesError], http.StatusRequestEntityTooLarge, TooLarge, ""},
	{is(importfile.ErrTooLarge), http.StatusRequestEntityTooLarge, TooLarge, ""},
	{ofType[*bodylimit.Error], http.StatusRequestEntityTooLarge, "too_many_fields", ""},
	{is(multipart.ErrMessageTooLarge), http.StatusRequestEntityTooLarge, "too_many_fields", ""},
	{is(ErrUnreadableForm), http.StatusBadRequest, "unreadable", ""},

	{ofType[*shop.ThrottledError], http.StatusTooManyRequests, "store_quota", "the store's quota is used up for now"},
	{ofType[*throttle.ExceededError], http.StatusTooManyRequests, "rate_limited", ""},
	{is(longwork.ErrFull), http.StatusTooManyRequests, "queue_full", longwork.ErrFull.Error()},

	{is(access.ErrUnknown), http.StatusUnauthorized, Unauthenticated, "the Authorization header must hold a valid bearer token"},
	{is(access.ErrRevoked), http.StatusForbidden, "revoked", ""},
	{is(access.ErrForbidden), http.StatusForbidden, "forbidden", ""},
	{is(access.ErrUnverified), http.StatusBadGateway, StoreUnread, ""},
	{is(workflow.ErrUnread), http.StatusBadGateway, StoreUnread, ""},
	{is(shop.ErrNotFound), http.StatusNotFound, "not_found", ""},

	{is(workflow.ErrMovedOn), http.StatusConflict, "moved_on", ""},
	{is(workflow.ErrNotAllowed), http.StatusConflict, "not_allowed", ""},
	{is(tenant.ErrOvertaken), http.StatusConflict, "overtaken", ""},
	{is(tenant.ErrTestEnded), http.StatusConflict, "test_ended", ""},
	{is(season.ErrChanged), http.StatusConflict, "season_changed", ""},
	{is(season.ErrNotAllowed), http.StatusConflict, "season_state", ""},
	{is(tenant.ErrNotGuarded), http.StatusConflict, "not_guarded", ""},
	{is(access.ErrLastOwner), http.StatusConflict, "last_owner", ""},
	{is(outgoing.ErrOff), http.StatusConflict, "endpoint_off", ""},
	{is(outgoing.ErrBusy), http.StatusConflict, "delivery_busy", ""},
	{is(incoming.ErrMappingChanged), http.StatusConflict, "mapping_changed", ""},
	{is(ErrKeyInUse), http.StatusConflict, "key_in_use", ""},

	{is(conversation.ErrMovedOn), http.StatusConflict, "conversation_moved_on", ""},
	{is(providers.ErrMediaGone), http.StatusGone, "media_gone", ""},
	{is(providers.ErrMediaTooLarge), http.StatusBadGateway, "media_too_large", "the file is over 16 MB"},
	{is(conversation.ErrMediaUnread), http.StatusBadGateway, "media_unread", ""},
}, sliceutil.Map(conversation.Refusals(), func(r conversation.Refusal) class {
	return class{is(r), http.StatusConflict, shop.Code(r), ""}
})...)

func is(target error) func(error) bool {
	return func(err error) bool { return errors.Is(err, target) }
}

func ofType[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// Classify says how to answer a request that failed with an error. The context is the request's.
func Classify(ctx context.Context, err error) Failure {
	for _, c := range classes {
		if c.matches(err) {
			return c.failure(err)
		}
	}
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return Failure{Status: statusClientGone, Code: Cancelled, Detail: "the request was cancelled"}
	case db.Unavailable(err):
		return Failure{Status: http.StatusServiceUnavailable, Code: Unavailable, Detail: "the database is unavailable; try again later"}
	}
	return Failure{Status: http.StatusInternalServerError, Code: Unexpected, Detail: "something went wrong; the server's log has the cause"}
}

func (c class) failure(err error) Failure {
	f := Failure{Status: c.status, Code: c.code, Detail: cmp.Or(c.detail, err.Error())}
	f.Fields, _ = errors.AsType[shop.FieldErrors](err)
	if throttled, ok := errors.AsType[*shop.ThrottledError](err); ok {
		f.wait = throttled.Wait
	} else if exceeded, ok := errors.AsType[*throttle.ExceededError](err); ok {
		f.Detail, f.wait = exceeded.Error(), exceeded.Wait
	} else if errors.Is(err, longwork.ErrFull) {
		f.wait = longwork.RetryAfter
	}
	return f
}

// Codes lists every code that Classify may return.
func Codes() []shop.Code {
	return append(sliceutil.Map(classes, func(c class) shop.Code { return c.code }), Cancelled, Unavailable, Unexpected)
}
