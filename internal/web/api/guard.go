package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/shop"
)

type guard struct {
	OptOuts    guardLimit          `json:"opt_outs"`
	Complaints guardLimit          `json:"complaints"`
	Pauses     []tenant.GuardPause `json:"pauses" nullable:"false" doc:"The channels that it has paused, once for each limit exceeded."`
}

type guardLimit struct {
	Percent     float64 `json:"percent" doc:"In force, for every hundred messages of a channel; 0 for no limit."`
	OwnPercent  float64 `json:"own_percent,omitempty" doc:"As an owner set it."`
	HostPercent float64 `json:"host_percent" doc:"The most that an owner can set; 0 for no limit."`
}

type ownLimits struct {
	OptOutPercent    *float64 `json:"opt_out_percent,omitempty" nullable:"true" doc:"Above 0, up to the host's. The host's if omitted."`
	ComplaintPercent *float64 `json:"complaint_percent,omitempty" nullable:"true" doc:"Above 0, up to the host's. The host's if omitted."`
}

type resumeRequest struct {
	Channel shop.Channel `path:"channel" enum:"sms,whatsapp,email"`
}

func (s *server) addGuard(store scope) {
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/guard", OperationID: "get-guard", Summary: "Get the guard's limits, and the channels that it has paused",
	}, s.getGuard)
	handle(store, huma.Operation{
		Method: http.MethodPut, Path: "/guard/limits", OperationID: "set-guard-limits", Summary: "Set the limits for opt-outs and complaints",
		Description: "Resumes no channel.",
	}, func(ctx context.Context, in *struct{ Body ownLimits }) (*reply[guard], error) {
		if err := s.Stores.SetGuardLimits(ctx, storeOf(ctx).ID, tenant.OwnLimits(in.Body), actorOf(ctx)); err != nil {
			return nil, err
		}
		return s.getGuard(ctx, nil)
	})
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/channels/{channel}/resume", OperationID: "resume-channel",
		Summary:     "Resume a channel that the guard has paused",
		Description: "From then on the guard counts only newer messages. Answers 409 if the guard has not paused the channel.",
	}, func(ctx context.Context, in *resumeRequest) (*none, error) {
		return nil, s.Stores.ResumeChannel(ctx, storeOf(ctx).ID, in.Channel, actorOf(ctx))
	})
}

func (s *server) getGuard(ctx context.Context, _ *none) (*reply[guard], error) {
	limits, err := s.Stores.GuardLimits(ctx, storeOf(ctx).ID)
	if err != nil {
		return nil, err
	}
	pauses, err := s.Stores.GuardPauses(ctx, storeOf(ctx).ID)
	return replyWith(guard{
		OptOuts: showGuardLimit(limits.OptOuts), Complaints: showGuardLimit(limits.Complaints), Pauses: append([]tenant.GuardPause{}, pauses...),
	}, err)
}

func showGuardLimit(l tenant.GuardLimit) guardLimit {
	return guardLimit{Percent: l.Percent(), OwnPercent: l.Own, HostPercent: l.Host}
}
