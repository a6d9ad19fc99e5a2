package whatsapp

import (
	"cmp"
	"context"
	"errors"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/httpapi"
	"github.com/awda/awda/providers/internal/notice"
	"github.com/awda/awda/shop"
)

const (
	badParameter     = 100
	tooManyTemplates = 2388019
	exampleToken     = "000000000000"
)

type submission struct {
	Name       string `json:"name"`
	Language   string `json:"language"`
	Category   string `json:"category"`
	Components []part `json:"components"`
}

type part struct {
	Type    string   `json:"type"`
	Format  string   `json:"format,omitempty"`
	Text    string   `json:"text,omitempty"`
	Example examples `json:"example,omitzero"`
	Buttons []button `json:"buttons,omitempty"`
}

type examples struct {
	Header []string   `json:"header_handle,omitempty"`
	Body   [][]string `json:"body_text,omitempty"`
}

// button is a linkButton, a copyButton or a replyButton.
type button interface{ isButton() }

type linkButton struct {
	Type    string   `json:"type"`
	Text    string   `json:"text"`
	URL     string   `json:"url"`
	Example []string `json:"example"`
}

type copyButton struct {
	Type    string `json:"type"`
	Example string `json:"example"`
}

type replyButton struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func (linkButton) isButton()  {}
func (copyButton) isButton()  {}
func (replyButton) isButton() {}

// Submit hands a template to Meta's review.
func (s *sender) Submit(ctx context.Context, t providers.Submission) (providers.StoredTemplate, error) {
	kept := providers.StoredTemplate{
		Name: t.Name, Language: t.Language, Parameters: len(t.Examples), LinkButton: t.LinkBase, Picture: t.ExamplePicture != nil,
	}
	if s.businessID == "" {
		return kept, errors.ErrUnsupported
	}
	var parts []part
	if kept.Picture {
		reply, failure := s.uploadExample(ctx, t.ExamplePicture)
		if reply == nil || !reply.OK() || reply.Body.Get("h").Str == "" {
			return notTaken(kept, reply, failure)
		}
		parts = []part{{Type: "header", Format: "image", Example: examples{Header: []string{reply.Body.Get("h").Str}}}}
	}
	reply, failure := s.api.PostJSON(ctx, versionPath+s.businessID+"/message_templates", nil, submission{
		Name: t.Name, Language: s.languageCode(t.Language), Category: string(t.Category),
		Components: append(parts, bodyOf(t), buttonsOf(t)),
	})
	if reply == nil || !reply.OK() || !reply.Body.Get("id").Exists() {
		return notTaken(kept, reply, failure)
	}
	kept.Status = cmp.Or(keyword(reply.Body, "status"), providers.TemplatePending)
	kept.Category = providers.Category(keyword(reply.Body, "category"))
	kept.Approved = kept.Status == providers.TemplateApproved
	return kept, nil
}

func bodyOf(t providers.Submission) part {
	body := part{Type: "body", Text: t.Body}
	if len(t.Examples) > 0 {
		body.Example.Body = [][]string{t.Examples}
	}
	return body
}

// buttonsOf puts the buttons at the indexes that compose fills.
func buttonsOf(t providers.Submission) part {
	buttons := []button{linkButton{Type: "url", Text: t.LinkLabel, URL: t.LinkBase + "{{1}}", Example: []string{t.LinkBase + exampleToken}}}
	if t.ExampleCode != "" {
		buttons = append(buttons, copyButton{Type: "copy_code", Example: t.ExampleCode})
	}
	return part{Type: "buttons", Buttons: append(buttons, replyButton{Type: "quick_reply", Text: t.StopLabel})}
}

// notTaken tells a template that Meta will not take from a call that may be tried again.
func notTaken(kept providers.StoredTemplate, reply *httpapi.Reply, failure providers.Result) (providers.StoredTemplate, error) {
	switch {
	case reply == nil:
	case reply.Body.Get("error.code").Int() == badParameter, reply.Body.Get("error.code").Int() == tooManyTemplates:
		kept.Status = providers.TemplateRejected
		kept.Reason = cmp.Or(reply.Body.Get("error.error_user_msg").Str, reply.Body.Get("error.message").Str)
		return kept, nil
	default:
		failure = errorResult(reply)
	}
	return kept, callFailed("submit a template", failure)
}

// review reads a change in the status of one of the business's templates.
func (b *noticeBatch) review(entry, value gjson.Result) {
	template := providers.StoredTemplate{
		Name: value.Get("message_template_name").Str, Status: keyword(value, "event"), Reason: rejectionReason(value, "reason"),
	}
	if template.Status == "reinstated" {
		template.Status = providers.TemplateApproved
	}
	const mostRunes = 1000
	if template.Name == "" || template.Status == "" || !shop.IsText(template.Name+template.Status+template.Reason, mostRunes) {
		b.unreadable = append(b.unreadable, cmp.Or(value.Raw, "null"))
		return
	}
	b.notices = append(b.notices, providers.Notice{
		Kind: providers.Review, Template: template,
		ID: notice.ID(value.Get("message_template_id").String(), template.Name, template.Status, entry.Get("time").String()),
	})
}

func rejectionReason(object gjson.Result, field string) string {
	if why := keyword(object, field); why != "none" {
		return why
	}
	return ""
}
