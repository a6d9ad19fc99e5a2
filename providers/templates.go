package providers

import (
	"context"

	"github.com/awda/awda/shop"
)

// TemplateSubmitter is a TemplateLister whose service takes new templates for review.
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

// Submission is a new marketing template. It has a button that opens the cart, and a stop button that sends its own
// label as a reply.
type Submission struct {
	Name      string
	Language  shop.Language
	Body      string   // with {{1}}, {{2}} and so on
	Examples  []string // a value for each of those
	LinkLabel string
	LinkBase  string // the button's URL, up to a Template's ButtonToken
	StopLabel string
}

// NamedSender is a Sender of SMS, which has a sender name.
type NamedSender interface {
	// SenderName is what a phone shows as the sender, or "" if the service chooses it.
	SenderName() string
}
