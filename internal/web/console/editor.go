package console

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/message/preview"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// offeredCurrencies each get a field for an amount, even if the policy does not name them.
var offeredCurrencies = []string{"SAR", "AED", "KWD", "BHD", "QAR", "OMR", "USD"}

func editorRoutes() []Route {
	return []Route{
		page("/policy/edit", openEditor, "get-draft"),
		form("/policy/edit", rearrangeEditor, showEditor, "preview-policy"),
		form("/policy/edit/preview", previewEdit, nil, "preview-policy"),
		form("/policy/edit/test", testEdit, showEditor, "test-channel"),
		form("/policy/edit/save", saveEdit, showEditor, "save-draft"),
	}
}

type editor struct {
	policyForm
	Open     int // the index of the step that is shown
	Preview  livePreview
	Report   *preview.TestResult
	Theirs   *tenant.Draft // the draft that someone else saved meanwhile
	currency string
}

type livePreview struct {
	Previews []preview.Preview
	Warnings []shop.FieldError
	Problems shop.FieldErrors
}

func openEditor(v *visit) error {
	draft, err := v.Stores.Draft(v.ctx, v.store.ID)
	if err != nil {
		return err
	}
	policyForm{v.form}.fill(draft.Document)
	v.form.Set("revision", strconv.FormatInt(draft.Revision, 10))
	v.form.Set("based_on", strconv.Itoa(draft.BasedOn))
	v.prefill("preview_language", string(v.Language))
	return showEditor(v)
}

func (v *visit) editor() (e editor, err error) {
	e = editor{policyForm: policyForm{v.form}, Open: int(parseID(v.text("open")))}
	e.currency = cmp.Or(v.store.Currency, offeredCurrencies[0])
	for _, problem := range slices.Backward(v.problems) {
		if i := slices.IndexFunc(e.Steps(), func(step string) bool { return strings.HasPrefix(problem.Field, step) }); i >= 0 {
			e.Open = i
		}
	}
	e.Open = max(0, min(e.Open, len(e.Steps())-1))
	for _, step := range e.Steps() {
		v.prefill(step+".coupon.valid_for", "3")
		v.prefill(step+".coupon.valid_for"+unitSuffix, units[0].name)
	}
	document, err := e.document()
	if problems, ok := errors.AsType[shop.FieldErrors](err); ok {
		e.Preview.Problems = problems
		return e, nil
	}
	shown, number := e.openIn(document)
	previews, err := v.Channels.Previews.Preview(v.ctx, v.store, preview.Sample{Document: shown, Language: v.previewLanguage()})
	e.Preview = livePreview{Previews: ofStep(previews, number), Warnings: document.Warnings()}
	return e, err
}

func showEditor(v *visit) error {
	e, err := v.editor()
	if err != nil {
		return err
	}
	if v.status == http.StatusConflict {
		theirs, err := v.Stores.Draft(v.ctx, v.store.ID)
		if err != nil {
			return err
		}
		e.Theirs = &theirs
	}
	return v.show("editor", e)
}

func previewEdit(v *visit) error {
	e, err := v.editor()
	if err != nil {
		return err
	}
	return v.showPart("live_preview", e.Preview)
}

// rearrangeEditor adds, removes, moves or opens a part of the form, and saves nothing. The button's "op" value says what
// to do, such as "remove steps[1]". A channel's name as the verb adds a message for that channel.
func rearrangeEditor(v *visit) error {
	f := policyForm{v.form}
	verb, name, _ := strings.Cut(v.text("op"), " ")
	suffix := lastIndex.FindString(name)
	list, index := strings.TrimSuffix(name, suffix), strings.Trim(suffix, "[]")
	i, count := int(parseID(index)), len(f.rows(list))
	switch within := 0 <= i && i < count; {
	case verb == "open":
		f.openStep(name)
	case verb == "remove" && within:
		f.rearrange(list, func(entries []url.Values) []url.Values { return slices.Delete(entries, i, i+1) })
	case verb == "raise" && within && i > 0:
		f.rearrange(list, func(entries []url.Values) []url.Values {
			entries[i-1], entries[i] = entries[i], entries[i-1]
			return entries
		})
	case verb == "add" && list == "quiet_hours":
		f.Set(indexed(list, count)+".from", "")
	case verb == "add" && list == "variants":
		f.addVariant()
	case verb == "add" && strings.HasSuffix(list, "steps"):
		f.addStep(list, count)
	default:
		f.addMessage(list, shop.Channel(verb))
	}
	return showEditor(v)
}

