package console

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/message/preview"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// openName returns the open step's name, such as "steps[1]".
func (e editor) openName() string {
	if steps := e.Steps(); len(steps) > 0 {
		return steps[e.Open]
	}
	return ""
}

// previewOpenStep renders the step as it stands, without validating it. Half-written text has mistakes most of the time,
// and the preview helps most just then.
func (e editor) previewOpenStep() (map[shop.Language][]preview.Preview, error) {
	var step policy.Step
	_ = json.Unmarshal(e.decode(e.openName()+".messages", reflect.TypeOf(step.Messages), false), &step.Messages) // any text fits
	step.Coupon, step.When.MinValue = e.typedCoupon(e.openName())
	v, alone, previews := e.visit, []policy.Step{step}, map[shop.Language][]preview.Preview{}
	for _, language := range languages {
		rendered, err := v.Channels.Previews.Preview(v.ctx, v.store, preview.Sample{
			Document: policy.Document{Steps: alone, UnpaidSteps: alone, ReplyTo: shop.Address(e.value("reply_to"))},
			Kind:     kindOfField(e.openName()), Language: language,
		})
		if err != nil {
			return nil, err
		}
		for i := range rendered {
			rendered[i].Step = e.Number(e.openName())
		}
		previews[language] = rendered
	}
	return previews, nil
}

// wording is the part of the form that holds what a message says, either with a coupon or without one.
type wording struct {
	Name     string
	Channel  shop.Channel
	Couponed bool
	Open     bool // its step is the one that is shown
	Columns  []wordingColumn
}

// wordingColumn is a wording in one language.
type wordingColumn struct {
	Language string
	Preview  *preview.Preview // nil if there is no text in this language
}

func (e editor) Wording(message string, couponed bool) wording {
	w := wording{Name: message, Channel: shop.Channel(e.Get(message + ".channel")), Couponed: couponed, Open: isWithin(message, e.openName())}
	if couponed {
		w.Name += ".with_coupon"
	}
	for _, language := range languages {
		column := wordingColumn{Language: string(language)}
		written := e.value(w.Name+".text."+column.Language)+e.value(w.Name+".template."+column.Language) != ""
		i := slices.IndexFunc(e.previews[language], func(p preview.Preview) bool { return p.Channel == w.Channel && p.Couponed == couponed })
		if w.Open && written && i >= 0 {
			column.Preview = &e.previews[language][i]
		}
		w.Columns = append(w.Columns, column)
	}
	return w
}

// Placeholders lists those that the wording may use.
func (w wording) Placeholders() []string {
	if kindOfField(w.Name) == shop.UnpaidOrder {
		return []string{"customer_name", "store_name", "order_number", "order_total", "payment_deadline", "payment_link", "unsubscribe_link"}
	}
	names := []string{"customer_name", "store_name", "product_name", "cart_total", "item_count", "cart_link", "unsubscribe_link"}
	names = append(names, "old_price", "new_price") // the style sheet hides them unless the step requires a lower price
	if w.Couponed {
		return append([]string{"coupon_code", "coupon_expiry", "coupon_terms"}, names...)
	}
	return names
}

// TestChannels returns the open step's channels that are connected, in its order.
func (e editor) TestChannels() []shop.Channel {
	channels := sliceutil.Map(e.Messages(e.openName()), func(m string) shop.Channel { return shop.Channel(e.Get(m + ".channel")) })
	return slices.DeleteFunc(channels, func(channel shop.Channel) bool { return !e.Connected(string(channel)) })
}

// testChannel returns the channel whose button was pressed. Enter presses none, and gets the first that fits the address.
func (e editor) testChannel() shop.Channel {
	chosen := shop.Channel(e.Get("test"))
	for _, channel := range e.TestChannels() {
		if chosen == "" && (channel == shop.Email) == strings.Contains(e.Get("to"), "@") {
			chosen = channel
		}
	}
	return chosen
}

func testEdit(v *visit) error {
	e, err := v.readEditor()
	switch {
	case err != nil:
		return err
	case e.Mistakes != nil:
		return e.Mistakes
	case v.text("to") == "":
		return shop.Refuse("to", shop.ErrRequired)
	}
	step := e.openName()
	report, err := v.Channels.Previews.Test(v.ctx, v.store, preview.Test{
		Sample:  preview.Sample{Document: *e.document.WithVariant(e.VariantOf(step)), Kind: kindOfField(step), Language: v.previewLanguage()},
		Channel: e.testChannel(), To: v.text("to"), Step: e.Number(step),
		Couponed: v.checked("test_coupon") && e.Get(step+".coupon.kind") != "",
	})
	if errors.Is(err, shop.ErrNotFound) {
		return shop.Refuse("to", errChannelNotConnected)
	}
	if err != nil {
		return err
	}
	e.Report, e.Reveal = &report, "to"
	return e.show()
}
