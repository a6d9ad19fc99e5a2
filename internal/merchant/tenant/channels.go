package tenant

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// Provider is a service that a channel can be connected to.
type Provider struct {
	Channel   shop.Channel
	Timeout   time.Duration // of one call
	CallsBack bool
	Reserved  bool // only ConnectWith may use it, since its settings must be verified first

	// Open makes no outside call. It refuses bad settings with shop.FieldErrors.
	Open func(settings json.RawMessage, callbackURL string) (providers.Sender, error)
}

// Channel is a connected channel, without its secrets.
type Channel struct {
	Channel      shop.Channel
	Provider     string
	ConnectedAt  time.Time
	CallbackURL  string // empty if the provider makes no callbacks
	Account      shop.AccountID
	PausedBy     string    // the provider's refusal; empty unless it is paused
	ProbeAt      time.Time // from when a waiting message may try the paused account; zero while one awaits its receipt
	CheckFailure string    // why the account did not pass its background check; empty if it did
	DailyLimit   int       // people in any 24 hours; zero for no limit

	GuardPauses []GuardPause // why the guard has paused it, if it has
}

// Paused reports whether its provider's refusals or the guard have paused the channel.
func (c Channel) Paused() bool { return c.PausedBy != "" || len(c.GuardPauses) > 0 }

// Channels lists a store's connected channels.
func (s *Stores) Channels(ctx context.Context, store shop.StoreID) ([]Channel, error) {
	channels, err := db.Collect(ctx, s.config.Pool, s.scanChannel,
		`SELECT `+channelColumns+` FROM accounts WHERE store_id = $1 AND replaced_at IS NULL ORDER BY channel`, store)
	if err != nil {
		return nil, err
	}
	pauses, err := guardPauses(ctx, s.config.Pool, store)
	for i, c := range channels {
		channels[i].GuardPauses = pausesOf(c.Channel, pauses)
	}
	return channels, err
}

const channelColumns = `channel, provider, connected_at, callback_token, id, coalesce(paused_by, ''), probe_at, check_failure, daily_limit`

func (s *Stores) scanChannel(row pgx.CollectableRow) (c Channel, err error) {
	var token string
	err = row.Scan(&c.Channel, &c.Provider, db.ScanTime(&c.ConnectedAt), &token, &c.Account, &c.PausedBy,
		db.ScanTime(&c.ProbeAt), &c.CheckFailure, &c.DailyLimit)
	if s.config.Providers[c.Provider].CallsBack {
		c.CallbackURL = s.config.CallbackURL + token
	}
	return c, err
}

// Connect gives a channel a new account, which ends a pause for the old one's failures, but not one by the guard.
// It refuses a bad provider or settings with shop.FieldErrors.
func (s *Stores) Connect(
	ctx context.Context, store shop.StoreID, channel shop.Channel, name string, settings json.RawMessage, actor string,
) (Channel, error) {
	provider, ok := s.config.Providers[name]
	if !ok || provider.Channel != channel || provider.Reserved {
		return Channel{}, shop.Refuse("provider", s.wrongProvider(channel))
	}
	return s.ConnectWith(ctx, store, name, settings, actor, func(pgx.Tx, shop.AccountID) error { return nil })
}

// addAccountSQL gives a new account three things from the channel's earlier ones. It keeps the callback token, since the
// merchant has given its URL to the provider. It keeps the approved templates until they are checked again, or renewing a
// secret would send every waiting reminder by its next channel. And it keeps the daily limit, in case that cannot be read.
const addAccountSQL = `
	WITH previous AS (
		SELECT approved_templates, daily_limit FROM accounts WHERE store_id = @store AND channel = @channel ORDER BY id DESC LIMIT 1)
	INSERT INTO accounts (store_id, channel, provider, sealed_settings, connected_at, check_due_at, limit_unread,
		callback_token, approved_templates, daily_limit)
	VALUES (@store, @channel, @provider, @settings, @now, @check_due_at, @limit_unread,
		coalesce(
			(SELECT callback_token FROM accounts WHERE store_id = @store AND channel = @channel AND provider = @provider LIMIT 1), @new_token),
		coalesce((SELECT approved_templates FROM previous), '{}'), coalesce((SELECT daily_limit FROM previous), 0))
	RETURNING ` + channelColumns

// ConnectWith is Connect for any provider, with more to do in the same transaction.
func (s *Stores) ConnectWith(
	ctx context.Context, store shop.StoreID, name string, settings json.RawMessage, actor string, also func(pgx.Tx, shop.AccountID) error,
) (Channel, error) {
	provider := s.config.Providers[name]
	channel := provider.Channel
	sender, err := provider.Open(settings, s.config.CallbackURL)
	if err != nil {
		return Channel{}, err
	}
	_, hasLimit := sender.(providers.DailyLimiter)
	var connected Channel
	err = s.replaceAccount(ctx, store, channel, actor, name, func(tx pgx.Tx) (err error) {
		connected, err = db.One(ctx, tx, s.scanChannel, addAccountSQL, pgx.NamedArgs{
			"store": store, "channel": channel, "provider": name, "settings": s.config.Sealer.Seal(store, settings),
			"now": s.config.Now(), "check_due_at": s.firstCheck(hasLimit), "limit_unread": hasLimit, "new_token": rand.Text(),
		})
		if err != nil {
			return err
		}
		pauses, err := guardPauses(ctx, tx, store)
		if err != nil {
			return err
		}
		connected.GuardPauses = pausesOf(channel, pauses)
		return also(tx, connected.Account)
	})
	return connected, err
}

// Disconnect leaves a channel with no account. Its steps use their next channel.
func (s *Stores) Disconnect(ctx context.Context, store shop.StoreID, channel shop.Channel, actor string) error {
	return s.replaceAccount(ctx, store, channel, actor, "disconnected", func(pgx.Tx) error { return nil })
}

func (s *Stores) replaceAccount(
	ctx context.Context, store shop.StoreID, channel shop.Channel, actor, outcome string, insert func(pgx.Tx) error,
) error {
	return db.Tx(ctx, s.config.Pool, func(tx pgx.Tx) error {
		if err := lock(ctx, tx, store); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `UPDATE accounts SET replaced_at = $3 WHERE store_id = $1 AND channel = $2 AND replaced_at IS NULL`,
			store, channel, s.config.Now())
		if err != nil {
			return err
		}
		if err := insert(tx); err != nil {
			return err
		}
		for _, kind := range []alert.Kind{alert.ChannelPaused, alert.ChannelLimited, alert.ChannelDailyLimit, alert.AccountCheckFailed} {
			if err := alert.Resolve(ctx, tx, alert.Condition{Store: store, Kind: kind, Subject: string(channel)}, s.config.Now()); err != nil {
				return err
			}
		}
		if err := s.endAccountSpells(ctx, tx, store, channel); err != nil {
			return err
		}
		if err := s.logChange(ctx, tx, store, actor, "channel."+string(channel), outcome); err != nil {
			return err
		}
		return s.announce(ctx, tx, store, "channel")
	})
}

func (s *Stores) wrongProvider(channel shop.Channel) *shop.Problem {
	var names []string
	for name, provider := range s.config.Providers {
		if provider.Channel == channel && !provider.Reserved {
			names = append(names, name)
		}
	}
	if names == nil {
		return errNoProvider(channel)
	}
	slices.Sort(names)
	return shop.ErrNotAChoice(strings.Join(names, " or "))
}
