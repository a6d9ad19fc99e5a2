package preview

import "github.com/awda/awda/shop"

// A test message.
var (
	errOptedOut      = shop.NewProblem("opted_out", "has opted out of this store's messages")
	errNoSuchMessage = shop.NewProblem("no_such_message", "the policy has no such message on this channel")
)

var errYearRange = shop.NewProblem2[int, int]("year_range", "must be a time from the year $first to $last")

// The name of an SMS sender.
var (
	errSenderNameSuffix = shop.NewProblem("sender_name_suffix",
		"the sender name does not end in -AD, which Saudi networks require of marketing")
	errSenderNameLength = shop.NewProblem("sender_name_length", "the sender name is longer than 11 characters, counting -AD")
)

// A WhatsApp template.
var (
	errTemplateMissing     = shop.NewProblem("template_missing", "is not a template of the account in this language")
	errTemplateNotApproved = shop.NewProblem1[string]("template_not_approved", "is $status, not approved")
	errTemplateUnsupported = shop.NewProblem1[string]("template_unsupported", "has $feature, which Awda cannot fill")
	errTemplateParameters  = shop.NewProblem2[int, int]("template_parameters", "takes $wanted parameters, and the policy gives $given")
	errTemplateHasPicture  = shop.NewProblem("template_has_picture",
		"has an image header, so it belongs in picture_template, beside a template that has none")
	errTemplateLacksPicture = shop.NewProblem("template_lacks_picture", "has no image header")

	errTemplateButton = shop.NewProblem("template_button", "has a button that takes a token, so link_button must be true")
	errTemplateLink   = shop.NewProblem1[string]("template_link", "must have a first button that leads to $url")
)
