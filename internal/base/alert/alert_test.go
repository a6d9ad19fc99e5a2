package alert_test

import (
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/shop"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func hour(n int) time.Time { return time.Date(2026, 3, 1, n, 0, 0, 0, time.UTC) }

func TestEachSpellOfAConditionIsOneAlert(t *testing.T) {
	pool, c := pgtest.Pool(t), alert.Condition{Store: "a", Kind: alert.SweepFailing}
	var raisers errgroup.Group
	for range 4 {
		raisers.Go(func() error { return alert.Raise(t.Context(), pool, c, shop.Quote("first"), hour(1)) })
	}
	assert.NoError(t, raisers.Wait())
	for i, detail := range []string{"worse", "", "", "again"} {
		assert.NoError(t, alert.Set(t.Context(), pool, c, shop.Quote(detail), hour(2+i)))
	}
	got, err := alert.List(t.Context(), pool, alert.Query{Limit: 10})
	assert.NoError(t, err)
	for i := range got {
		got[i].ID = 0
	}
	want := []alert.Alert{
		{Condition: c, Detail: shop.Quote("again"), Since: hour(5)},
		{Condition: c, Detail: shop.Quote("worse"), Since: hour(1), ResolvedAt: hour(3)},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("alerts (-want +got):\n%s", diff)
	}
}

func TestListFiltersAndPages(t *testing.T) {
	pool := pgtest.Pool(t)
	sms := alert.Condition{Store: "a", Kind: alert.ChannelPaused, Subject: "sms"}
	email := alert.Condition{Store: "a", Kind: alert.ChannelPaused, Subject: "email"}
	other := alert.Condition{Store: "b", Kind: alert.ChannelPaused, Subject: "sms"}
	platform := alert.Condition{Kind: alert.PlatformDown}
	for _, c := range []alert.Condition{sms, email, other, platform} {
		assert.NoError(t, alert.Raise(t.Context(), pool, c, shop.Quote("detail"), hour(1)))
	}
	assert.NoError(t, alert.Resolve(t.Context(), pool, sms, hour(2)))
	for query, want := range map[*alert.Query][]alert.Condition{
		{Limit: 2}:                 {platform, other},
		{Limit: 9, Before: 3}:      {email, sms},
		{Limit: 9, Store: "b"}:     {other},
		{Limit: 9, OpenOnly: true}: {platform, other, email},
		{Limit: 2, Kinds: []alert.Kind{alert.ChannelPaused}}: {other, email},
	} {
		got, err := alert.List(t.Context(), pool, *query)
		assert.NoError(t, err)
		if diff := cmp.Diff(want, sliceutil.Map(got, func(a alert.Alert) alert.Condition { return a.Condition })); diff != "" {
			t.Errorf("%+v (-want +got):\n%s", query, diff)
		}
	}
}
