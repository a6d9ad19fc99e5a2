package console

import (
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/consent/optin"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

const storefrontPath = "/consent/storefront"

func storefrontRoutes() []Route {
	return []Route{
		page(storefrontPath, showStorefront, "get-storefront"),
		form(storefrontPath, reword, showStorefront, "reword-storefront"),
		form(storefrontPath+"/preview", previewPrompt, nil, "get-storefront"),
		form(storefrontPath+"/switch", switchStorefront, nil, access.ConfigureStore),
	}
}

type storefront struct {
	optin.Answers
	Version  int
	Channels []string
	Texts    map[shop.Language]optin.Text
}

func showStorefront(v *visit) error {
	prompt, err := v.Consent.OptIns.Prompt(v.ctx, v.store)
	if err != nil {
		return err
	}
	totals, err := v.Consent.OptIns.Answers(v.ctx, v.store.ID)
	if err != nil {
		return err
	}
	if !v.form.Has("question.ar") {
		v.form["channels"] = sliceutil.Strings(prompt.Channels)
	}
	v.prefill("question.ar", prompt.Question.Arabic)
	v.prefill("question.en", prompt.Question.English)
	return v.show("storefront", storefront{
		Answers: totals, Version: prompt.Version, Channels: sliceutil.Strings(shop.Channels()), Texts: v.question().Texts(v.store.Name),
	})
}

func (v *visit) question() optin.Wording {
	return optin.Wording{
		Question: policy.Localized{Arabic: v.text("question.ar"), English: v.text("question.en")},
		Channels: sliceutil.FromStrings[shop.Channel](v.form["channels"]),
	}
}

func previewPrompt(v *visit) error { return v.showPart("prompts", v.question().Texts(v.store.Name)) }

func reword(v *visit) error {
	if _, err := v.Consent.OptIns.Reword(v.ctx, v.store, v.question()); err != nil {
		return err
	}
	return v.done(storefrontPath, "saved")
}

func switchStorefront(v *visit) error {
	if _, err := v.Stores.Update(v.ctx, v.store.ID, tenant.Patch{StorefrontConsent: new(v.checked("asking"))}, v.Actor()); err != nil {
		return err
	}
	return v.redirect(v.link(storefrontPath))
}
