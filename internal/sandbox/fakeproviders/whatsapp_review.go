package fakeproviders

import (
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

var (
	templateName = regexp.MustCompile(`^[a-z0-9_]+$`)
	// A variable may not begin or end the text, nor stand next to another.
	misplacedVariable = regexp.MustCompile(`^\{\{|\}\}\{\{|\}\}[\p{P}\s]*$`)
)

// Submitted returns the templates that were made through the API, as they stand.
func (a *Account) Submitted() (submitted []Template) {
	for _, t := range a.allTemplates() {
		if t.QuickReply != "" {
			submitted = append(submitted, t)
		}
	}
	return submitted
}

// Review gives some templates a status such as "APPROVED", and returns the callback that reports it.
func (a *Account) Review(status, reason string, templates ...Template) Callback {
	var changes []object
	for _, t := range templates {
		t.Status, t.Reason = status, reason
		a.PutTemplate(t)
		changes = append(changes, object{"field": "message_template_status_update", "value": object{
			"event": status, "reason": reason, "message_template_id": time.Now().UnixNano(),
			"message_template_name": t.Name, "message_template_language": strings.ReplaceAll(t.Language, "_", "-"),
		}})
	}
	return a.whatsAppCallback(changes)
}

// ApproveAll approves every submitted template.
func (a *Account) ApproveAll() Callback { return a.Review("APPROVED", "NONE", a.Submitted()...) }

func makeTemplate(w http.ResponseWriter, r *http.Request, account *Account) {
	if code := checkAccess(r, account, account.businessID); code != 0 {
		refuseWhatsApp(w, code)
		return
	}
	request := readJSON(r)
	body, buttons := request.Get(`components.#(type=="body")`), request.Get(`components.#(type=="buttons").buttons`)
	header := request.Get(`components.#(type=="header")`)
	t := Template{
		Name: request.Get("name").Str, Language: request.Get("language").Str, Status: "PENDING", Body: body.Get("text").Str,
		ButtonURL: buttons.Get("0.url").Str, QuickReply: buttons.Get(`#(type=="quick_reply").text`).Str,
		Picture: header.Exists(), CopyCode: buttons.Get("1.type").Str == "copy_code",
	}
	known := account.template(TemplateUse{Name: t.Name, Language: t.Language}).Name != ""
	badHeader := t.Picture && (header.Get("format").Str != "image" || !account.hasHandle(header.Get("example.header_handle.0").Str))
	badCode := t.CopyCode && !copyableCode.MatchString(buttons.Get("1.example").Str)
	t.Category = strings.ToUpper(request.Get("category").Str)
	badCategory := t.Category != "MARKETING" && t.Category != "UTILITY"
	if known || badHeader || badCode || badCategory || !templateName.MatchString(t.Name) || !wellFormed(body) {
		refuseWhatsApp(w, metaBadParameter)
		return
	}
	account.PutTemplate(t)
	object{"id": account.newID(), "status": t.Status, "category": t.Category}.write(w, http.StatusOK)
}

// wellFormed reports whether a template's body has an example for each variable, and words around each.
func wellFormed(body gjson.Result) bool {
	text := body.Get("text").Str
	return len(variablePattern.FindAllString(text, -1)) == len(body.Get(`example.body_text.0.#(!="")#`).Array()) &&
		!misplacedVariable.MatchString(text)
}
