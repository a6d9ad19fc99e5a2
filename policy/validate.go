package policy

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bojanz/currency"

	"github.com/awda/awda/workflow/shop"
)

// The limits of a document. Lengths are in characters.
const (
	maxListLength   = 1000
	maxSteps        = 10
	maxQuietWindows = 20
	maxParameters   = 10

	maxSMSLength       = 1000
	maxEmailLength     = 10000
	maxSubjectLength   = 200
	maxParameterLength = 200
	maxDomainLength    = 253
)

var (
	idPattern       = regexp.MustCompile(`^[!-~]{1,64}$`)
	domainPattern   = regexp.MustCompile(`^[\p{L}\p{N}-]+(\.[\p{L}\p{N}-]+)+$`)
	templatePattern = regexp.MustCompile(`^[a-z0-9_]{1,512}$`)
)

func (p *problems) checkDocument(d *Document) {
	p.checkMinimums("min_cart_value", d.MinCartValue)
	if d.Consent != Explicit && d.Consent != Attested {
		p.add("consent", "must be %q or %q", Explicit, Attested)
	}
	if d.FrequencyCap.Messages < 1 {
		p.add("frequency_cap.messages", "must be at least 1")
	}
	if d.SequenceCap.Sequences < 1 {
		p.add("sequence_cap.sequences", "must be at least 1")
	}
	p.checkQuietHours("quiet_hours", d.QuietHours)
	if d.HoldoutPercent < 0 || d.HoldoutPercent > 100 {
		p.add("holdout_percent", "must be from 0 to 100")
	}
	p.checkExclusions("exclude", d.Exclude)
	p.checkSteps("steps", d.Steps)
}

func (p *problems) checkMinimums(at path, minimums map[string]string) {
	for _, code := range slices.Sorted(maps.Keys(minimums)) {
		amount := minimums[code]
		if code == "" || !currency.IsValid(code) {
			p.add(at.field(code), "is not a currency code such as SAR")
		} else if _, err := shop.NewMoney(amount, code); err != nil || strings.HasPrefix(amount, "-") {
			p.add(at.field(code), `must be a decimal amount from zero up, such as "50.00"`)
		}
	}
}

func (p *problems) checkQuietHours(at path, windows []QuietWindow) {
	if !p.checkCount(at, len(windows), 0, maxQuietWindows) {
		return
	}
	for i, window := range windows {
		here := at.index(i)
		if window.From == window.To && p.read(here.field("from")) {
			p.add(here.field("to"), "must differ from the window's start")
		}
		if window.During != "" && window.During != Ramadan {
			p.add(here.field("during"), "must be %q, or omitted for every day", Ramadan)
		}
	}
	if p.read(at) && coverOrdinaryDays(windows) {
		p.add(at, "must leave some time to send on ordinary days")
	}
}

func coverOrdinaryDays(windows []QuietWindow) bool {
	for clock := range minutesPerDay {
		if !slices.ContainsFunc(windows, func(w QuietWindow) bool { return w.During == "" && w.spans(clock) }) {
			return false
		}
	}
	return true
}

func (p *problems) checkExclusions(at path, exclude Exclusions) {
	for i, id := range exclude.Products {
		p.checkID(at.field("products").index(i), string(id))
	}
	for i, id := range exclude.Customers {
		p.checkID(at.field("customers").index(i), string(id))
	}
	for i, domain := range exclude.EmailDomains {
		if utf8.RuneCountInString(domain) > maxDomainLength || !domainPattern.MatchString(domain) {
			p.add(at.field("email_domains").index(i), `must be a domain such as "example.com"`)
		}
	}
}

func (p *problems) checkID(at path, id string) {
	if !idPattern.MatchString(id) {
		p.add(at, "must be an id of 1 to 64 ASCII characters, without spaces")
	}
}

func (p *problems) checkSteps(at path, steps []Step) {
	if !p.checkCount(at, len(steps), 1, maxSteps) {
		return
	}
	for i, step := range steps {
		if i > 0 && step.After <= steps[i-1].After && p.read(at.index(i-1).field("after")) {
			p.add(at.index(i).field("after"), "must be longer than the previous step's %s", steps[i-1].After)
		}
		p.checkMessages(at.index(i).field("messages"), step.Messages)
	}
}

