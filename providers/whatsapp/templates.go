package whatsapp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// Together these reach 6,000 templates, in replies of a modest size.
const (
	templatesPerPage = "50"
	maxTemplatePages = 120
)

var (
	variablePattern = regexp.MustCompile(`\{\{\w+\}\}`)
	namedPattern    = regexp.MustCompile(`\{\{\d*[A-Za-z_]`)
)

// Templates lists the business account's templates that Send could name.
func (s *sender) Templates(ctx context.Context) ([]providers.StoredTemplate, error) {
	if s.businessID == "" {
		return nil, errors.ErrUnsupported
	}
	languages := map[string]shop.Language{s.languageCode(shop.Arabic): shop.Arabic, s.languageCode(shop.English): shop.English}
	query := url.Values{"fields": {"name,language,status,category,rejected_reason,components"}, "limit": {templatesPerPage}}
	var kept []providers.StoredTemplate
	for range maxTemplatePages {
		page, err := s.templatePage(ctx, query)
		if err != nil {
			return nil, err
		}
		for _, listed := range page.Get("data").Array() {
			if language, ours := languages[listed.Get("language").Str]; ours {
				kept = append(kept, readTemplate(listed, language))
			}
		}
		if page.Get("paging.next").Str == "" {
			return kept, nil
		}
		// Only the cursor is taken from the reply, and not its URL, so that a reply cannot send the token to another host.
		query.Set("after", page.Get("paging.cursors.after").Str)
	}
	return nil, fmt.Errorf("list templates: more than %d pages", maxTemplatePages)
}

func (s *sender) templatePage(ctx context.Context, query url.Values) (gjson.Result, error) {
	reply, failure := s.api.Get(ctx, versionPath+s.businessID+"/message_templates", query)
	if reply != nil {
		if reply.OK() && reply.Body.Get("data").IsArray() {
			return reply.Body, nil
		}
		failure = errorResult(reply)
	}
	return gjson.Result{}, callFailed("list templates", failure)
}

func readTemplate(listed gjson.Result, language shop.Language) providers.StoredTemplate {
	status := keyword(listed, "status")
	kept := providers.StoredTemplate{Name: listed.Get("name").Str, Language: language, Status: status, Approved: status == "approved"}
	kept.Reason, kept.Category = rejectionReason(listed, "rejected_reason"), providers.Category(keyword(listed, "category"))
	for _, part := range listed.Get("components").Array() {
		kept.Obstacle = cmp.Or(kept.Obstacle, obstacle(part))
		switch keyword(part, "type") {
		case "header":
			kept.Picture = keyword(part, "format") == "image"
		case "body":
			variables := variablePattern.FindAllString(part.Get("text").Str, -1)
			slices.Sort(variables)
			kept.Parameters = len(slices.Compact(variables))
		case "buttons":
			if start, _, variable := strings.Cut(part.Get("buttons.0.url").Str, "{{"); variable {
				kept.LinkButton = start
			}
		}
	}
	return kept
}

// obstacle names what a part of a template needs beyond a picture, numbered parameters in
// the body and a token in the first button.
func obstacle(part gjson.Result) string {
	switch kind, text := keyword(part, "type"), part.Get("text").Str; kind {
	case "body":
		if namedPattern.MatchString(text) {
			return "named parameters"
		}
	case "header":
		if format := keyword(part, "format"); format != "text" && format != "image" {
			return "a header of the format " + format
		}
		if variablePattern.MatchString(text) {
			return "a parameter in its header"
		}
	case "buttons":
		return buttonObstacle(part.Get("buttons").Array())
	case "footer":
	default:
		return "a component of the type " + kind
	}
	return ""
}

func buttonObstacle(buttons []gjson.Result) string {
	for i, button := range buttons {
		switch kind, link := keyword(button, "type"), button.Get("url").Str; {
		case !slices.Contains([]string{"url", "quick_reply", "phone_number"}, kind):
			return "a button of the type " + kind
		case i > 0 && variablePattern.MatchString(link):
			return "a parameter in a button other than the first"
		case namedPattern.MatchString(link):
			return "named parameters"
		}
	}
	return ""
}

// keyword reads one of Meta's keywords, which it writes in either case.
func keyword(object gjson.Result, field string) string { return strings.ToLower(object.Get(field).Str) }

var sayCallFailed = shop.NewSentence1[string]("meta_call_failed", "$code")

func callFailed(doing string, failure providers.Result) error {
	return fmt.Errorf("%s: %w", doing, sayCallFailed(failure.Code).AsError())
}
