package tenant_test

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

func TestInvalidTokenIsRefreshedAtOnceButNotInALoop(t *testing.T) {
	r := newTokenRig(t)
	r.refuse("first", shop.TokenInvalid)
	r.wantState("ok() wait")
	r.keepTokens(r.config, r.issue, neverDown)
	r.pass(0)
	r.refuse("first", shop.TokenInvalid)
	r.wantState("ok() first+")

	r.pass(day)
	r.refuse("first+", shop.TokenInvalid)
	r.pass(0)
	r.wantState("ok() first++")
	r.refuse("first++", shop.TokenInvalid)
	r.pass(tokenLifetime)
	r.wantState("reauthorize(token_invalid) none")
	want(r.rig, "refreshes", r.uses(), 2)
}

func TestFinalRefusalLastsUntilANewAuthorization(t *testing.T) {
	for _, why := range []shop.Refusal{shop.ScopeMissing, shop.UserDeleted, shop.GrantRevoked} {
		t.Run(string(why), func(t *testing.T) {
			r := newTokenRig(t)
			resent := r.authorization("first")
			r.keepTokens(r.config, r.issue, neverDown)
			r.refuse("another", why)
			r.wantState("ok() first")

			r.refuse("first", why)
			r.refuse("first", shop.UserInactive)
			r.refuse("first", shop.TokenInvalid)
			r.apply("a", resent)
			r.pass(tokenLifetime)
			r.wantState("reauthorize(" + string(why) + ") none")
			r.wantAlerts(alert.Reauthorize)
			want(r.rig, "refreshes", r.uses(), 0)

			r.apply("a", r.authorization("second"))
			r.wantState("ok() second")
			r.wantAlerts()
			r.wantLog("awda connection reauthorize: "+string(why), "store connection ok")
		})
	}
}

func TestUnknownRefusalChangesNothing(t *testing.T) {
	r := newTokenRig(t)
	if r.stores.Refused(t.Context(), "a", "first", "whim") == nil {
		t.Error("the refusal was taken")
	}
	r.wantState("ok() first")
}

func TestUninstallResolvesTheTokenAlerts(t *testing.T) {
	r := newTokenRig(t)
	r.startBlockedRefresh()(errNoAnswer)
	r.refuse("first", shop.TokenInvalid)
	r.wantAlerts(alert.Reauthorize, alert.RefreshUnknown)
	r.apply("a", shop.Uninstalled{At: r.Now()})
	r.refuse("", shop.UserDeleted)
	r.wantState("uninstalled() none")
	r.wantAlerts()
}

func TestInactiveUserIsProbedHourlyAndComesBack(t *testing.T) {
	r := newTokenRig(t)
	var (
		probes atomic.Int64
		active atomic.Bool
	)
	r.refuse("first", shop.UserInactive)
	r.keepTokens(r.config, r.issue, neverDown)
	r.keepProfiles(func(shop.StoreID) (shop.Profile, error) {
		if probes.Add(1); !active.Load() {
			return shop.Profile{}, errors.New("the user is inactive")
		}
		return shop.Profile{}, nil
	})
	for halfHours := range int64(5) {
		r.settle()
		want(r.rig, "probes", probes.Load(), halfHours/2)
		r.Advance(30 * time.Minute)
	}
	r.wantState("reauthorize(user_inactive) first")
	r.pass(refreshAge)
	r.settle()
	r.wantState("reauthorize(user_inactive) first+")
	r.wantAlerts(alert.Reauthorize)

	active.Store(true)
	r.Advance(time.Hour)
	r.settle()
	r.wantState("ok() first+")
	r.wantAlerts()
	r.wantLog("awda connection reauthorize: user_inactive", "awda connection ok")
	r.wantAnnouncements(1)
}

func TestProfileReadThatBeganBeforeARefusalDoesNotUndoIt(t *testing.T) {
	r := newTokenRig(t)
	r.keepProfiles(func(store shop.StoreID) (shop.Profile, error) {
		return shop.Profile{Name: "Rose"}, r.stores.Refused(t.Context(), store, "first", shop.UserInactive)
	})
	assert.Eventually(r, "the profile", func() bool { return r.get("a").Name == "Rose" })
	r.wantState("reauthorize(user_inactive) first")
}
