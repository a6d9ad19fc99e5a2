package console

import (
	"maps"
	"net/http"

	"github.com/awda/awda/internal/web/view"
)

// fail answers with an error. If the visitor can correct it, the form is shown again with what they typed. Otherwise a
// page explains it.
func (v *visit) fail(err error, redisplay handler) {
	failure := view.Classify(v.ctx, err)
	switch failure.Code {
	case view.StoreUnread:
		v.Logger.Warn("the console cannot reach a store", "store", v.store.ID, "error", err)
	case view.Unexpected:
		v.Logger.Error("a page of the console failed", "store", v.store.ID, "error", err)
	case view.Cancelled:
		// The change may have been made all the same, and only a status outside 4xx puts it in the audit log.
		failure.Status, failure.Code = http.StatusServiceUnavailable, view.Unavailable
	}
	maps.Copy(v.w.Header(), failure.Header())
	status := failure.Status
	v.status, v.problems = status, failure.Fields
	v.notice = notice{Text: v.t("error." + string(failure.Code)), Tone: bad}
	switch {
	case status == http.StatusUnauthorized:
		err = showSignIn(v)
	case redisplay != nil && status != http.StatusNotFound && status != http.StatusForbidden:
		err = redisplay(v)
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
