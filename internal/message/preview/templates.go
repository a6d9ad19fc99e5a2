package preview

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/awda/awda/policy"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// TemplateCheck compares the templates that a policy names with an account's.
type TemplateCheck struct {
	Failure  shop.Explanation  // why the account's could not be listed
	Problems []shop.FieldError // each at its place in the policy
}

// checkTemplates returns nil if the account does not say where its templates are.
func checkTemplates(ctx context.Context, lister providers.TemplateLister, document policy.Document, linkBase string) *TemplateCheck {
	kept, err := lister.Templates(ctx)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	if err != nil {
		return &TemplateCheck{Failure: shop.Explain(err)}
	}
	var result TemplateCheck
	compare := func(field string, m policy.Message) {
		for _, language := range []shop.Language{shop.Arabic, shop.English} {
			field, m := field+".template."+string(language), m
			if own, ok := m.OwnTemplate(language); ok {
				field, m = strings.Replace(field, ".template.", ".text.", 1), messageFor(own)
			}
			if problem := templateProblem(m, language, kept, linkBase); problem != nil {
				result.Problems = append(result.Problems, shop.FieldError{Field: field, Problem: problem})
			}
		}
	}
	for place, step := range document.EveryStep() {
		for j, m := range step.Messages {
			field := fmt.Sprintf("%s.messages[%d]", place, j)
			compare(field, m)
			if couponed, ok := m.Couponed(); ok {
				compare(field+".with_coupon", couponed)
			}
		}
	}
	return &result
}

// messageFor returns a message that refers by name to a template which Awda submitted, so that it can be checked like
// any other.
func messageFor(own policy.OwnTemplate) policy.Message {
	_, parameters := own.Numbered()
	return policy.Message{Template: policy.Localized{Arabic: own.Name(), English: own.Name()}, Parameters: parameters, LinkButton: true}
}

// templateProblem says why a message could not be sent in a language, or returns nil.
func templateProblem(m policy.Message, language shop.Language, kept []providers.StoredTemplate, linkBase string) *shop.Problem {
	name := m.Template.In(language)
	if name == "" {
		return nil
	}
	i := slices.IndexFunc(kept, func(t providers.StoredTemplate) bool { return t.Name == name && t.Language == language })
	if i < 0 {
		return errTemplateMissing
	}
	switch t := kept[i]; {
	case !t.Approved:
		return errTemplateNotApproved(t.Status)
	case t.Obstacle != "":
		return errTemplateUnsupported(t.Obstacle)
	case t.Parameters != len(m.Parameters):
		return errTemplateParameters(t.Parameters, len(m.Parameters))
	case t.LinkButton != "" && !m.LinkButton:
		return errTemplateButton
	case m.LinkButton && t.LinkButton != linkBase:
		return errTemplateLink(linkBase + "{{1}}")
	}
	return nil
}
