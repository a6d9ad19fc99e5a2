package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/awda/awda/shop"
)

var templatePattern = regexp.MustCompile(`^[a-z0-9_]{1,512}$`)

func (p *problems) checkMessages(at path, messages []Message) {
	if !p.checkCount(at, len(messages), 1, len(shop.Channels())) {
		return
	}
	for i, message := range messages {
		here := at.index(i)
		if !slices.Contains(shop.Channels(), message.Channel) {
			p.add(here.field("channel"), shop.ErrNotOneOf(fmt.Sprintf("%q", shop.Channels())))
			continue
		}
		p.checkWording(here, message)
		p.checkNamesNoCoupon(here, message)
		if couponed, ok := message.Couponed(); ok {
			// What it takes from the message was judged above.
			couponed.LinkButton, couponed.Picture, couponed.Layout = false, false, ""
			couponed.Button, couponed.Banner = message.WithCoupon.Button, message.WithCoupon.Banner
			p.checkWording(here.field("with_coupon"), couponed)
			p.checkShowsCode(here.field("with_coupon"), couponed)
		}
		if slices.ContainsFunc(messages[:i], func(earlier Message) bool { return earlier.Channel == message.Channel }) {
			p.add(here.field("channel"), errChannelRepeated)
		}
	}
}

func (p *problems) checkWording(at path, m Message) {
	switch m.Channel {
	case shop.WhatsApp:
		p.checkWhatsApp(at, m)
	case shop.SMS:
		p.checkSMS(at, m)
	case shop.Email:
		p.checkEmail(at, m)
	}
	p.checkNoForeignFields(at, m)
}

func (p *problems) checkWhatsApp(at path, m Message) {
	if m.Text != (Localized{}) {
		p.checkWhatsAppText(at, m)
		return
	}
	p.checkLocalized(at.field("template"), m.Template, func(at path, name string) {
		if !templatePattern.MatchString(name) {
			p.add(at, errTemplateName)
		}
	})
	p.checkPictureTemplate(at, m)
	if p.checkCount(at.field("parameters"), len(m.Parameters), 0, maxParameters) {
		for i, parameter := range m.Parameters {
			p.checkLine(at.field("parameters").index(i), parameter, maxParameterLength)
		}
	}
}

func (p *problems) checkSMS(at path, m Message) {
	p.checkLocalized(at.field("text"), m.Text, func(at path, text string) {
		p.checkText(at, text, maxSMSLength)
		if !strings.Contains(text, unsubscribeLink) {
			p.add(at, errNoUnsubscribeLink(unsubscribeLink))
		}
	})
}

func (p *problems) checkNoForeignFields(at path, m Message) {
	refuse := func(field string, foreign bool) {
		if foreign {
			p.add(at.field(field), errNotForChannel(m.Channel))
		}
	}
	refuse("subject", m.Channel != shop.Email && m.Subject != Localized{})
	refuse("layout", m.Channel != shop.Email && m.Layout != "")
	refuse("preheader", m.Channel != shop.Email && m.Preheader != Localized{})
	refuse("button", m.Channel != shop.Email && m.Button != Localized{})
	refuse("banner", m.Channel != shop.Email && m.Banner != Localized{})
	refuse("template", m.Channel != shop.WhatsApp && m.Template != Localized{})
	refuse("parameters", m.Channel != shop.WhatsApp && len(m.Parameters) > 0)
	refuse("link_button", m.Channel != shop.WhatsApp && m.LinkButton)
	refuse("picture", m.Channel != shop.WhatsApp && m.Picture)
	refuse("picture_template", m.Channel != shop.WhatsApp && m.PictureTemplate != Localized{})
	refuse("wait_for_approval", m.Channel != shop.WhatsApp && m.WaitForApproval)
}

// checkLocalized checks each language that is written, and reports whether any is.
func (p *problems) checkLocalized(at path, texts Localized, check func(at path, text string)) bool {
	if texts == (Localized{}) {
		if p.readable(at) {
			p.add(at, errNoLanguage)
		}
		return false
	}
	for _, language := range languages() {
		if text := texts.In(language); text != "" {
			check(at.field(string(language)), text)
		}
	}
	return true
}

func (p *problems) checkLine(at path, line string, maxLength int) {
	if strings.ContainsFunc(line, isLayout) {
		p.add(at, errNotOneLine)
		return
	}
	p.checkText(at, line, maxLength)
}

func (p *problems) checkText(at path, text string, maxLength int) {
	switch {
	case strings.TrimSpace(text) == "":
		p.add(at, errBlank)
	case utf8.RuneCountInString(text) > maxLength:
		p.add(at, shop.ErrTooLong(maxLength))
	case strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && !isLayout(r) }):
		p.add(at, errControlCharacter)
	default:
		if err := checkPlaceholders(text); err != nil {
			p.add(at, shop.AsProblem(err))
		}
	}
}

func isLayout(r rune) bool { return r == '\n' || r == '\r' || r == '\t' }

func languages() []shop.Language { return []shop.Language{shop.Arabic, shop.English} }
