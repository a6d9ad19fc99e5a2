package whatsapp

import (
	"cmp"
	"context"
	"errors"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/notice"
	"github.com/awda/awda/shop"
)

const (
	badParameter = 100
	exampleToken = "000000000000"
)

type submission struct {
	Name       string `json:"name"`
	Language   string `json:"language"`
	Category   string `json:"category"`
	Components []part `json:"components"`
}

type part struct {
	Type    string   `json:"type"`
	Text    string   `json:"text,omitempty"`
	Example examples `json:"example,omitzero"`
	Buttons []button `json:"buttons,omitempty"`
}

type examples struct {
	Body [][]string `json:"body_text"`
}

type button struct {
	Type    string   `json:"type"`
	Text    string   `json:"text"`
	URL     string   `json:"url,omitempty"`
	Example []string `json:"example,omitempty"`
}

// Submit hands a template to Meta's review.
func (s *sender) Submit(ctx context.Context, t providers.Submission) (providers.StoredTemplate, error) {
	kept := providers.StoredTemplate{Name: t.Name, Language: t.Language, Parameters: len(t.Examples), LinkButton: t.LinkBase}
	if s.businessID == "" {
		return kept, errors.ErrUnsupported
	}
	body := part{Type: "body", Text: t.Body}
	if len(t.Examples) > 0 {
		body.Example.Body = [][]string{t.Examples}
	}
	reply, failure := s.api.PostJSON(ctx, versionPath+s.businessID+"/message_templates", nil, submission{
		Name: t.Name, Language: s.languageCode(t.Language), Category: "marketing",
		Components: []part{body, {Type: "buttons", Buttons: []button{
			{Type: "url", Text: t.LinkLabel, URL: t.LinkBase + "{{1}}", Example: []string{t.LinkBase + exampleToken}},
			{Type: "quick_reply", Text: t.StopLabel},
		}}},
	})
	switch {
	case reply == nil:
	case reply.OK() && reply.Body.Get("id").Exists():
		kept.Status = cmp.Or(keyword(reply.Body, "status"), providers.TemplatePending)
		kept.Approved = kept.Status == providers.TemplateApproved
		return kept, nil
	case reply.Body.Get("error.code").Int() == badParameter:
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
		b.unreadable++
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

// excuseAccount keeps the fault of a template that Awda submitted from pausing the account. Meta may pause such a
// template at any moment, and reports it only afterwards.
func excuseAccount(result providers.Result, template providers.Template) providers.Result {
	if template.Submitted && result.Outcome == providers.BadConfig && result.Isolated {
		result.Outcome = providers.Rejected
	}
	return result
}
