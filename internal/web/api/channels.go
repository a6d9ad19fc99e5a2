package api

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/shop"
)

type channel struct {
	Channel      shop.Channel `json:"channel"`
	Provider     string       `json:"provider"`
	CallbackURL  *string      `json:"callback_url" doc:"Null for a provider that makes no callbacks, and for anyone but an owner."`
	ConnectedAt  time.Time    `json:"connected_at"`
	Paused       bool         `json:"paused" doc:"It has a pause_cause, or guard_pauses."`
	PauseCause   string       `json:"pause_cause,omitempty" doc:"The code of its failing messages. A probe that goes through ends this pause."`
	ProbeAt      time.Time    `json:"probe_at,omitzero" doc:"From when a waiting message may try the paused account."`
	CheckFailure string       `json:"check_failure,omitempty" doc:"Why the account did not pass its background check. It pauses nothing."`
	DailyLimit   int          `json:"daily_limit,omitempty" doc:"How many people the provider lets the account reach in any 24 hours."`

	GuardPauses []tenant.GuardPause `json:"guard_pauses,omitempty" doc:"Why the guard has paused it. Only resuming the channel ends this."`
}

type channelList struct {
	Channels []channel `json:"channels" nullable:"false"`
}

type channelAccount struct {
	Provider string          `json:"provider"`
	Settings json.RawMessage `json:"settings"`
}

type connectRequest struct {
	Channel shop.Channel `path:"channel" enum:"sms,whatsapp,email"`
	Body    channelAccount
}

type disconnectRequest struct {
	Channel shop.Channel `path:"channel" enum:"sms,whatsapp,email"`
}

func (s *server) addChannels(store scope) {
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/channels", OperationID: "list-channels", Summary: "List the connected channels",
	}, s.listChannels)
	handle(store, huma.Operation{
		Method: http.MethodPut, Path: "/channels/{channel}", OperationID: "connect-channel",
		Summary: "Connect a channel", Description: "Makes no outside call, and resumes a paused channel unless the guard paused it.",
	}, s.connectChannel)
	handle(store, huma.Operation{
		Method: http.MethodDelete, Path: "/channels/{channel}", OperationID: "disconnect-channel", Summary: "Disconnect a channel",
	}, s.disconnectChannel)
	s.describeProviders()
	describeField[channelAccount](s, "settings",
		"An object of the provider's own settings, never shown again. A refusal names those that are missing.")
}

func (s *server) listChannels(ctx context.Context, _ *none) (*reply[channelList], error) {
	channels, err := s.View.Channels(ctx, callerOf(ctx), storeOf(ctx).ID)
	return replyWith(channelList{Channels: sliceutil.Map(channels, showChannel)}, err)
}

func (s *server) connectChannel(ctx context.Context, in *connectRequest) (*reply[channel], error) {
	connected, err := s.Stores.Connect(ctx, storeOf(ctx).ID, in.Channel, in.Body.Provider, in.Body.Settings, actorOf(ctx))
	return replyWith(showChannel(connected), err)
}

func (s *server) disconnectChannel(ctx context.Context, in *disconnectRequest) (*none, error) {
	return &none{}, s.Stores.Disconnect(ctx, storeOf(ctx).ID, in.Channel, actorOf(ctx))
}

func showChannel(c tenant.Channel) channel {
	shown := channel{
		Channel: c.Channel, Provider: c.Provider, ConnectedAt: c.ConnectedAt, GuardPauses: c.GuardPauses,
		Paused: c.Paused(), PauseCause: c.PausedBy, ProbeAt: c.ProbeAt, CheckFailure: c.CheckFailure, DailyLimit: c.DailyLimit,
	}
	if c.CallbackURL != "" {
		shown.CallbackURL = &c.CallbackURL
	}
	return shown
}
