package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/base/sliceutil"
)

// EmailChoice is who is told of a store's alerts.
type EmailChoice struct {
	Emails []string `json:"emails" nullable:"false" doc:"Up to 5. With none, the store's own address is used."`
}

type alertEmails struct {
	EmailChoice
	Own     string `json:"own,omitempty" doc:"The store's own address, from its profile."`
	Sending bool   `json:"sending" doc:"The host has set a mail server."`
}

type weeklyEmail struct {
	Enabled bool `json:"enabled" doc:"Those who are emailed the store's alerts also get its figures every Sunday. True until it is changed."`
}

func (s *server) addAlertEmails(store scope) {
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/alert-emails", OperationID: "get-alert-emails", Summary: "Get who is emailed the store's alerts",
	}, s.getAlertEmails)
	handle(store, huma.Operation{
		Method: http.MethodPut, Path: "/alert-emails", OperationID: "set-alert-emails", Summary: "Choose who is emailed the store's alerts",
	}, func(ctx context.Context, in *struct{ Body EmailChoice }) (*reply[alertEmails], error) {
		if err := s.Stores.ChooseContacts(ctx, storeOf(ctx).ID, in.Body.Emails); err != nil {
			return nil, err
		}
		return s.getAlertEmails(ctx, nil)
	})
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/weekly-email", OperationID: "get-weekly-email", Summary: "Get whether the weekly email is sent",
	}, func(ctx context.Context, _ *none) (*reply[weeklyEmail], error) {
		enabled, err := s.Weekly.Enabled(ctx, storeOf(ctx).ID)
		return replyWith(weeklyEmail{Enabled: enabled}, err)
	})
	handle(store, huma.Operation{
		Method: http.MethodPut, Path: "/weekly-email", OperationID: "set-weekly-email", Summary: "Switch the weekly email on or off",
	}, func(ctx context.Context, in *struct{ Body weeklyEmail }) (*reply[weeklyEmail], error) {
		return replyWith(in.Body, s.Weekly.SetEnabled(ctx, storeOf(ctx).ID, in.Body.Enabled))
	})
}

func (s *server) getAlertEmails(ctx context.Context, _ *none) (*reply[alertEmails], error) {
	contacts, err := s.Stores.Contacts(ctx, storeOf(ctx).ID)
	chosen := EmailChoice{Emails: sliceutil.Strings(contacts.Chosen)}
	return replyWith(alertEmails{EmailChoice: chosen, Own: string(contacts.Own), Sending: s.Mailer.Enabled()}, err)
}
