package api

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/web/view"
)

// callState is what the middlewares and the handler of one request share.
type callState struct {
	access.Caller
	skipAudit bool
}

type callKey struct{}

func callStateOf(ctx context.Context) *callState {
	c, _ := ctx.Value(callKey{}).(*callState) // authenticate has put it there
	return c
}

func callerOf(ctx context.Context) access.Caller { return callStateOf(ctx).Caller }

func actorOf(ctx context.Context) string { return callerOf(ctx).Actor() }

// skipAudit keeps a successful call out of the audit log.
func skipAudit(ctx context.Context) { callStateOf(ctx).skipAudit = true }

func (s *server) authenticate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch caller, err := s.Access.ByKey(r.Context(), bearerToken(r)); {
		case errors.Is(err, access.ErrUnknown):
			askForToken(w, r)
		case err != nil:
			sendProblem(w, s.problem(r.Context(), "authenticate", err))
		default:
			next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callKey{}, &callState{Caller: caller})))
		}
	})
}

// authorize checks that the caller's role allows the operation, before the input is read. It also records the call in
// the audit log.
func (s *server) authorize(ctx huma.Context, next func(huma.Context)) {
	c := callStateOf(ctx.Context())
	err := s.Access.Perform(ctx.Context(), access.Request{
		Caller: c.Caller, Operation: access.Operation(ctx.Operation().OperationID), Store: storeOf(ctx.Context()).ID,
		Subject: cmp.Or(ctx.Param("id"), ctx.Param("channel"), ctx.Param("version"), ctx.Param("step")),
	}, func(audited context.Context) access.Result {
		next(huma.WithContext(ctx, audited))
		return access.ResultOf(ctx.Status(), c.skipAudit)
	})
	if err != nil {
		s.refuse(ctx, err)
	}
}

func askForToken(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	sendProblem(w, showFailure(view.Classify(r.Context(), access.ErrUnknown)))
}

// RequireToken answers 401 unless the request bears one of the tokens. An empty
// token matches nothing.
func RequireToken(next http.Handler, tokens ...string) http.Handler {
	// Digests are compared, so that the time taken does not tell a token's length.
	var digests [][sha256.Size]byte
	for _, token := range tokens {
		if token != "" {
			digests = append(digests, sha256.Sum256([]byte(token)))
		}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		given, matches := sha256.Sum256([]byte(bearerToken(r))), 0
		for _, digest := range digests {
			matches |= subtle.ConstantTimeCompare(given[:], digest[:])
		}
		if matches == 0 {
			askForToken(w, r)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func bearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}
