package preview

import (
	"context"
	"errors"
	"fmt"
	"slices"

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
func checkTemplates(ctx context.Context, lister providers.TemplateLister, document policy.Document, linkBases []string) *TemplateCheck {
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
			for _, use := range templateUses(m, language) {
				if problem := use.problem(kept, linkBases); problem != nil {
					result.Problems = append(result.Problems, shop.FieldError{Field: field + "." + use.field + "." + string(language), Problem: problem})
				}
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

// templateUse is a template that a message names, and what the message fills in.
type templateUse struct {
	field      string // of the message
	name       string
	language   shop.Language
	parameters int
	linkButton bool
	picture    bool
}

// templateUses lists the templates that a message needs in a language. Of a text that Awda submits it lists only the
// plain one, since the others are followed in their review, and a step never waits for them.
func templateUses(m policy.Message, language shop.Language) (uses []templateUse) {
	if own, ok := m.OwnTemplate(language); ok {
		_, parameters := own.Numbered()
		return []templateUse{{field: "text", name: own.Name(), language: language, parameters: len(parameters), linkButton: true}}
	}
	use := templateUse{language: language, parameters: len(m.Parameters), linkButton: m.LinkButton}
	if use.field, use.name = "template", m.Template.In(language); use.name != "" {
		uses = append(uses, use)
	}
	if use.field, use.name, use.picture = "picture_template", m.PictureTemplate.In(language), true; m.Picture && use.name != "" {
		uses = append(uses, use)
	}
	return uses
}

// problem says why the template could not be sent, or returns nil.
func (u templateUse) problem(kept []providers.StoredTemplate, linkBases []string) *shop.Problem {
	i := slices.IndexFunc(kept, func(t providers.StoredTemplate) bool { return t.Name == u.name && t.Language == u.language })
	if i < 0 {
		return errTemplateMissing
	}
	switch t := kept[i]; {
	case !t.Approved:
		return errTemplateNotApproved(t.Status)
	case t.Obstacle != "":
		return errTemplateUnsupported(t.Obstacle)
	case t.Picture && !u.picture:
		return errTemplateHasPicture
	case !t.Picture && u.picture:
		return errTemplateLacksPicture
	case t.Parameters != u.parameters:
		return errTemplateParameters(t.Parameters, u.parameters)
	case t.LinkButton != "" && !u.linkButton:
		return errTemplateButton
	case u.linkButton && !slices.Contains(linkBases, t.LinkButton):
		return errTemplateLink(linkBases[0] + "{{1}}")
	}
	return nil
}
