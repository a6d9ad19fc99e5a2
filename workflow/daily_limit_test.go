package workflow_test

import (
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/testkit/assert"
)

const unreadableTier = "TIER_NEW"

func whatsAppWithLimit(tier string) func(*fakeproviders.Providers) *fakeproviders.Account {
	return func(p *fakeproviders.Providers) *fakeproviders.Account {
		account := p.OpenWhatsApp()
		account.SetMessagingLimit(tier)
		return account
	}
}

func TestMessagesArePacedToTheDailyLimit(t *testing.T) {
	f, account := onlyBy(t, whatsAppWithLimit("TIER_2"))
	f.abandonInTurn(6)
	assert.Equal(t, "messages at first", account.Count(), 2)
	f.wantAlerts("channel_daily_limit")
	f.w.Skip(23 * time.Hour)
	assert.Equal(t, "messages within a day", account.Count(), 2)
	f.w.Skip(time.Hour + time.Minute)
	assert.Equal(t, "messages after a day", account.Count(), 4)

	account.SetMessagingLimit("TIER_2K")
	f.w.Skip(6 * time.Hour)
	assert.Equal(t, "messages under a higher limit", account.Count(), 6)
	f.wantAlerts()
}

func TestNewAccountSendsNothingUntilItsLimitIsRead(t *testing.T) {
	f, _ := onlyBy(t, whatsAppWithLimit("TIER_UNLIMITED"))
	f.Patch(`{"paused": true}`)
	f.abandonInTurn(6)

	account := whatsAppWithLimit("TIER_2")(f.w.Providers)
	account.DelayMessagingLimit(500 * time.Millisecond)
	f.use(account)
	f.Patch(`{"paused": false}`)
	f.w.Settle()
	assert.Equal(t, "messages", account.Count(), 2)
	f.wantAlerts("channel_daily_limit")
}

func TestConnectingAgainKeepsTheLimitThatCannotBeRead(t *testing.T) {
	f, account := onlyBy(t, whatsAppWithLimit("TIER_2"))
	f.abandonInTurn(6)

	account.SetMessagingLimit(unreadableTier)
	f.Connect(account)
	f.w.Settle()
	assert.Equal(t, "messages", account.Count(), 2)
	f.wantAlerts("channel_daily_limit")
}

func TestUnreadableLimitHoldsNothingAndIsAskedForAgain(t *testing.T) {
	f, account := onlyBy(t, whatsAppWithLimit(unreadableTier))
	f.abandonInTurn(1)
	assert.Equal(t, "messages with no known limit", account.Count(), 1)

	account.SetMessagingLimit("TIER_2")
	f.w.Skip(time.Hour)
	f.abandonInTurn(3)
	assert.Equal(t, "messages once it is known", account.Count(), 2)
}
