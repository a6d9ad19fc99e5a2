package policy

import (
	"errors"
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
}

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
	case "{{cart_link}}":
		return v.CartLink, true
	case "{{unsubscribe_link}}":
		return v.UnsubscribeLink, true
	default:
		return "", false
	}
}

// checkPlaceholders refuses a text that would show a shopper a raw tag.
func checkPlaceholders(text string) error {
	for _, placeholder := range placeholderPattern.FindAllString(text, -1) {
		if placeholder == "{{coupon_code}}" || placeholder == "{{coupon_expiry}}" {
			return fmt.Errorf("has %s, but steps cannot have coupons yet", placeholder)
		}
		if _, known := (Values{}).lookUp(placeholder); !known {
			return fmt.Errorf("has the unknown placeholder %.40q", placeholder)
		}
	}
	if strings.ContainsAny(Values{}.Fill(text), "{}") {
		return errors.New("has a brace outside a placeholder such as {{cart_link}}")
	}
	return nil
}
