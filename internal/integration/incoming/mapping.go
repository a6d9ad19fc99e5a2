package incoming

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/shop"
)

// MaxRules is how many rules a mapping may have.
const MaxRules = 50

const maxNameRunes = 100

// Action is what one of a sender's events means to Awda.
type Action string

// The actions.
const (
	Order        Action = "order"
	Cancellation Action = "cancellation"
	Refund       Action = "refund"
	Grant        Action = "grant"
	OptOut       Action = "opt_out"
)

// Actions lists every action.
func Actions() []Action { return []Action{Order, Cancellation, Refund, Grant, OptOut} }

// Rule says what the events of one name mean, and where in them to look.
type Rule struct {
	Event    string         `json:"event" doc:"The sender's name for it."`
	Action   Action         `json:"action" doc:"order, cancellation, refund, grant or opt_out."`
	Cart     Path           `json:"cart,omitempty" doc:"The path of the store's cart id."`
	Phone    Path           `json:"phone,omitempty"`
	Email    Path           `json:"email,omitempty"`
	Order    Path           `json:"order,omitempty" doc:"The path of the sender's order id, which a cancellation or a refund needs."`
	PlacedAt Path           `json:"placed_at,omitempty" doc:"Without it, an order was placed at the time of its first event."`
	Total    Path           `json:"total,omitempty" doc:"The path of a decimal amount in major units."`
	Currency Path           `json:"currency,omitempty"`
	Channels []shop.Channel `json:"channels,omitempty" doc:"What a grant covers."`
}

// Mapping turns a sender's events into Awda's.
type Mapping []Rule

func (m Mapping) check(p *shop.FieldErrors) {
	if len(m) > MaxRules {
		p.Add("mapping", errTooManyRules(MaxRules))
		return
	}
	for i, r := range m {
		at := fmt.Sprintf("mapping[%d].", i)
		p.Require(isName(r.Event), at+"event", errRuleEvent)
		p.Require(m.find(r.Event) == i, at+"event", errRuleRepeated)
		p.Require(slices.Contains(Actions(), r.Action), at+"action", errRuleAction)
		checkPaths(p, at, []namedPath{
			{"cart", r.Cart},
			{"phone", r.Phone},
			{"email", r.Email},
			{"order", r.Order},
			{"placed_at", r.PlacedAt},
			{"total", r.Total},
			{"currency", r.Currency},
		})
		p.Require(r.Order != "" || r.Action != Cancellation && r.Action != Refund, at+"order", shop.ErrRequired)
		unknown := slices.ContainsFunc(r.Channels, func(c shop.Channel) bool { return !slices.Contains(shop.Channels(), c) })
		p.Require(!unknown && (len(r.Channels) > 0) == (r.Action == Grant), at+"channels", errRuleChannels)
	}
}

// MatchesNobody reports whether the rule lacks every path by which its action could find a shopper.
func (r Rule) MatchesNobody() bool { return r.missingPath() != "" }

// missingPath returns the field that the rule needs before it can find anyone, or "".
func (r Rule) missingPath() string {
	byPhone := slices.Contains(r.Channels, shop.SMS) || slices.Contains(r.Channels, shop.WhatsApp)
	byEmail := slices.Contains(r.Channels, shop.Email)
	switch {
	case r.Action == Grant && (byPhone && r.Phone != "" || byEmail && r.Email != ""):
		return ""
	case r.Action == Order && r.Cart == "" && r.Phone == "" && r.Email == "",
		r.Action == OptOut && r.Phone == "" && r.Email == "",
		r.Action == Grant && byPhone:
		return "phone"
	case r.Action == Grant && byEmail:
		return "email"
	default:
		return ""
	}
}

// checkNewRules refuses the rules that can find nobody. It lets those pass that the source has already, such as a
// preset's whose paths are not known, so that they do not stand in the way of every other change.
func (m Mapping) checkNewRules(p *shop.FieldErrors, saved Mapping) {
	for i, r := range m[:min(len(m), MaxRules)] {
		if j := saved.find(r.Event); r.MatchesNobody() && (j < 0 || (Mapping{r}).Revision() != saved[j:j+1].Revision()) {
			p.Add(fmt.Sprintf("mapping[%d].%s", i, r.missingPath()), errRuleFindsNobody[r.Action])
		}
	}
}

// Revision is a text that changes whenever the rules do.
func (m Mapping) Revision() string {
	rules, _ := json.Marshal(append(Mapping{}, m...)) // it holds only strings
	return fmt.Sprintf("%.8x", sha256.Sum256(rules))
}

