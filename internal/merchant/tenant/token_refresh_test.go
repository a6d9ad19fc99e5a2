package tenant_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/testrig"
	"github.com/awda/awda/shop"
)

var errNoAnswer = errors.New("no answer")

func TestTokenIsRefreshedThreeDaysEarly(t *testing.T) {
	r := newTokenRig(t)
	r.keepTokens(r.config, r.issue, neverDown)
	r.pass(refreshAge - time.Second)
	r.wantState("ok() first")
	r.pass(time.Second)
	grant, err := r.stores.Grant(t.Context(), "a")
	assert.NoError(r, err)
	want(r.rig, "the grant", grant, shop.Grant{AccessToken: "first+", ExpiresAt: r.Now().Add(tokenLifetime), Scopes: []string{"carts.read"}})
	r.pass(refreshAge)
	r.wantState("ok() first++")
	want(r.rig, "hashed tokens", r.Count(`spent_refresh_tokens WHERE token_hash NOT LIKE '%first%'`), 2)
	r.wantLog()
	r.wantAlerts()
}

func TestShortTokenIsRefreshedAtHalfItsLife(t *testing.T) {
	r := newTokenRig(t)
	r.Advance(time.Second)
	brief := r.authorization("brief")
	brief.Grant.ExpiresAt = r.Now().Add(time.Hour)
	r.apply("a", brief)
	r.keepTokens(r.config, r.issue, neverDown)
	r.pass(29 * time.Minute)
	r.wantState("ok() brief")
	r.pass(time.Minute)
	r.wantState("ok() brief+")
}

func TestTokenWithNoRefreshTokenServesUntilItExpires(t *testing.T) {
	r := newTokenRig(t)
	r.Advance(time.Second)
	lone := r.authorization("lone")
	lone.Grant.RefreshToken = ""
	r.apply("a", lone)
	r.keepTokens(r.config, r.issue, neverDown)
	r.pass(tokenLifetime - time.Second)
	r.wantState("ok() lone")
	r.pass(time.Second)
	r.wantState("reauthorize(token_invalid) none")
	want(r.rig, "refreshes", r.uses(), 0)
}

func TestNoRefreshStartsWhileThePlatformIsDown(t *testing.T) {
	r := newTokenRig(t)
	var (
		asked atomic.Int64
		up    atomic.Bool
	)
	r.Advance(tokenLifetime)
	r.keepTokens(r.config, r.issue, func(context.Context) (bool, error) {
		if asked.Add(1)%2 == 0 && !up.Load() {
			return false, errors.New("cannot tell")
		}
		return !up.Load(), nil
	})
	assert.Eventually(r, "several looks", func() bool { return asked.Load() > 4 })
	r.wantState("ok() wait")
	want(r.rig, "intents", r.Count(`spent_refresh_tokens`), 0)
	up.Store(true)
	r.pass(0)
	r.wantState("ok() first+")
}

func TestRacingProcessesUseEachRefreshTokenOnce(t *testing.T) {
	const others, rounds = 12, 4
	r := newTokenRig(t)
	for i := range others {
		r.apply(shop.StoreID(fmt.Sprint("store ", i)), r.authorization(fmt.Sprint("token ", i)))
	}
	r.keepTokens(r.config, r.issue, neverDown)
	r.keepTokens(r.config, r.issue, neverDown)
	for range rounds {
		r.pass(refreshAge)
	}
	want(r.rig, "refreshes", r.uses(), (others+1)*rounds)
	want(r.rig, "alerts", r.Count(`alerts`), 0)
	r.wantState("ok() first++++")
}

func TestUnspentRefreshIsRetriedWithBackoff(t *testing.T) {
	r := newTokenRig(t)
	var tries atomic.Int64
	r.keepTokens(r.config, func(ctx context.Context, token string) (shop.Grant, error) {
		if tries.Add(1) <= 2 {
			return shop.Grant{}, fmt.Errorf("dial: %w", shop.ErrRefreshUnspent)
		}
		return r.issue(ctx, token)
	}, neverDown)
	r.pass(refreshAge)
	r.pass(retryBase * 3 / 2)
	r.pass(retryBase * 3 / 2)
	want(r.rig, "tries", tries.Load(), 2)
	r.wantState("ok() first")
	r.wantAlerts(alert.RefreshFailing)
	r.pass(retryBase)
	r.wantState("ok() first+")
	r.wantAlerts()
}