func (p *problems) checkMessages(at path, messages []Message) {
	if !p.checkCount(at, len(messages), 1, len(shop.Channels())) {
		return
	}
	for i, message := range messages {
		here := at.index(i)
		switch message.Channel {
		case shop.WhatsApp:
			p.checkWhatsApp(here, message)
		case shop.SMS:
			p.checkSMS(here, message)
		case shop.Email:
			p.checkEmail(here, message)
		default:
			p.add(here.field("channel"), "must be one of %q", shop.Channels())
			continue
		}
		p.checkNoForeignFields(here, message)
		if slices.ContainsFunc(messages[:i], func(earlier Message) bool { return earlier.Channel == message.Channel }) {
			p.add(here.field("channel"), "is already used in this step")
		}
	}
}

func (p *problems) checkWhatsApp(at path, m Message) {
	p.checkLocalized(at.field("template"), m.Template, func(at path, name string) {
		if !templatePattern.MatchString(name) {
			p.add(at, "must be a template's name: up to 512 lower-case letters, digits and underscores")
		}
	})
	if p.checkCount(at.field("parameters"), len(m.Parameters), 0, maxParameters) {
		for i, parameter := range m.Parameters {
			p.checkLine(at.field("parameters").index(i), parameter, maxParameterLength)
		}
	}
}

func (p *problems) checkSMS(at path, m Message) {
	p.checkLocalized(at.field("text"), m.Text, func(at path, text string) { p.checkText(at, text, maxSMSLength) })
}

func (p *problems) checkEmail(at path, m Message) {
	subject, text := at.field("subject"), at.field("text")
	hasSubject := p.checkLocalized(subject, m.Subject, func(at path, line string) { p.checkLine(at, line, maxSubjectLength) })
	hasText := p.checkLocalized(text, m.Text, func(at path, body string) { p.checkText(at, body, maxEmailLength) })
	if !hasSubject || !hasText {
		return
	}
	for _, language := range languages() {
		switch name := string(language); {
		case m.Subject.In(language) == "" && m.Text.In(language) != "":
			p.add(subject.field(name), "is required, because the text has this language")
		case m.Subject.In(language) != "" && m.Text.In(language) == "":
			p.add(text.field(name), "is required, because the subject has this language")
		}
	}
}

func (p *problems) checkNoForeignFields(at path, m Message) {
	refuse := func(field string, foreign bool) {
		if foreign {
			p.add(at.field(field), "does not apply to %s", m.Channel)
		}
	}
	refuse("subject", m.Channel != shop.Email && m.Subject != Localized{})
	refuse("text", m.Channel == shop.WhatsApp && m.Text != Localized{})
	refuse("template", m.Channel != shop.WhatsApp && m.Template != Localized{})
	refuse("parameters", m.Channel != shop.WhatsApp && len(m.Parameters) > 0)
	refuse("link_button", m.Channel != shop.WhatsApp && m.LinkButton)
}

// checkLocalized checks each language that is written, and reports whether any is.
func (p *problems) checkLocalized(at path, texts Localized, check func(at path, text string)) bool {
	if texts == (Localized{}) {
		if p.read(at) {
			p.add(at, "is required, in %q or %q or both", shop.Arabic, shop.English)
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
		p.add(at, "must be one line, without tabs")
		return
	}
	p.checkText(at, line, maxLength)
}

func (p *problems) checkText(at path, text string, maxLength int) {
	switch {
	case strings.TrimSpace(text) == "":
		p.add(at, "must not be blank")
	case utf8.RuneCountInString(text) > maxLength:
		p.add(at, "must be at most %d characters", maxLength)
	case strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && !isLayout(r) }):
		p.add(at, "must not hold control characters")
	default:
		if err := checkPlaceholders(text); err != nil {
			p.add(at, "%v", err)
		}
	}
}

// checkCount reports whether a list is of a length worth looking into.
func (p *problems) checkCount(at path, count, least, most int) bool {
	if count < least || count > most {
		p.add(at, "must have %d to %d entries", least, most)
		return false
	}
	return true
}

func isLayout(r rune) bool { return r == '\n' || r == '\r' || r == '\t' }

func languages() []shop.Language { return []shop.Language{shop.Arabic, shop.English} }
