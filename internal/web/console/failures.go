package console

import (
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
	"github.com/awda/awda/internal/integration/outgoing"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// fail shows a form again if its sender can mend the cause, and otherwise a page
// that explains it.
func (v *visit) fail(err error, again handler) {
	status, key := v.classify(err)
	v.status, v.notice = status, notice{Text: v.words().say("error." + key), Tone: bad}
	v.problems, _ = errors.AsType[shop.FieldErrors](err)
	switch {
	case status == http.StatusUnauthorized:
		err = showSignIn(v)
	case again != nil && status != http.StatusNotFound && status != http.StatusForbidden:
		err = again(v)
	}
	if err == nil {
		return
	}
	text := v.notice.Text
	v.notice = notice{}
	if err := v.show("failure", text); err != nil {
		v.Logger.Error("the console cannot show a failure", "error", err)
		http.Error(v.w, http.StatusText(status), status)
	}
}

func (v *visit) classify(err error) (status int, key string) {
	switch {
	case is[shop.FieldErrors](err):
		return http.StatusUnprocessableEntity, "fields"
	case is[*http.MaxBytesError](err), errors.Is(err, importfile.ErrTooLarge):
		return http.StatusRequestEntityTooLarge, "too_large"
	case is[*bodylimit.Error](err), errors.Is(err, multipart.ErrMessageTooLarge):
		return http.StatusRequestEntityTooLarge, "too_many_fields"
	case errors.Is(err, errUnreadable):
		return http.StatusBadRequest, "unreadable"
	case errors.Is(err, access.ErrUnknown):
		return http.StatusUnauthorized, "signed_out"
	case errors.Is(err, access.ErrRevoked):
		return http.StatusForbidden, "revoked"
	case errors.Is(err, access.ErrForbidden):
		return http.StatusForbidden, "forbidden"
	case errors.Is(err, access.ErrUnverified), errors.Is(err, workflow.ErrUnread):
		v.Logger.Warn("the console cannot reach a store", "store", v.store.ID, "error", err)
		return http.StatusBadGateway, "store_unread"
	case errors.Is(err, shop.ErrNotFound):
		return http.StatusNotFound, "not_found"
	case errors.Is(err, workflow.ErrNotAllowed):
		return http.StatusConflict, "moved_on"
	case errors.Is(err, tenant.ErrOvertaken):
		return http.StatusConflict, "overtaken"
	case errors.Is(err, access.ErrLastOwner):
		return http.StatusConflict, "last_owner"
	case errors.Is(err, outgoing.ErrOff):
		return http.StatusConflict, "endpoint_off"
	case errors.Is(err, outgoing.ErrBusy):
		return http.StatusConflict, "delivery_busy"
	case errors.Is(err, longwork.ErrFull):
		v.w.Header().Set("Retry-After", strconv.Itoa(int(longwork.RetryAfter.Seconds())))
		return http.StatusTooManyRequests, "queue_full"
	case is[*shop.ThrottledError](err):
		return http.StatusTooManyRequests, "quota"
	case db.Unavailable(err), errors.Is(v.ctx.Err(), context.Canceled):
		return http.StatusServiceUnavailable, "unavailable"
	}
	if exceeded, ok := errors.AsType[*throttle.ExceededError](err); ok {
		v.w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(float64(exceeded.Wait)/float64(time.Second)))))
		return http.StatusTooManyRequests, "too_often"
	}
	v.Logger.Error("a page of the console failed", "store", v.store.ID, "error", err)
	return http.StatusInternalServerError, "unexpected"
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// renamed moves an error's problems to the fields of a form, by a function of their names.
func renamed(err error, rename func(string) string) error {
	problems, ok := errors.AsType[shop.FieldErrors](err)
	if !ok {
		return err
	}
	return shop.FieldErrors(sliceutil.Map(problems, func(p shop.FieldError) shop.FieldError {
		return shop.FieldError{Field: rename(p.Field), Problem: p.Problem}
	}))
}

func under(prefix string) func(string) string {
	return func(field string) string { return prefix + field }
}
