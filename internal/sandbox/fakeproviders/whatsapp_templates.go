package fakeproviders

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/awda/awda/internal/base/sliceutil"
)

// templatePageSize is small, so that a few templates already need a cursor.
const templatePageSize = 3

var variablePattern = regexp.MustCompile(`\{\{\d+\}\}`)

// Template is wording that WhatsApp holds, in one language.
type Template struct {
	Name      string
	Language  string // Meta's code, such as "ar" or "en_US"
	Body      string // with {{1}}, {{2}} and so on
	ButtonURL string // of its one button, if it has one; ending in {{1}} if it takes a token
	Status    string // Meta's word, such as "PAUSED"; empty means "APPROVED"
	Category  string // Meta's word, such as "UTILITY"; empty means "MARKETING"

	Picture    bool   // it has an image header
	CopyCode   bool   // its second button copies a code
	QuickReply string // the label of its last button
	Reason     string // for a rejection
}

// cartReminders returns the templates that an account starts with, with their
// button leading to linkBase and a token.
func cartReminders(linkBase string) []Template {
	const name = "cart_reminder"
	return []Template{
		{Name: name, Language: "ar", Body: "أهلًا {{1}}، سلتك ما زالت بانتظارك.", ButtonURL: linkBase + "{{1}}"},
		{Name: name, Language: "en", Body: "Hello {{1}}, your cart is still waiting.", ButtonURL: linkBase + "{{1}}"},
	}
}

// PutTemplate adds a template, or replaces the one with its name and language.
func (a *Account) PutTemplate(template Template) {
	template.Status = cmp.Or(template.Status, "APPROVED")
	a.mu.Lock()
	defer a.mu.Unlock()
	same := func(t Template) bool { return t.Name == template.Name && t.Language == template.Language }
	a.templates = append(sliceutil.WithoutFunc(a.templates, same), template)
}

// allTemplates returns a list that nothing changes afterwards.
func (a *Account) allTemplates() []Template {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.templates
}

// template returns the one that a message names, or the zero Template.
func (a *Account) template(use TemplateUse) Template {
	for _, template := range a.allTemplates() {
		if template.Name == use.Name && template.Language == use.Language {
			return template
		}
	}
	return Template{}
}

// fill returns the body with its parameters in place, or else Meta's code.
func (t Template) fill(use TemplateUse) (text string, code int) {
	var pairs []string
	for i, parameter := range use.Parameters {
		pairs = append(pairs, "{{"+strconv.Itoa(i+1)+"}}", parameter)
	}
	text = strings.NewReplacer(pairs...).Replace(t.Body)
	variables := variablePattern.FindAllString(t.Body, -1)
	slices.Sort(variables)

	switch takesToken := variablePattern.MatchString(t.ButtonURL); {
	case t.Status == "PAUSED":
		return "", metaTemplatePaused
	case t.Status == "DISABLED":
		return "", metaTemplateDisabled
	case t.Status != "APPROVED":
		return "", metaNoTemplate
	case len(use.Parameters) != len(slices.Compact(variables)):
		return "", metaParameterCount
	case t.Picture != (use.MediaID != ""), !t.CopyCode && use.CopyCode != "":
		return "", metaParameterFormat
	case takesToken && use.ButtonToken == "", t.CopyCode && use.CopyCode == "":
		return "", metaMissingParameter
	case !takesToken && use.ButtonToken != "":
		return "", metaParameterFormat
	case utf8.RuneCountInString(text) > 1024:
		return "", metaTextTooLong
	}
	return text, 0
}

func (t Template) components() (components []object) {
	if t.Picture {
		components = append(components, object{"type": "HEADER", "format": "IMAGE"})
	}
	components = append(components, object{"type": "BODY", "text": t.Body})
	var buttons []object
	if t.ButtonURL != "" {
		buttons = append(buttons, object{"type": "URL", "text": "Open", "url": t.ButtonURL})
	}
	if t.CopyCode {
		buttons = append(buttons, object{"type": "COPY_CODE", "text": "Copy offer code"})
	}
	if t.QuickReply != "" {
		buttons = append(buttons, object{"type": "QUICK_REPLY", "text": t.QuickReply})
	}
	if buttons != nil {
		components = append(components, object{"type": "BUTTONS", "buttons": buttons})
	}
	return components
}

func listTemplates(w http.ResponseWriter, r *http.Request, account *Account) {
	if code := checkAccess(r, account, account.businessID); code != 0 {
		refuseWhatsApp(w, code)
		return
	}
	listed := []object{}
	for _, t := range account.allTemplates() {
		listed = append(listed, object{
			"name": t.Name, "language": t.Language, "status": t.Status, "category": cmp.Or(t.Category, "MARKETING"),
			"rejected_reason": cmp.Or(t.Reason, "NONE"), "components": t.components(),
		})
	}
	page, next := pageOf(listed, r.FormValue("after"), templatePageSize)
	paging := object{"cursors": object{"after": cmp.Or(next, strconv.Itoa(len(listed)))}}
	if next != "" {
		paging["next"] = "http://" + r.Host + r.URL.Path + "?after=" + next
	}
	object{"data": page, "paging": paging}.write(w, http.StatusOK)
}