func TestUnknownRefreshIsNotRepeated(t *testing.T) {
	r := newTokenRig(t)
	impatient := r.config
	impatient.Lease = time.Second
	r.keepTokens(impatient, func(ctx context.Context, token string) (shop.Grant, error) {
		_, err := r.issue(ctx, token)
		<-ctx.Done()
		return shop.Grant{}, errors.Join(err, ctx.Err())
	}, neverDown)
	r.pass(refreshAge)
	r.pass(3*day - time.Second)
	r.wantState("ok() first")
	r.wantAlerts(alert.RefreshUnknown)
	r.pass(time.Second)
	r.wantState("reauthorize(token_invalid) none")
	r.wantAlerts(alert.Reauthorize, alert.RefreshUnknown)

	r.apply("a", r.authorization("second"))
	r.wantState("ok() second")
	r.wantAlerts()
	want(r.rig, "refreshes", r.uses(), 1)
}

func TestRefreshThatBringsNothingUsableAsksToReauthorize(t *testing.T) {
	for state, failure := range map[string]error{
		"reauthorize(grant_revoked) none": shop.ErrGrantRevoked,
		"reauthorize(token_invalid) none": nil,
	} {
		r := newTokenRig(t)
		r.keepTokens(r.config, func(context.Context, string) (shop.Grant, error) {
			return shop.Grant{AccessToken: "expired", RefreshToken: "next", ExpiresAt: r.Now()}, failure
		}, neverDown)
		r.pass(refreshAge)
		r.wantState(state)
		r.wantAlerts(alert.Reauthorize)
	}
}

// cutCommits ends the session of each transaction that makes a matching write,
// as it commits.
func (r *tokenRig) cutCommits(write, when string) {
	r.Exec(`
		CREATE SEQUENCE cuts;
		CREATE FUNCTION cut() RETURNS trigger LANGUAGE plpgsql AS $$
		BEGIN PERFORM nextval('cuts'), pg_terminate_backend(pg_backend_pid()), pg_sleep(10); RETURN NULL; END $$;
		CREATE CONSTRAINT TRIGGER cut AFTER ` + write + ` INITIALLY DEFERRED FOR EACH ROW WHEN (` + when + `) EXECUTE FUNCTION cut()`)
}

func (r *tokenRig) awaitCut() {
	assert.Eventually(r, "a cut session", func() bool { return r.Count(`cuts WHERE is_called`) == 1 })
}

func (r *tokenRig) cutSaves() { r.cutCommits("UPDATE ON stores", "new.refreshed_at IS NOT NULL") }

func (r *tokenRig) stopCutting() { r.Exec(`DROP FUNCTION cut CASCADE`) }

func TestLostProcessNeverCausesASecondUse(t *testing.T) {
	// lose runs a process with a short lease until it has met its end.
	lose := func(r *tokenRig, refresh refreshFunc, awaitEnd func()) {
		doomed := r.config
		doomed.Lease = 300 * time.Millisecond
		stop := r.keepTokens(doomed, refresh, neverDown)
		awaitEnd()
		stop()
	}
	loseInCall := func(r *tokenRig, first refreshFunc) {
		ended := make(chan struct{})
		lose(r, func(ctx context.Context, token string) (shop.Grant, error) {
			defer runtime.Goexit()
			defer close(ended)
			return first(ctx, token)
		}, func() { <-ended })
	}
	unknown := []alert.Kind{alert.RefreshUnknown}
	for step, test := range map[string]struct {
		lose         func(*tokenRig)
		uses         int
		then, atLast string
		alerts       []alert.Kind
	}{
		"before the intent": {func(r *tokenRig) {
			r.cutCommits("INSERT ON spent_refresh_tokens", "true")
			lose(r, r.issue, r.awaitCut)
			r.stopCutting()
		}, 1, "ok() first+", "ok() first+", nil},
		"after the intent": {func(r *tokenRig) {
			loseInCall(r, func(context.Context, string) (shop.Grant, error) { return shop.Grant{}, nil })
		}, 0, "ok() first", "reauthorize(token_invalid) none", unknown},
		"after the call": {func(r *tokenRig) {
			loseInCall(r, r.issue)
		}, 1, "ok() first", "reauthorize(token_invalid) none", unknown},
		"during the save": {func(r *tokenRig) {
			r.cutSaves()
			lose(r, r.issue, r.awaitCut)
			r.stopCutting()
		}, 1, "ok() first", "reauthorize(token_invalid) none", unknown},
	} {
		t.Run(step, func(t *testing.T) {
			r := newTokenRig(t)
			r.Advance(refreshAge)
			test.lose(r)
			r.keepTokens(r.config, r.issue, neverDown)
			r.pass(0)
			r.wantState(test.then)
			r.wantAlerts(test.alerts...)
			r.pass(3 * day)
			r.wantState(test.atLast)
			want(r.rig, "refreshes", r.uses(), test.uses)
		})
	}
}

