package fakesalla

import (
	"cmp"
	"net/http"
	"slices"
	"time"
)

// RefreshResult is what came of one attempt to refresh, whether or not its reply arrived.
type RefreshResult string

// The results. Only the first two change anything.
const (
	Refreshed        RefreshResult = "ok"
	InvalidGrant     RefreshResult = "invalid_grant" // a reuse, which revokes every token
	InvalidClient    RefreshResult = "invalid_client"
	InvalidGrantType RefreshResult = "unsupported_grant_type"
	Intercepted      RefreshResult = "intercepted" // by a fault from BeforeRefresh
)

// BeforeRefresh sets a hook that runs before a refresh token is spent, or removes
// it if nil. It may block and may use the Shop. If it returns a fault, the token
// stays unspent and the hook of OnCall does not run.
func (s *Shop) BeforeRefresh(hook func() *Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.beforeRefresh = hook
}

// Refreshes returns the result of each attempt to refresh, oldest first.
func (s *Shop) Refreshes() []RefreshResult {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refreshes)
}

func (s *Salla) refresh(w http.ResponseWriter, r *http.Request) {
	var refusal RefreshResult
	switch {
	case r.PostFormValue("client_id") != s.clientID, r.PostFormValue("client_secret") != s.clientSecret:
		refusal = InvalidClient
	case r.PostFormValue("grant_type") != "refresh_token":
		refusal = InvalidGrantType
	}
	token := r.PostFormValue("refresh_token")
	owner := s.owner(token)
	if owner == nil {
		s.send(w, cmp.Or(refusal, InvalidGrant).response())
		return
	}

	call := Call{Kind: Refresh, At: s.now()}
	if fault := owner.intercept(&call); fault != nil {
		owner.finish(w, r, &call, fault.response(http.Header{}))
		return
	}
	answer := owner.redeem(token, refusal, s.now())
	if fault := owner.begin(&call); fault != nil {
		answer = fault.response(http.Header{})
	}
	owner.finish(w, r, &call, answer)
}

// intercept runs the hook of BeforeRefresh, and records the call if that ends it.
func (s *Shop) intercept(call *Call) *Fault {
	s.mu.Lock()
	hook := s.beforeRefresh
	s.mu.Unlock()
	if hook == nil {
		return nil
	}
	fault := hook()
	if fault != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.calls, s.refreshes = append(s.calls, call), append(s.refreshes, Intercepted)
	}
	return fault
}

// redeem spends a refresh token and issues a new pair, unless the request has already been
// refused. Earlier access tokens stay valid until they expire.
func (s *Shop) redeem(token string, refusal RefreshResult, now time.Time) response {
	s.mu.Lock()
	defer s.mu.Unlock()
	if refusal == "" && token != s.access.refreshToken {
		refusal = InvalidGrant
		s.access.revoke()
	}
	s.refreshes = append(s.refreshes, cmp.Or(refusal, Refreshed))
	if refusal != "" {
		return refusal.response()
	}
	grant, lifetime := s.issue(now)
	grant.ExpiresIn = int64(lifetime / time.Second)
	return response{status: http.StatusOK, body: encode(grant)}
}

func (r RefreshResult) response() response {
	status := http.StatusUnauthorized
	if r == InvalidGrantType {
		status = http.StatusBadRequest
	}
	return response{status: status, body: encode(map[string]RefreshResult{"error": r})}
}
