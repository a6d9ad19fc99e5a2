package view

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/longwork"
	"github.com/awda/awda/internal/base/throttle"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

func TestClassify(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	secret := errors.New(`relation "stores" does not exist`)
	tests := []struct {
		ctx  context.Context
		err  error
		want string // the status, the code and any Retry-After
	}{
		{t.Context(), shop.Refuse("to", shop.ErrRequired), "422 invalid_fields "},
		{t.Context(), fmt.Errorf("cart: %w", shop.ErrNotFound), "404 not_found "},
		{t.Context(), errors.Join(workflow.ErrUnread, shop.ErrNotFound), "502 store_unread "},
		{t.Context(), access.ErrRevoked, "403 revoked "},
		{t.Context(), errors.Join(ErrUnreadableForm, &http.MaxBytesError{}), "413 too_large "},
		{t.Context(), &shop.ThrottledError{Wait: 1500 * time.Millisecond}, "429 store_quota 2"},
		{t.Context(), &throttle.ExceededError{Wait: time.Minute}, "429 rate_limited 60"},
		{t.Context(), longwork.ErrFull, "429 queue_full 30"},
		{t.Context(), secret, "500 unexpected "},
		{cancelled, secret, "499 cancelled "},
		{cancelled, workflow.ErrMovedOn, "409 moved_on "},
		{cancelled, workflow.ErrNotAllowed, "409 not_allowed "},
	}
	for _, test := range tests {
		failure := Classify(test.ctx, test.err)
		if got := fmt.Sprintf("%d %s %s", failure.Status, failure.Code, failure.Header().Get("Retry-After")); got != test.want {
			t.Errorf("%v: got %q, want %q", test.err, got, test.want)
		}
		if failure.Detail == "" || failure.Detail == secret.Error() {
			t.Errorf("%v: the detail is %q", test.err, failure.Detail)
		}
	}
}

func TestTheReferenceNamesEveryCode(t *testing.T) {
	page, err := os.ReadFile("../../../docs/reference/api.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, code := range Codes() {
		if code != Cancelled && !strings.Contains(string(page), "`"+string(code)+"`") { // no client sees that one
			t.Errorf("docs/reference/api.md lacks %s", code)
		}
	}
}
