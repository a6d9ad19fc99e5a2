package console

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// The editor's templates call these methods to lay out the form.

// offeredCurrencies each get a field for an amount, even if the policy does not name them.
var offeredCurrencies = []string{"SAR", "AED", "KWD", "BHD", "QAR", "OMR", "USD"}

// editorStep is the editor and one of its steps, since a template takes only one argument.
type editorStep struct {
	editor
	Name string
}

func (e editor) At(step string) editorStep { return editorStep{e, step} }

func (e editor) Currency() string { return e.visit.currency() }

func (e editor) Connected(channel string) bool {
	_, connected := e.visit.store.Accounts[shop.Channel(channel)]
	return connected
}

func (e editor) Messages(step string) []string { return e.rows(step + ".messages") }

// Unused returns the channels that a step has no message for.
func (e editor) Unused(step string) []shop.Channel {
	return slices.DeleteFunc(shop.Channels(), func(channel shop.Channel) bool {
		return slices.ContainsFunc(e.Messages(step), func(message string) bool { return e.Get(message+".channel") == string(channel) })
	})
}

var plainNumber = regexp.MustCompile(`^\d{1,9}(\.\d{1,9})?$`)

// Delay words a step's delay in the number and the unit that were typed.
func (e editor) Delay(step string) string {
	v, number, key := e.visit, e.value(step+".after"), "time."+e.Get(step+".after"+unitSuffix)
	if !plainNumber.MatchString(number) || !v.locale().has(key) {
		return v.t("editor.no_delay")
	}
	return v.t("policy.after", "Delay", v.t(key, "Count", number))
}

// amounts describes the fields of an amount, one for each currency. The Others are empty and folded away.
type amounts struct {
	Name         string
	Used, Others []string
}

func (e editor) Amounts(parts ...string) amounts {
	a := amounts{Name: strings.Join(parts, ""), Used: []string{e.visit.currency()}}
	for name := range e.Values {
		currency, ok := strings.CutPrefix(name, a.Name+".")
		isCurrency := ok && len(currency) == 3 && suffixPattern.MatchString(name)
		if isCurrency && currency != a.Used[0] && e.value(name) != "" {
			a.Used = append(a.Used, currency)
		}
	}
	slices.Sort(a.Used[1:])
	a.Others = sliceutil.Without(offeredCurrencies, a.Used)
	return a
}

func (e editor) Removals() []string { return e.Values[removedField] }

func (e editor) Windows() []string { return e.rows("quiet_hours") }

// Window words a special time, for the heading of its fields.
func (e editor) Window(name string) string {
	own := e.clone()
	own.completeWindow(name)
	window, ok := tryDecode[policy.QuietWindow](own.decode(name, reflect.TypeFor[policy.QuietWindow](), false))
	if !ok {
		return e.visit.t("quiet.add")
	}
	return e.visit.describeWindow(window)
}

func (e editor) Grids() []channelGrid { return e.weeks().grids() }

// GridInWords words the quiet hours that the grids hold.
func (e editor) GridInWords() []string {
	return sliceutil.Map(e.weeks().windows(), e.visit.describeWindow)
}
