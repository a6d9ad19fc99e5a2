package providers

import (
	"context"

	"github.com/awda/awda/shop"
)

// TemplateSubmitter is a TemplateKeeper whose service takes new templates for review.
type TemplateSubmitter interface {
	TemplateLister
	// Submit returns the template with its first status, which is TemplateRejected
	// if the service will not take it. An error means that it may be tried again.
	Submit(ctx context.Context, template Submission) (StoredTemplate, error)
}

// The statuses of a template that Awda acts on. A service may have more.
const (
	TemplatePending  = "pending"
	TemplateApproved = "approved"
	TemplateRejected = "rejected"
)

// Submission is a marketing template with a button to the cart, and one that
// answers with its own label.
type Submission struct {
	Name      string
	Language  shop.Language
	Body      string   // with {{1}}, {{2}} and so on
	Examples  []string // one for each
	LinkLabel string
	LinkBase  string // the button's URL, up to a Template's ButtonToken
	StopLabel string
}

// NamedSender is a Sender of SMS.
type NamedSender interface {
	// SenderName is what a phone shows as the sender, or "" if the service chooses it.
	SenderName() string
}