func TestNewPairIsSavedThroughADatabaseOutage(t *testing.T) {
	r := newTokenRig(t)
	r.cutSaves()
	r.Advance(refreshAge)
	r.keepTokens(r.config, r.issue, neverDown)
	r.awaitCut()
	r.stopCutting()
	r.pass(0)
	r.wantState("ok() first+")
	r.wantAlerts()
}

func TestResultThatOutlivesItsLeaseStillCounts(t *testing.T) {
	for state, result := range map[string]error{
		"ok() first+":                     nil,
		"ok() wait":                       shop.ErrRefreshUnspent,
		"reauthorize(token_invalid) none": errNoAnswer,
	} {
		r := newTokenRig(t)
		finish := r.startBlockedRefresh()
		r.Exec(`UPDATE stores SET refresh_lease_until = now()`)
		stop := r.keepTokens(r.config, r.issue, neverDown)
		r.pass(3 * day)
		stop()
		r.wantState("reauthorize(token_invalid) none")
		finish(result)
		r.wantState(state)
	}
}

func TestWhatComesDuringARefreshOutranksItsResult(t *testing.T) {
	for state, meanwhile := range map[string]func(*tokenRig){
		"ok() second":                     func(r *tokenRig) { r.apply("a", r.authorization("second")) },
		"uninstalled() none":              func(r *tokenRig) { r.apply("a", shop.Uninstalled{At: r.Now()}) },
		"reauthorize(scope_missing) none": func(r *tokenRig) { r.refuse("first", shop.ScopeMissing) },
	} {
		for _, result := range []error{nil, shop.ErrGrantRevoked, shop.ErrRefreshUnspent} {
			r := newTokenRig(t)
			finish := r.startBlockedRefresh()
			meanwhile(r)
			finish(result)
			r.wantState(state)
			want(r.rig, "other alerts", r.Count(`alerts WHERE kind <> 'reauthorize'`), 0)
		}
	}
}

func TestLateAuthorizationKeepsRefreshedTokens(t *testing.T) {
	r := newTokenRig(t)
	resent := r.authorization("first")
	r.Advance(time.Hour)
	late := r.authorization("late")
	finish := r.startBlockedRefresh()
	r.apply("a", resent)
	r.apply("a", shop.Authorized{At: testrig.Start.Add(time.Minute), Grant: resent.Grant})
	finish(nil)
	for _, event := range []shop.Event{resent, late, r.authorization("first")} {
		r.apply("a", event)
		r.wantState("ok() first+")
	}
}

func TestSpentRefreshTokenDoesNotComeBackAfterAnUninstall(t *testing.T) {
	r := newTokenRig(t)
	r.keepTokens(r.config, r.issue, neverDown)
	r.pass(refreshAge)
	r.apply("a", shop.Uninstalled{At: r.Now()})
	r.Advance(time.Second)
	r.apply("a", r.authorization("first"))
	r.pass(refreshAge)
	r.wantState("ok() first")
	r.wantAlerts()
	want(r.rig, "refreshes", r.uses(), 1)
}
