package policy

import (
	"fmt"
	"regexp"
	"strings"
)

// Values are what a message's placeholders stand for.
type Values struct {
	CustomerName    string
	StoreName       string
	CartTotal       string
	ItemCount       string
	ProductName     string
	CartLink        string
	UnsubscribeLink string
	CouponCode      string
	CouponExpiry    string
	OldPrice        string
	NewPrice        string
	CouponTerms     string

	OrderNumber     string
	OrderTotal      string
	PaymentLink     string
	PaymentDeadline string
}

// The placeholders that rules depend on.
const (
	cartLink        = "{{cart_link}}"
	unsubscribeLink = "{{unsubscribe_link}}"
	couponCode      = "{{coupon_code}}"
	couponExpiry    = "{{coupon_expiry}}"
	oldPrice        = "{{old_price}}"
	newPrice        = "{{new_price}}"
	couponTerms     = "{{coupon_terms}}"
	orderNumber     = "{{order_number}}"
	paymentLink     = "{{payment_link}}"
)

// The placeholders that only one kind of reminder can fill.
var (
	cartPlaceholders = []string{
		cartLink, "{{cart_total}}", "{{item_count}}", "{{product_name}}", oldPrice, newPrice, couponCode, couponExpiry, couponTerms,
	}
	orderPlaceholders = []string{orderNumber, "{{order_total}}", paymentLink, "{{payment_deadline}}"}
)

var placeholderPattern = regexp.MustCompile(`\{\{[^{}]*\}\}`)

// Fill replaces a text's placeholders in one pass, so a value that looks like a
// placeholder stays as it is.
func (v Values) Fill(text string) string {
	return placeholderPattern.ReplaceAllStringFunc(text, func(placeholder string) string {
		value, _ := v.lookUp(placeholder)
		return value
	})
}

func (v Values) lookUp(placeholder string) (value string, known bool) {
	switch placeholder {
	case "{{customer_name}}":
		return v.CustomerName, true
	case "{{store_name}}":
		return v.StoreName, true
	case "{{cart_total}}":
		return v.CartTotal, true
	case "{{item_count}}":
		return v.ItemCount, true
	case "{{product_name}}":
		return v.ProductName, true
	case cartLink:
		return v.CartLink, true
	case unsubscribeLink:
		return v.UnsubscribeLink, true
	case couponCode:
		return v.CouponCode, true
	case couponExpiry:
		return v.CouponExpiry, true
	case oldPrice:
		return v.OldPrice, true
	case newPrice:
		return v.NewPrice, true
	case couponTerms:
		return v.CouponTerms, true
	case orderNumber:
		return v.OrderNumber, true
	case "{{order_total}}":
		return v.OrderTotal, true
	case paymentLink:
		return v.PaymentLink, true
	case "{{payment_deadline}}":
		return v.PaymentDeadline, true
	default:
		return "", false
	}
}

// checkPlaceholders refuses a text that would show a shopper a raw tag.
func checkPlaceholders(text string) error {
	for _, placeholder := range placeholderPattern.FindAllString(text, -1) {
		if _, known := (Values{}).lookUp(placeholder); !known {
			return errUnknownPlaceholder(fmt.Sprintf("%.40q", placeholder))
		}
	}
	if strings.ContainsAny(Values{}.Fill(text), "{}") {
		return errStrayBrace
	}
	return nil
}
