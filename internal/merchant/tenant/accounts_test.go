package tenant_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/testrig"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// wantChannels checks the channels of store a.
func (r *rig) wantChannels(channels ...tenant.Channel) {
	r.Helper()
	got, err := r.stores.Channels(r.Context(), "a")
	assert.NoError(r, err)
	want(r, "channels", got, channels)
}

func TestReplacedAccountStaysUsableByItsStoreOnly(t *testing.T) {
	r := newRig(t)
	r.create("a", "b")
	old, current := r.connect("a", shop.SMS, "old secret"), r.connect("a", shop.SMS, "new secret")
	keys := map[shop.AccountID]string{old: "old secret", current: "new secret"}
	assert.NoError(r, r.stores.Disconnect(t.Context(), "a", shop.SMS, "merchant"))
	for id, key := range keys {
		account, err := r.stores.Account(t.Context(), "a", id)
		assert.NoError(r, err)
		want(r, "the account", account, outbox.Account{Provider: "texts", Sender: keyed{Key: key}, Timeout: callTimeout})
		if _, err := r.stores.Account(t.Context(), "b", id); err == nil {
			t.Error("another store got the account")
		}
	}
	want(r, "sealed accounts", r.Count(`accounts WHERE position('secret' IN sealed_settings) = 0`), 2)
	r.wantChannels()
	r.wantLog("merchant channel.sms texts", "merchant channel.sms texts", "merchant channel.sms disconnected")
	r.wantAnnouncements(3)
}

func TestBadConnectionKeepsTheCurrentAccount(t *testing.T) {
	r := newRig(t)
	r.create("a")
	current := r.connect("a", shop.SMS, "key")
	for provider, field := range map[string]string{"pigeon": "provider", "mail": "provider", "texts": "key"} {
		_, err := r.stores.Connect(t.Context(), "a", shop.SMS, provider, json.RawMessage(`7`), "merchant")
		r.wantRefusal(err, field)
	}
	want(r, "accounts", r.get("a").Accounts, map[shop.Channel]shop.Account{shop.SMS: {ID: current}})
}

func TestOnlyTheCurrentAccountPausesUntilItIsReplaced(t *testing.T) {
	r := newRig(t)
	r.create("a", "b")
	old, current := r.connect("a", shop.SMS, "old"), r.connect("a", shop.SMS, "current")
	working := tenant.Channel{Channel: shop.SMS, Provider: "texts", ConnectedAt: testrig.Start, Account: current}
	r.pause("a", old)
	r.pause("b", current)
	r.wantChannels(working)

	r.pause("a", current)
	r.pause("a", current)
	paused := working
	paused.PausedBy, paused.ProbeAt = "bad key", testrig.Start.Add(4*retryBase)
	r.wantChannels(paused)
	want(r, "the account", r.get("a").Accounts[shop.SMS], shop.Account{ID: current, Paused: true})

	working.Account = r.connect("a", shop.SMS, "current")
	r.wantChannels(working)
	const connected = "merchant channel.sms texts"
	r.wantLog(connected, connected, "provider channel.sms paused: bad key", connected)
}

func TestSettingsThatTurnedInvalidReportBadConfig(t *testing.T) {
	r := newRig(t)
	r.create("a")
	id := r.connect("a", shop.SMS, "key")
	r.stricter = true
	account, err := r.stores.Account(t.Context(), "a", id)
	assert.NoError(r, err)
	want(r, "the outcome", account.Sender.Send(t.Context(), providers.Message{}).Outcome, providers.BadConfig)
}

func TestSendingListsOnlyWhatMaySend(t *testing.T) {
	type accounts = map[shop.StoreID]map[shop.Channel]shop.Account
	r := newRig(t)
	asked := []shop.StoreID{"ready", "paused", "uninstalled", "reinstalled", "disconnected"}
	for _, store := range append(asked, "not asked") {
		r.create(store)
		r.connect(store, shop.SMS, "key")
	}
	sending := func() accounts {
		got, err := r.stores.Sending(t.Context(), asked)
		assert.NoError(r, err)
		return got
	}
	want(r, "before any profile is tried", sending(), nil)

	r.keepProfiles(func(shop.StoreID) (shop.Profile, error) { return shop.Profile{}, errors.New("the store is down") })
	r.settle()
	r.update("paused", tenant.Patch{Paused: new(true)})
	r.apply("uninstalled", uninstalled(1))
	r.apply("reinstalled", uninstalled(1), installed(2))
	assert.NoError(r, r.stores.Disconnect(t.Context(), "disconnected", shop.SMS, "merchant"))
	r.pause("ready", r.connect("ready", shop.Email, "key"))
	current := r.connect("ready", shop.SMS, "new key")
	want(r, "sending", sending(), accounts{"ready": {shop.SMS: {ID: current}}})
}

func TestPausedChannelHasAnAlertUntilItsAccountGoes(t *testing.T) {
	r := newRig(t)
	r.create("a")
	r.pause("a", r.connect("a", shop.SMS, "key"))
	r.pause("a", r.connect("a", shop.Email, "key"))
	r.wantAlerts(alert.ChannelPaused, alert.ChannelPaused)
	r.connect("a", shop.SMS, "new key")
	want(r, "open for email", r.Count(`alerts WHERE resolved_at IS NULL AND subject = 'email'`), 1)
	r.wantAlerts(alert.ChannelPaused)
	assert.NoError(r, r.stores.Disconnect(t.Context(), "a", shop.Email, "merchant"))
	r.wantAlerts()
}
