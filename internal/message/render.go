package message

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// Draft is everything that one message is made from. A field that is not known stays zero.
type Draft struct {
	Wording  policy.Message // as the policy has it, with or without a coupon
	Language shop.Language  // the shopper's
	Store    Storefront
	Cart     shop.Cart
	Products map[shop.ProductID]shop.Product
	Drop     policy.PriceDrop // of the cart's first item
	Links    URLs
	ReplyTo  shop.Address
	Coupon   shop.Coupon // the one that was issued
	Extras   Extras      // for WhatsApp
}

// Storefront is a store as its shoppers see it.
type Storefront struct {
	Name     string
	LogoURL  string
	Color    string // "#rrggbb" or "#rgb"
	Currency string // that of its coupons' amounts
	Language shop.Language
	Zone     *time.Location
}

// URLs are the links in one message.
type URLs struct {
	Cart        string
	CartToken   string // the end of Cart, for a WhatsApp button
	Unsubscribe string
}

// Render returns the message that a draft makes, the same for a preview as for
// sending. The Reference is the caller's to set.
func Render(d Draft) providers.Message {
	r := newRendering(d)
	message := providers.Message{
		To:             d.Cart.Person.Address(d.Wording.Channel),
		Language:       r.language,
		StoreName:      shop.Label(d.Store.Name),
		UnsubscribeURL: d.Links.Unsubscribe,
	}
	switch d.Wording.Channel {
	case shop.WhatsApp:
		message.Template, message.Text = r.template(), r.values.Fill(r.text())
	case shop.SMS:
		message.Text = r.values.Fill(r.text())
	case shop.Email:
		message.Subject, message.Preheader, message.ReplyTo = r.subject(), r.preheader(), d.ReplyTo
		message.Text, message.HTML = r.emailText(), r.emailHTML()
	}
	return message
}

// rendering is a draft whose wording, language and values are settled.
type rendering struct {
	Draft
	language shop.Language
	items    []shop.Item
	values   policy.Values
}

func newRendering(d Draft) rendering {
	// A coupon and its wording go out together or not at all.
	if couponed, ok := d.Wording.Couponed(); ok && d.Coupon.Code != "" {
		d.Wording = couponed
	} else {
		d.Coupon = shop.Coupon{}
	}
	if d.Wording.Channel == shop.Email { // it lays its text out around one link, whichever that is
		d.Wording.Text.Arabic = strings.ReplaceAll(d.Wording.Text.Arabic, paymentPlaceholder, cartPlaceholder)
		d.Wording.Text.English = strings.ReplaceAll(d.Wording.Text.English, paymentPlaceholder, cartPlaceholder)
	}
	language, items := cmp.Or(d.Wording.Text, d.Wording.Template).Choose(d.Language, d.Store.Language), d.namedItems()
	neutral := neutralValues(language)
	return rendering{Draft: d, language: language, items: items, values: policy.Values{
		CustomerName:    cmp.Or(firstName(d.Cart.Person.Name), neutral.CustomerName),
		StoreName:       cmp.Or(shop.Label(d.Store.Name), neutral.StoreName),
		CartTotal:       cmp.Or(FormatMoney(d.Cart.Total, language), neutral.CartTotal),
		ItemCount:       strconv.Itoa(itemCount(items)),
		ProductName:     cmp.Or(productName(items), neutral.ProductName),
		OldPrice:        cmp.Or(FormatMoney(d.Drop.From, language), neutral.CartTotal),
		NewPrice:        cmp.Or(FormatMoney(d.Drop.To, language), neutral.CartTotal),
		CartLink:        d.Links.Cart,
		UnsubscribeLink: d.Links.Unsubscribe,
		CouponTerms:     d.termsInLine(language),
		CouponCode:      d.Coupon.Code,
		CouponExpiry:    formatExpiry(d.Coupon.ExpiresAt.In(cmp.Or(d.Store.Zone, time.UTC)), language),
		OrderNumber:     cmp.Or(shop.Label(d.Cart.Bill.Number), string(d.Cart.ID.Order())),
		OrderTotal:      cmp.Or(FormatMoney(d.Cart.Total, language), neutral.CartTotal),
		PaymentLink:     d.Links.Cart,
		PaymentDeadline: formatExpiry(d.Cart.Bill.Deadline.In(cmp.Or(d.Store.Zone, time.UTC)), language),
	}}
}

// namedItems returns the lines that have a quantity, each with its name if one is known.
func (d Draft) namedItems() []shop.Item {
	items := sliceutil.WithoutFunc(d.Cart.Items, func(item shop.Item) bool { return item.Quantity < 1 })
	for i, item := range items {
		items[i].Name = cmp.Or(shop.Label(item.Name), shop.Label(d.Products[item.Product].Name))
	}
	return items
}

func (r rendering) text() string { return r.Wording.Text.In(r.language) }

// neutralValues stand in for what a store did not say. None is empty, since
// WhatsApp refuses an empty parameter, and the words are nouns, which fit
// wherever a name would.
func neutralValues(language shop.Language) policy.Values {
	if language == shop.Arabic {
		return policy.Values{CustomerName: "عميلنا العزيز", StoreName: "متجرنا", ProductName: "أحد المنتجات", CartTotal: "-"}
	}
	return policy.Values{CustomerName: "friend", StoreName: "our store", ProductName: "an item", CartTotal: "-"}
}

func itemCount(items []shop.Item) int {
	count := 0
	for _, item := range items {
		count += item.Quantity
	}
	return count
}

// productName returns the name of the first item that has one.
func productName(items []shop.Item) string {
	for _, item := range items {
		if item.Name != "" {
			return item.Name
		}
	}
	return ""
}
