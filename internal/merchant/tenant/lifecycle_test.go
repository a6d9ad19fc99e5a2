package tenant_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/awda/awda/internal/testkit/testrig"
	"github.com/awda/awda/shop"
)

func permutations(events []shop.Event) (all [][]shop.Event) {
	if len(events) == 1 {
		return [][]shop.Event{events}
	}
	for i := range events {
		for _, rest := range permutations(slices.Concat(events[:i], events[i+1:])) {
			all = append(all, slices.Concat(events[i:i+1], rest))
		}
	}
	return all
}

func TestOrderOfArrivalDoesNotMatter(t *testing.T) {
	type outcome struct {
		Connection shop.Connection
		Token      string
		StartedAt  time.Time
	}
	lasting := authorized(1, "lasting")
	lasting.Grant.ExpiresAt = lasting.Grant.ExpiresAt.Add(time.Second)
	r := newRig(t)
	for name, test := range map[string]struct {
		events     []shop.Event
		connection shop.Connection
		token      string
	}{
		"authorized twice":        {[]shop.Event{installed(1), authorized(2, "old"), authorized(3, "new")}, shop.Connected, "new"},
		"twice in one second":     {[]shop.Event{authorized(1, "brief"), lasting}, shop.Connected, "lasting"},
		"uninstalled":             {[]shop.Event{installed(1), authorized(2, "old"), uninstalled(3)}, shop.Disconnected, ""},
		"uninstalled that second": {[]shop.Event{installed(1), authorized(1, "old"), uninstalled(1)}, shop.Disconnected, ""},
		"installed again":         {[]shop.Event{installed(1), authorized(2, "old"), uninstalled(3), installed(4)}, shop.Reauthorize, ""},
		"authorized again": {
			[]shop.Event{authorized(1, "old"), uninstalled(2), installed(3), authorized(4, "new")}, shop.Connected, "new",
		},
		"uninstalled again": {
			[]shop.Event{authorized(1, "old"), uninstalled(2), authorized(3, "new"), uninstalled(4)}, shop.Disconnected, "",
		},
	} {
		for i, events := range permutations(test.events) {
			together, oneByOne := shop.StoreID(fmt.Sprint(name, " together ", i)), shop.StoreID(fmt.Sprint(name, " one by one ", i))
			r.apply(together, events...)

			// The inbox holds a new store's events back until one authorises it.
			first := slices.IndexFunc(events, func(e shop.Event) bool { _, ok := e.(shop.Authorized); return ok })
			for _, event := range slices.Concat(events[first:first+1], events) {
				r.apply(oneByOne, event)
			}

			for _, id := range []shop.StoreID{together, oneByOne} {
				store := r.get(id)
				grant, err := r.stores.Grant(t.Context(), id)
				if (err == nil) != (test.token != "") {
					t.Errorf("%s: the token's error is %v", id, err)
				}
				want(r, string(id), outcome{store.Connection, grant.AccessToken, store.StartedAt}, outcome{test.connection, test.token, minute(1)})
			}
		}
	}
}

func TestTokensAreSealedAndAnUninstallWipesThem(t *testing.T) {
	r := newRig(t)
	r.apply("a", authorized(1, "secret-token"))
	want(r, "sealed grants", r.Count(`stores WHERE position('secret-token' IN sealed_grant) = 0`), 1)
	want(r, "stops", r.Count(`stops('a', '{}')`), 0)

	r.apply("a", uninstalled(2))
	r.apply("a", authorized(1, "secret-token"))
	want(r, "grants", r.Count(`stores WHERE sealed_grant IS NOT NULL`), 0)
	want(r, "stops", r.Count(`stops('a', '{}') name WHERE name = $1`, shop.Everyone), 1)
	r.wantLog("store connection uninstalled")
}

func TestUninstallIsNotedUnlessItIsOldNews(t *testing.T) {
	r := newRig(t)
	for name, test := range map[shop.StoreID]struct {
		batches [][]shop.Event // applied an hour apart
		want    time.Time
	}{
		"before a new authorization": {[][]shop.Event{{uninstalled(1)}, {authorized(2, "new")}}, testrig.Start},
		"with a new authorization":   {[][]shop.Event{{uninstalled(1), authorized(2, "new")}}, testrig.Start},
		"after a new authorization":  {[][]shop.Event{{authorized(2, "new")}, {uninstalled(1)}}, time.Time{}},
		"twice":                      {[][]shop.Event{{uninstalled(1)}, {uninstalled(1)}}, testrig.Start},
	} {
		r.SetTime(testrig.Start)
		r.create(name)
		for _, batch := range test.batches {
			r.apply(name, batch...)
			r.Advance(time.Hour)
		}
		want(r, string(name), r.get(name).UninstalledAt, test.want)
	}
}