// addStep adds a step with the default wording, due a day after the last one.
func (f policyForm) addStep(list string, index int) {
	defaults := policy.Default().Steps
	step := defaults[min(index, len(defaults)-1)]
	if last, ok := tryDecode[policy.Duration](f.scalar(indexed(list, index-1)+".after", durationType)); ok {
		step.After = last + policy.Duration(units[0].length)
	}
	f.encode(indexed(list, index), reflect.ValueOf(step))
	f.openStep(indexed(list, index))
}

func (f policyForm) addMessage(list string, channel shop.Channel) {
	for _, message := range policy.Default().Steps[0].Messages {
		if message.Channel == channel {
			f.encode(indexed(list, len(f.rows(list))), reflect.ValueOf(message))
		}
	}
}

func testEdit(v *visit) error {
	e, err := v.editor()
	if err != nil {
		return err
	}
	document, err := e.document()
	if err != nil {
		return err
	}
	if v.text("to") == "" {
		return shop.Refuse("to", shop.ErrRequired)
	}
	document, number := e.openIn(document)
	report, err := v.Channels.Previews.Test(v.ctx, v.store, preview.Test{
		Sample:  preview.Sample{Document: document, Language: v.previewLanguage()},
		Channel: shop.Channel(v.text("test")), To: v.text("to"), Step: number,
	})
	if errors.Is(err, shop.ErrNotFound) {
		return shop.Refuse("to", errChannelNotConnected)
	}
	if err != nil {
		return err
	}
	e.Report = &report
	return v.show("editor", e)
}

func saveEdit(v *visit) error {
	document, err := policyForm{v.form}.document()
	if err != nil {
		return err
	}
	_, err = v.Stores.SaveDraft(v.ctx, v.store.ID, tenant.Draft{
		Revision: parseID(cmp.Or(v.text("overwrite"), v.text("revision"))), BasedOn: int(int32(parseID(v.text("based_on")))),
		Document: document, Author: v.Actor(),
	})
	if err != nil {
		return err
	}
	return v.done("/policy/draft", "draft_saved")
}

// The editor's templates call the methods below.

func (e editor) Messages(step string) []string { return e.rows(step + ".messages") }

func (e editor) Windows() []string { return e.rows("quiet_hours") }

func (e editor) Week() []gridDay { return weekWith(e.Values[weekField]).grid() }

// Unused returns the channels that a step has no message for.
func (e editor) Unused(step string) []shop.Channel {
	return slices.DeleteFunc(shop.Channels(), func(channel shop.Channel) bool {
		return slices.ContainsFunc(e.Messages(step), func(message string) bool { return e.Get(message+".channel") == string(channel) })
	})
}

// Delay returns a step's delay, or zero if what was typed is not a duration.
func (e editor) Delay(step string) policy.Duration {
	delay, _ := tryDecode[policy.Duration](e.scalar(step+".after", durationType))
	return delay
}

// amounts describes the fields of an amount, one for each currency. The Others are empty and folded away.
type amounts struct {
	Name         string
	Used, Others []string
}

func (e editor) Amounts(parts ...string) amounts {
	a := amounts{Name: strings.Join(parts, ""), Used: []string{e.currency}}
	for name := range e.Values {
		currency, ok := strings.CutPrefix(name, a.Name+".")
		isCurrency := ok && len(currency) == 3 && suffixPattern.MatchString(name)
		if isCurrency && currency != e.currency && e.value(name) != "" {
			a.Used = append(a.Used, currency)
		}
	}
	slices.Sort(a.Used[1:])
	a.Others = sliceutil.Without(offeredCurrencies, a.Used)
	return a
}

// HasCondition reports whether a step has a condition.
func (e editor) HasCondition(step string) bool {
	return e.decode(step+".when", reflect.TypeFor[policy.Condition](), true) != nil
}

// wording names the fields that hold a message's text, either with a coupon or without one.
type wording struct{ Name, Channel string }

func (e editor) Wording(message, variant string) wording {
	return wording{Name: message + variant, Channel: e.Get(message + ".channel")}
}

// Plain reports whether it is the wording without a coupon.
func (w wording) Plain() bool { return !strings.HasSuffix(w.Name, ".with_coupon") }

func (editor) Placeholders() []string {
	return []string{
		"customer_name", "store_name", "cart_total", "item_count", "product_name", "cart_link",
		"unsubscribe_link", "coupon_code", "coupon_expiry",
	}
}
