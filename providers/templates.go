package providers

import (
	"context"

	"github.com/awda/awda/shop"
)

// Template is a message whose wording the service holds, as WhatsApp does.
type Template struct {
	Name        string   `json:"name"`
	Parameters  []string `json:"parameters,omitempty"`
	ButtonToken string   `json:"button_token,omitempty"` // completes the URL of its first button
	CopyCode    string   `json:"copy_code,omitempty"`    // what its second button copies
	Picture     Picture  `json:"picture,omitzero"`
	Submitted   bool     `json:"submitted,omitempty"` // Awda submitted it, so its faults do not pause the account
	Utility     bool     `json:"utility,omitempty"`   // the service bills it as a utility template
	Plain       string   `json:"plain,omitempty"`     // the template that says the same with less around it, if this has more
}

// Blame corrects a result that blames the account's settings for what may be a fault of the template. A service may
// withdraw a template or forget a picture at any moment. If the account is at fault after all, the plain template shows it.
func (t Template) Blame(result Result) Result {
	rejected := func(cause Cause) Result {
		result.Outcome, result.Isolated, result.Code = Rejected, true, result.Code+" "+string(cause)
		return result
	}
	switch {
	case result.Outcome != BadConfig || !result.Isolated && !result.Malformed:
	case t.Picture.ID != "" && result.Malformed:
		return rejected(BadPicture)
	case t.Plain != "":
		return rejected(BadShape)
	case t.Submitted && result.Isolated:
		result.Outcome = Rejected
	}
	return result
}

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

// Category is a service's class of templates, in lower case. It decides the price.
type Category string

// The categories that Awda asks for. A service may put a template in another.
const (
	Marketing Category = "marketing"
	Utility   Category = "utility"
)

// Submission is a new template. It has a button that opens the cart, and a stop button that sends its own
// label as a reply.
type Submission struct {
	Name      string
	Language  shop.Language
	Category  Category
	Body      string   // with {{1}}, {{2}} and so on
	Examples  []string // a value for each of those
	LinkLabel string
	LinkBase  string // the button's URL, up to a Template's ButtonToken
	StopLabel string

	ExamplePicture []byte // a JPEG, if the template is to have an image header
	ExampleCode    string // if it is to have a button that copies a code
}

// NamedSender is a Sender of SMS, which has a sender name.
type NamedSender interface {
	// SenderName is what a phone shows as the sender, or "" if the service chooses it.
	SenderName() string
}
