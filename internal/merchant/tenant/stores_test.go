package tenant_test

import (
	"encoding/json"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/testrig"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

func TestSwitchesAreLoggedAndAnnouncedWhenTheyChange(t *testing.T) {
	r := newRig(t)
	r.create("a", "b")
	patch := tenant.Patch{
		Mode: new(shop.Live), Paused: new(true), RolloutPercent: new(0), Timezone: new("Asia/Dubai"), Language: new(shop.English),
	}
	changed := r.update("a", patch)
	r.update("a", patch)
	want(r, "the store after an empty patch", r.update("a", tenant.Patch{}), changed)
	r.wantLog("merchant mode live", "merchant paused true", "merchant rollout_percent 0",
		"merchant timezone Asia/Dubai", "merchant language en")
	r.wantAnnouncements(1)

	riyadh, err := time.LoadLocation("Asia/Riyadh")
	assert.NoError(r, err)
	rest, err := r.stores.List(t.Context(), "a", 10)
	assert.NoError(r, err)
	want(r, "the untouched store", rest, []shop.Store{{
		ID: "b", Mode: shop.Shadow, RolloutPercent: 100, Zone: riyadh, Language: shop.Arabic, Connection: shop.Connected,
		InstalledAt: minute(0), StartedAt: minute(0),
	}})
}

func TestBadSwitchesChangeNothing(t *testing.T) {
	r := newRig(t)
	r.create("a")
	before := r.get("a")
	for zone, percent := range map[string]int{"Mars/Olympus": -1, "Local": 101, "": 1000} {
		_, err := r.stores.Update(t.Context(), "a", tenant.Patch{
			Mode: new(shop.Mode("on")), Paused: new(true), RolloutPercent: &percent, Timezone: &zone, Language: new(shop.Language("fr")),
		}, "merchant")
		r.wantRefusal(err, "mode", "rollout_percent", "timezone", "language")
	}
	want(r, "the store", r.get("a"), before)
}

func TestStoreStartsWhenItFirstGoesLive(t *testing.T) {
	r := newRig(t)
	r.create("a")
	want(r, "in shadow", r.update("a", tenant.Patch{Mode: new(shop.Shadow)}).StartedAt, minute(0))
	for _, mode := range []shop.Mode{shop.Live, shop.Shadow, shop.Live} {
		want(r, "since it went live", r.update("a", tenant.Patch{Mode: &mode}).StartedAt, testrig.Start)
		r.Advance(time.Hour)
	}
}

func TestUnknownStoreIsNotFound(t *testing.T) {
	r := newRig(t)
	errs := map[string]error{"Disconnect": r.stores.Disconnect(t.Context(), "a", shop.SMS, "merchant")}
	_, errs["Get"] = r.stores.Get(t.Context(), "a")
	_, errs["Grant"] = r.stores.Grant(t.Context(), "a")
	_, errs["Update"] = r.stores.Update(t.Context(), "a", tenant.Patch{}, "merchant")
	_, errs["Publish"] = r.stores.Publish(t.Context(), "a", policy.Default(), tenant.Edition{Author: "merchant"})
	_, errs["Connect"] = r.stores.Connect(t.Context(), "a", shop.SMS, "texts", json.RawMessage(`"key"`), "merchant")
	for call, err := range errs {
		if !errors.Is(err, shop.ErrNotFound) {
			t.Errorf("%s returned %v", call, err)
		}
	}
}

func TestPublishFollowsTheDefaultPolicy(t *testing.T) {
	r := newRig(t)
	r.create("a")
	r.apply("a", uninstalled(1), authorized(2, "new"))
	_, err := r.stores.Publish(t.Context(), "a", policy.Default(), tenant.Edition{Author: "merchant"})
	assert.NoError(r, err)
	versions, err := r.stores.Policies(t.Context(), "a", 0, 10)
	assert.NoError(r, err)
	want(r, "authors", sliceutil.Map(versions, func(v policy.Version) string { return v.Author }), []string{"merchant", "awda"})
	r.wantAnnouncements(1)
}

func TestProfileIsReadDailyAndRetriedWithBackoff(t *testing.T) {
	r := newRig(t)
	r.create("a", "gone")
	r.apply("gone", uninstalled(1))
	var (
		reads   atomic.Int64
		failing atomic.Bool
	)
	r.keepProfiles(func(shop.StoreID) (shop.Profile, error) {
		if reads.Add(1); failing.Load() {
			return shop.Profile{}, errors.New("the store is down")
		}
		return shop.Profile{Name: "متجر الورد"}, nil
	})
	for _, step := range []struct {
		skip    time.Duration
		failing bool
		reads   int64
	}{
		{0, false, 1},
		{23 * time.Hour, false, 1},
		{time.Hour, true, 2},
		{retryBase * 3 / 2, true, 3},
		{retryBase * 3 / 2, false, 3},
		{retryBase, false, 4},
		{23 * time.Hour, false, 4},
	} {
		failing.Store(step.failing)
		r.Advance(step.skip)
		r.settle()
		want(r, "reads by "+r.Now().Sub(testrig.Start).String(), reads.Load(), step.reads)
		want(r, "the name", r.get("a").Name, "متجر الورد")
	}
}

func TestThrottledProfileReadIsNeitherAFailureNorATry(t *testing.T) {
	r := newRig(t)
	r.create("a")
	r.keepProfiles(func(shop.StoreID) (shop.Profile, error) {
		if r.Now().Equal(testrig.Start) {
			return shop.Profile{}, &shop.ThrottledError{Wait: time.Second}
		}
		return shop.Profile{Name: "Rose"}, nil
	})
	r.settle()
	want(r, "untried stores", r.Count(`stores WHERE NOT profile_tried AND profile_failures = 0`), 1)
	r.Advance(time.Second)
	r.settle()
	want(r, "the name", r.get("a").Name, "Rose")
}