func (m Mapping) find(event string) int {
	return slices.IndexFunc(m, func(r Rule) bool { return r.Event == event })
}

var namePattern = regexp.MustCompile(`^[^\pC]+$`)

func isName(text string) bool {
	return shop.IsText(text, maxNameRunes) && namePattern.MatchString(text)
}

// Outcome is what became of an event.
type Outcome string

// The outcomes.
const (
	Applied     Outcome = "applied"
	Unmapped    Outcome = "unmapped"
	NamesNobody Outcome = "names_nobody"
)

// Outcomes lists every outcome.
func Outcomes() []Outcome { return []Outcome{Applied, Unmapped, NamesNobody} }

// Finding is what a mapping makes of an event.
type Finding struct {
	Outcome  Outcome        `json:"outcome" doc:"applied, unmapped or names_nobody."`
	Action   Action         `json:"action,omitempty"`
	Cart     shop.CartID    `json:"cart,omitempty"`
	Phone    shop.Address   `json:"phone,omitempty"`
	Email    shop.Address   `json:"email,omitempty"`
	Order    string         `json:"order,omitempty"`
	PlacedAt time.Time      `json:"placed_at,omitzero"`
	Total    shop.Money     `json:"total,omitzero"`
	Channels []shop.Channel `json:"channels,omitempty"`
	Unread   []string       `json:"unread,omitempty" doc:"The rule's fields whose paths led to nothing usable."`
}

// idPattern matches an id that the inbox can store: one without spaces or broken UTF-8, which the pattern sees as
// U+FFFD.
var idPattern = regexp.MustCompile(`^[^\pC\pZ\x{FFFD}]{1,100}$`)

// read applies the mapping to an event. It drops a field that it cannot read and keeps the others, since one address is
// enough to stop a reminder.
func (m Mapping) read(name string, event gjson.Result, now time.Time) Finding {
	i := m.find(name)
	if i < 0 {
		return Finding{Outcome: Unmapped}
	}
	rule := m[i]
	f := Finding{Outcome: NamesNobody, Action: rule.Action, PlacedAt: parsePastTime(rule.PlacedAt.text(event), now)}
	f.Cart, f.Order = shop.CartID(idPattern.FindString(rule.Cart.text(event))), idPattern.FindString(rule.Order.text(event))
	f.Phone, _ = shop.ParsePhone(rule.Phone.text(event))
	f.Email, _ = shop.ParseEmail(rule.Email.text(event))
	f.Total, _ = shop.NewMoney(rule.Total.text(event), strings.ToUpper(rule.Currency.text(event)))
	note := func(field string, path Path, found bool) {
		if path != "" && !found {
			f.Unread = append(f.Unread, field)
		}
	}
	note("cart", rule.Cart, f.Cart != "")
	note("phone", rule.Phone, f.Phone != "")
	note("email", rule.Email, f.Email != "")
	note("order", rule.Order, f.Order != "")
	note("placed_at", rule.PlacedAt, !f.PlacedAt.IsZero())
	note("total", rule.Total, f.Total != shop.Money{})
	f.Channels = slices.DeleteFunc(shop.Channels(), func(c shop.Channel) bool {
		return !slices.Contains(rule.Channels, c) || f.person().Address(c) == ""
	})
	if f.namesSomebody() {
		f.Outcome = Applied
	}
	return f
}

// parsePastTime reads a time, and returns zero if it lies in the future. A future time would outrank every stop and
// every grant until that time came.
func parsePastTime(text string, now time.Time) time.Time {
	if at := parseTime(text); !at.After(now) {
		return at
	}
	return time.Time{}
}

func (f Finding) person() shop.Person { return shop.Person{Phone: f.Phone, Email: f.Email} }

func (f Finding) namesSomebody() bool {
	switch f.Action {
	case Order:
		return f.Cart != "" || f.Phone != "" || f.Email != ""
	case Grant:
		return len(f.Channels) > 0
	case OptOut:
		return f.Phone != "" || f.Email != ""
	default:
		return f.Order != ""
	}
}

// stops names those who must get no reminder while the event waits in the inbox.
func (f Finding) stops(hasher shop.Hasher, store shop.StoreID) []shop.Identifier {
	if f.Action != Order && f.Action != OptOut {
		return nil
	}
	names := f.person().Identifiers(hasher, store)
	if f.Action == Order && f.Cart != "" {
		names = append(names, f.Cart.Identifier())
	}
	return names
}
