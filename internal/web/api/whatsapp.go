package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/channel/wasignup"
	"github.com/awda/awda/internal/channel/watemplate"
)

type signupState struct {
	wasignup.Progress
	Offered bool `json:"offered" doc:"The host has a Meta app."`
}

type signupRetry struct {
	PIN string `json:"pin,omitempty" doc:"The number's own, if it has two-step verification already."`
}

func (s *server) addWhatsApp(store scope) {
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/whatsapp/templates", OperationID: "list-templates",
		Summary: "List the templates that the policy's texts need",
	}, func(ctx context.Context, _ *none) (*reply[watemplate.Reviews], error) {
		return replyWith(s.Channels.Templates.Reviews(ctx, storeOf(ctx)))
	})
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/whatsapp/templates/check", OperationID: "check-templates", Summary: "Ask Meta about the templates now",
		DefaultStatus: http.StatusAccepted,
	}, func(ctx context.Context, _ *none) (*none, error) {
		return nil, s.Channels.Templates.Recheck(ctx, storeOf(ctx).ID)
	})
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/whatsapp/signup", OperationID: "get-signup", Summary: "Get the unfinished sign-up",
	}, func(ctx context.Context, _ *none) (*reply[signupState], error) {
		progress, err := s.Channels.Signups.Progress(ctx, storeOf(ctx).ID)
		return replyWith(signupState{Progress: progress, Offered: s.Channels.Signups.Offered()}, err)
	})
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/whatsapp/signup", OperationID: "sign-up", Summary: "Connect WhatsApp with the result of Embedded Signup",
		Description: "Answers 200 also when a step fails, and names it.",
	}, func(ctx context.Context, in *struct{ Body wasignup.Dialogue }) (*reply[wasignup.Progress], error) {
		return replyWith(s.Channels.Signups.Begin(ctx, storeOf(ctx).ID, in.Body, actorOf(ctx)))
	})
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/whatsapp/signup/retry", OperationID: "resume-signup", Summary: "Repeat a sign-up's failed step",
	}, func(ctx context.Context, in *struct{ Body *signupRetry }) (*reply[wasignup.Progress], error) {
		return replyWith(s.Channels.Signups.Resume(ctx, storeOf(ctx).ID, orZero(in.Body).PIN, actorOf(ctx)))
	})
}
