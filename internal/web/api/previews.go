package api

import (
	"context"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/message"
	"github.com/awda/awda/internal/message/preview"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// SampleChoice says which policy, cart and language to render messages for.
type SampleChoice struct {
	PolicyChoice
	Kind     shop.Kind     `json:"kind,omitempty" enum:"cart,unpaid_order" doc:"unpaid_order shows unpaid_steps, for a made-up order."`
	Variant  string        `json:"variant,omitempty" doc:"Whose steps are shown; the document's own if omitted."`
	Cart     shop.CartID   `json:"cart,omitempty" pattern:"^[0-9]{1,30}$" doc:"Read from the store; a made-up cart if omitted."`
	Language shop.Language `json:"language,omitempty" enum:"ar,en" doc:"In place of the shopper's."`
}

// Preview is one rendered message. It is exported only because a package has the lower-case name.
type Preview struct {
	Step       int                `json:"step"`
	Channel    shop.Channel       `json:"channel"`
	WithCoupon bool               `json:"with_coupon"`
	Language   shop.Language      `json:"language"`
	Subject    string             `json:"subject,omitempty"`
	Preheader  string             `json:"preheader,omitempty"`
	ReplyTo    shop.Address       `json:"reply_to,omitempty"`
	Text       string             `json:"text,omitempty"`
	HTML       string             `json:"html,omitempty"`
	Template   providers.Template `json:"template,omitzero"`
	SMS        message.SMSSize    `json:"sms,omitzero"`
}

type previewList struct {
	Previews []Preview `json:"previews" nullable:"false"`
	Warnings []remark  `json:"warnings" nullable:"false"`
}

// remark is a warning or a problem about one field of a policy.
type remark struct {
	Location string `json:"location"`
	Message  string `json:"message"`
	Coded
}

func showRemark(f shop.FieldError) remark {
	return remark{Location: f.Field, Message: f.Problem.Error(), Coded: codeOf(f.Problem)}
}

type channelTest struct {
	SampleChoice
	To         string `json:"to,omitempty" doc:"Where a sample goes; none is sent if omitted."`
	Step       int    `json:"step,omitempty" minimum:"1" doc:"The first that uses the channel if omitted."`
	WithCoupon bool   `json:"with_coupon,omitempty"`
}

type channelTestRequest struct {
	Channel shop.Channel `path:"channel" enum:"sms,whatsapp,email"`
	Body    *channelTest
}

type channelReport struct {
	OK           bool            `json:"ok" doc:"Every part that was tried works. The others are left out."`
	Credentials  *providerAnswer `json:"credentials,omitempty"`
	Templates    *templateReport `json:"templates,omitempty"`
	Message      *providerAnswer `json:"message,omitempty"`
	Warnings     []string        `json:"warnings,omitempty" doc:"Why Saudi networks may drop what the provider accepts."`
	WarningCodes []shop.Code     `json:"warning_codes,omitempty" doc:"The code of each warning, in the same order."`
}

type providerAnswer struct {
	Outcome string `json:"outcome" doc:"accepted, delivered, retry, unreachable, opted_out, rejected, bad_credential, bad_config or unknown."`

	Code       string `json:"code,omitempty"`
	ProviderID string `json:"provider_id,omitempty"`
}

type templateReport struct {
	Failure  string   `json:"failure,omitempty" doc:"Why the account's templates could not be listed."`
	Problems []remark `json:"problems" nullable:"false"`
}

func (s *server) addPreviews(store scope) {
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/policies/previews", OperationID: "preview-policy", Summary: "Render a policy's messages",
		Description: "As they would be sent, except that links and coupon codes are samples of the real length.", Tags: []string{"Policies"},
	}, s.previewPolicy)
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/channels/{channel}/test", OperationID: "test-channel", Summary: "Try a channel's account and templates",
		Description: "A store may run 60 tests and send 10 samples an hour.", Tags: []string{"Channels"},
	}, s.testChannel)
}

func (s *server) previewPolicy(ctx context.Context, in *struct{ Body *SampleChoice }) (*reply[previewList], error) {
	sample, err := s.sample(ctx, orZero(in.Body))
	if err != nil {
		return nil, err
	}
	whole, err := s.chosenPolicy(ctx, orZero(in.Body).PolicyChoice) // the sample has only one variant's steps
	if err != nil {
		return nil, err
	}
	warnings, err := s.warnings(ctx, &whole)
	if err != nil {
		return nil, err
	}
	previews, err := s.Channels.Previews.Preview(ctx, storeOf(ctx), sample)
	return replyWith(previewList{Previews: sliceutil.Map(previews, showPreview), Warnings: warnings}, err)
}

func (s *server) testChannel(ctx context.Context, in *channelTestRequest) (*reply[channelReport], error) {
	body := orZero(in.Body)
	sample, err := s.sample(ctx, body.SampleChoice)
	if err != nil {
		return nil, err
	}
	test := preview.Test{Sample: sample, Channel: in.Channel, To: body.To, Step: body.Step, Couponed: body.WithCoupon}
	report, err := s.Channels.Previews.Test(ctx, storeOf(ctx), test)
	shown := channelReport{OK: report.Passed(), Credentials: showAnswer(report.Credentials), Message: showAnswer(report.Message)}
	shown.Warnings = sliceutil.Map(report.Warnings, (*shop.Problem).Error)
	shown.WarningCodes = sliceutil.Map(report.Warnings, (*shop.Problem).Code)
	if templates := report.Templates; templates != nil {
		shown.Templates = &templateReport{Failure: templates.Failure.English, Problems: sliceutil.Map(templates.Problems, showRemark)}
	}
	return replyWith(shown, err)
}

func (s *server) sample(ctx context.Context, choice SampleChoice) (preview.Sample, error) {
	if choice.Cart != "" && !callerOf(ctx).May(access.PreviewCart) {
		return preview.Sample{}, access.ErrForbidden
	}
	document, err := s.chosenPolicy(ctx, choice.PolicyChoice)
	if err == nil && choice.Variant != "" && !slices.Contains(document.VariantNames(), choice.Variant) {
		err = shop.Refuse("variant", policy.ErrUnknownVariant)
	}
	return preview.Sample{
		Document: *document.WithVariant(choice.Variant), Kind: choice.Kind, Cart: choice.Cart, Language: choice.Language,
	}, err
}

func showPreview(p preview.Preview) Preview {
	m := p.Message
	return Preview{
		Step: p.Step, Channel: p.Channel, WithCoupon: p.Couponed, Language: m.Language,
		Subject: m.Subject, Preheader: m.Preheader, ReplyTo: m.ReplyTo, Text: m.Text, HTML: m.HTML, Template: m.Template, SMS: p.Size,
	}
}

func showAnswer(r *providers.Result) *providerAnswer {
	if r == nil {
		return nil
	}
	return &providerAnswer{Outcome: r.Outcome.String(), Code: r.Code, ProviderID: r.ProviderID}
}

// orZero reads a body that may be left out.
func orZero[T any](body *T) (value T) {
	if body != nil {
		value = *body
	}
	return value
}
