package tenant_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/testrig"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

func TestMain(m *testing.M) { testrig.Main(m) }

const (
	retryBase   = time.Minute
	callTimeout = 7 * time.Second
)

// The events below are dated in minutes, from an hour before the start.
func minute(n int) time.Time { return testrig.Start.Add(time.Duration(n-60) * time.Minute) }

func installed(n int) shop.Event   { return shop.Installed{At: minute(n)} }
func uninstalled(n int) shop.Event { return shop.Uninstalled{At: minute(n)} }

func authorized(n int, token string) shop.Authorized {
	return shop.Authorized{At: minute(n), Grant: shop.Grant{AccessToken: token, RefreshToken: "refresh-" + token, ExpiresAt: minute(n + 1000)}}
}

// keyed is a sender that remembers its settings.
type keyed struct {
	providers.Sender
	Key string
}

// rig is the stores of one database, with a clock that stands still.
type rig struct {
	*testrig.Rig
	stores   *tenant.Stores
	config   tenant.Config
	stricter bool // the providers refuse settings that they used to take
}

func newRig(t *testing.T) *rig {
	r := &rig{Rig: testrig.New(t)}
	open := func(settings json.RawMessage, _ string) (providers.Sender, error) {
		var sender keyed
		if json.Unmarshal(settings, &sender.Key) != nil || r.stricter {
			return nil, shop.Refuse("key", shop.ErrRequired)
		}
		return sender, nil
	}
	r.config = tenant.Config{
		Pool: r.Pool, Sealer: r.Keyring, Hasher: r.Keyring, Policies: new(policy.Versions),
		Inbox: inbox.New(inbox.Config{Pool: r.Pool, Sealer: r.Keyring, Now: r.Now}),
		Providers: map[string]tenant.Provider{
			"texts": {Channel: shop.SMS, Timeout: callTimeout, Open: open},
			"mail":  {Channel: shop.Email, Timeout: callTimeout, Open: open},
		},
		Now: r.Now, Poll: testrig.Poll, Lease: time.Minute, RetryBase: retryBase, Logger: r.Logger,
	}
	r.stores = tenant.New(r.config)
	return r
}

func (r *rig) apply(store shop.StoreID, events ...shop.Event) {
	r.Helper()
	assert.NoError(r, db.Tx(r.Context(), r.Pool, func(tx pgx.Tx) error {
		return r.stores.Apply(r.Context(), tx, store, sliceutil.Map(events, func(e shop.Event) inbox.Event { return inbox.Event{Data: e} }))
	}))
}

func (r *rig) create(stores ...shop.StoreID) {
	r.Helper()
	for _, store := range stores {
		r.apply(store, authorized(0, "token"))
	}
}

func (r *rig) get(id shop.StoreID) shop.Store {
	r.Helper()
	store, err := r.stores.Get(r.Context(), id)
	assert.NoError(r, err)
	return store
}

func (r *rig) update(id shop.StoreID, patch tenant.Patch) shop.Store {
	r.Helper()
	store, err := r.stores.Update(r.Context(), id, patch, "merchant")
	assert.NoError(r, err)
	return store
}

func (r *rig) connect(store shop.StoreID, channel shop.Channel, key string) shop.AccountID {
	r.Helper()
	provider := map[shop.Channel]string{shop.SMS: "texts", shop.Email: "mail"}[channel]
	_, err := r.stores.Connect(r.Context(), store, channel, provider, json.RawMessage(`"`+key+`"`), "merchant")
	assert.NoError(r, err)
	return r.get(store).Accounts[channel].ID
}

func (r *rig) pause(store shop.StoreID, account shop.AccountID) {
	r.Helper()
	assert.NoError(r, db.Tx(r.Context(), r.Pool, func(tx pgx.Tx) error {
		return r.stores.PauseAccount(r.Context(), tx, store, account, shop.AccountFault{Cause: "bad key"})
	}))
}

type profileFunc func(shop.StoreID) (shop.Profile, error)

func (f profileFunc) Profile(_ context.Context, store shop.StoreID) (shop.Profile, error) {
	return f(store)
}

func (r *rig) keepProfiles(read profileFunc) { r.RunQueues(r.stores.ProfileQueue(read)) }

// settle waits until no profile is due.
func (r *rig) settle() {
	r.Helper()
	assert.Eventually(r, "the profiles", func() bool { return r.Count(`stores WHERE profile_due_at <= $1`, r.Now()) == 0 })
}

func want[T any](r *rig, what string, got, want T) {
	r.Helper()
	assert.Equal(r, what, got, want, cmpopts.EquateEmpty(), cmp.Comparer(sameZone))
}

func sameZone(a, b *time.Location) bool { return a.String() == b.String() }

// wantLog checks the entries that follow the creation of store a.
func (r *rig) wantLog(entries ...string) {
	r.Helper()
	creation, err := r.stores.Changes(r.Context(), "a", 0, 1)
	assert.NoError(r, err)
	changes, err := r.stores.Changes(r.Context(), "a", creation[0].ID, 100)
	assert.NoError(r, err)
	want(r, "the log", sliceutil.Map(changes, func(c tenant.Change) string {
		return strings.Join([]string{c.Actor, c.Setting, c.Value}, " ")
	}), entries)
}

func (r *rig) wantAnnouncements(n int) {
	r.Helper()
	want(r, "announcements", r.Count(`inbox_events WHERE kind = 'store.changed'`), n)
}

func (r *rig) wantRefusal(err error, fields ...string) {
	r.Helper()
	problems, _ := errors.AsType[shop.FieldErrors](err)
	want(r, "refused fields", sliceutil.Map(problems, func(p shop.FieldError) string { return p.Field }), fields)
}

// wantAlerts checks the open alerts of store a, newest first.
func (r *rig) wantAlerts(kinds ...alert.Kind) {
	r.Helper()
	open, err := alert.List(r.Context(), r.Pool, alert.Query{Store: "a", OpenOnly: true, Limit: 100})
	assert.NoError(r, err)
	want(r, "open alerts", sliceutil.Map(open, func(a alert.Alert) alert.Kind { return a.Kind }), kinds)
}
