package fakesalla

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/awda/awda/shop"
)

const (
	country     = "السعودية"
	city        = "جدة"
	callingCode = "+966"
)

var (
	riyadh        = time.FixedZone("Asia/Riyadh", 3*60*60)
	numberPattern = regexp.MustCompile(`^(0|[1-9][0-9]*)(\.[0-9]+)?$`)
)

// encode marshals this package's own types, none of which can fail.
func encode[T any](value T) json.RawMessage {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}

// numeral is text that Salla writes as a number, digit for digit, if it is one.
type numeral string

func (n numeral) MarshalJSON() ([]byte, error) {
	switch {
	case n == "":
		return []byte("null"), nil
	case numberPattern.MatchString(string(n)):
		return []byte(n), nil
	default:
		return json.Marshal(string(n))
	}
}

type replyJSON struct {
	Status     int             `json:"status"`
	Success    bool            `json:"success"`
	Data       json.RawMessage `json:"data,omitempty"`
	Pagination *paginationJSON `json:"pagination,omitempty"`
	Error      errorJSON       `json:"error,omitzero"`

	commit func() // the change that a write makes, unless its reply is replaced
}

type errorJSON struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

type paginationJSON struct {
	Count       int      `json:"count"`
	Total       int      `json:"total"`
	PerPage     int      `json:"perPage"`
	CurrentPage int      `json:"currentPage"`
	TotalPages  int      `json:"totalPages"`
	Links       struct{} `json:"links"`
}

func success[T any](data T) replyJSON {
	return replyJSON{Status: http.StatusOK, Success: true, Data: encode(data)}
}

func failure(status int, code, message string) replyJSON {
	return replyJSON{Status: status, Error: errorJSON{Code: code, Message: message}}
}

func notFound() replyJSON {
	return failure(http.StatusNotFound, "error", "المحتوى غير متوفر")
}

func invalidFields() replyJSON {
	return failure(http.StatusUnprocessableEntity, "error", "alert.invalid_fields")
}

type storeJSON struct {
	Email    string  `json:"email"`
	ID       numeral `json:"id"`
	Name     string  `json:"name"`
	Plan     string  `json:"plan"`
	Status   string  `json:"status"`
	Currency string  `json:"currency"`
	Domain   string  `json:"domain"`
	Avatar   string  `json:"avatar"`
}

type moneyJSON struct {
	Amount   numeral `json:"amount"`
	Currency string  `json:"currency"`
}

type dateJSON struct {
	Date     string `json:"date"`
	ZoneType int    `json:"timezone_type"`
	Zone     string `json:"timezone"`
}

func date(t time.Time) dateJSON {
	return dateJSON{Date: t.In(riyadh).Format(time.DateTime) + ".000000", ZoneType: 3, Zone: riyadh.String()}
}

type couponJSON struct {
	Code     string `json:"code"`
	Discount string `json:"discount,omitempty"` // of an order
}

// customerJSON has two forms: short on carts and status updates, full elsewhere.
type customerJSON struct {
	ID            numeral         `json:"id"`
	Name          string          `json:"name,omitempty"`
	FirstName     string          `json:"first_name,omitempty"`
	LastName      string          `json:"last_name,omitempty"`
	Mobile        json.RawMessage `json:"mobile"`
	MobileCode    string          `json:"mobile_code,omitempty"`
	Email         string          `json:"email"`
	Country       string          `json:"country"`
	City          string          `json:"city"`
	Language      string          `json:"lang,omitempty"`
	Groups        []numeral       `json:"groups,omitzero"`
	Notifications *bool           `json:"is_notifications_enabled,omitempty"`
}

func (s Shopper) short() customerJSON {
	if s == (Shopper{}) {
		return customerJSON{}
	}
	return customerJSON{ID: numeral(s.ID), Name: s.Name, Mobile: encode(s.Phone), Email: s.Email, Country: country, City: city}
}

func (s Shopper) full() customerJSON {
	customer := s.short()
	customer.Name = ""
	customer.FirstName, customer.LastName, _ = strings.Cut(s.Name, " ")
	if national, ok := strings.CutPrefix(s.Phone, callingCode); ok {
		customer.Mobile, customer.MobileCode = encode(numeral(national)), callingCode
	}
	return customer
}

type cartJSON struct {
	ID           numeral         `json:"id"`
	Status       shop.CartStatus `json:"status,omitempty"`
	Total        moneyJSON       `json:"total"`
	Subtotal     moneyJSON       `json:"subtotal"`
	Discount     moneyJSON       `json:"total_discount"`
	CheckoutURL  string          `json:"checkout_url"`
	AgeInMinutes int             `json:"age_in_minutes"`
	CreatedAt    dateJSON        `json:"created_at"`
	UpdatedAt    dateJSON        `json:"updated_at"`
	Customer     customerJSON    `json:"customer,omitzero"`
	Coupon       *couponJSON     `json:"coupon"`
	Items        []itemJSON      `json:"items"`
}

type itemJSON struct {
	ID       int     `json:"id"`
	Product  numeral `json:"product_id"`
	Quantity int     `json:"quantity"`
}

// wire returns the cart as Salla writes it in an event, which has no status. The shift is added to its times.
func (c Cart) wire(now time.Time, shift time.Duration) cartJSON {
	total := moneyJSON{numeral(c.Total), c.Currency}
	cart := cartJSON{
		ID:           numeral(c.ID),
		Total:        total,
		Subtotal:     total,
		Discount:     moneyJSON{"0", c.Currency},
		CheckoutURL:  c.CheckoutURL,
		AgeInMinutes: int(now.Sub(c.CreatedAt).Minutes()),
		CreatedAt:    date(c.CreatedAt.Add(shift)),
		UpdatedAt:    date(c.UpdatedAt.Add(shift)),
		Customer:     c.Shopper.short(),
		Items:        make([]itemJSON, len(c.Products)),
	}
	if c.CouponCode != "" {
		cart.Coupon = &couponJSON{Code: c.CouponCode}
	}
	for i, product := range c.Products {
		cart.Items[i] = itemJSON{ID: i + 1, Product: numeral(product), Quantity: 1}
	}
	return cart
}

type orderJSON struct {
	ID             numeral      `json:"id"`
	Reference      numeral      `json:"reference_id"`
	Checkout       shop.CartID  `json:"checkout_id,omitempty"`
	CartReference  numeral      `json:"cart_reference_id,omitempty"`
	CartID         numeral      `json:"cart_id,omitempty"`
	Date           dateJSON     `json:"date"`
	Status         statusJSON   `json:"status"`
	PaymentMethod  string       `json:"payment_method"`
	PendingPayment bool         `json:"is_pending_payment"`
	Total          moneyJSON    `json:"total,omitzero"`
	Currency       string       `json:"currency,omitempty"`
	Amounts        amountsJSON  `json:"amounts,omitzero"`
	Customer       customerJSON `json:"customer,omitzero"`

	SecondsLeft int           `json:"pending_payment_ends_at"`
	URLs        orderURLsJSON `json:"urls,omitzero"`
	Receipt     string        `json:"receipt_image,omitempty"`
	Draft       bool          `json:"draft,omitempty"`
	Quote       bool          `json:"is_price_quote,omitempty"`
}

type orderURLsJSON struct {
	Customer string `json:"customer"`
	Checkout string `json:"checkout"`
}

type statusJSON struct {
	Name string `json:"name"`
	Slug string `json:"slug"`
}

type amountsJSON struct {
	Discounts []couponJSON `json:"discounts"`
	Total     moneyJSON    `json:"total"`
}

// orderRow is an order in a list, which names neither its customer nor its cart.
// Like Salla's, it has time left to pay whatever its status.
func (s *Shop) orderRow(o Order) orderJSON {
	return orderJSON{
		SecondsLeft:    int(max(0, o.PlacedAt.Add(o.TimeToPay).Sub(s.salla.now())).Seconds()),
		ID:             numeral(o.ID),
		Reference:      numeral(o.Number()),
		Date:           date(o.PlacedAt.Add(s.quirks().OrderShift)),
		Status:         statusJSON{Name: "حالة الطلب", Slug: o.Status},
		PaymentMethod:  o.PaymentMethod,
		PendingPayment: o.PendingPayment,
		Total:          moneyJSON{numeral(o.Total), o.Currency},
	}
}

// Number returns the number that people see.
func (o Order) Number() string { return "9" + string(o.ID[max(0, len(o.ID)-7):]) }

// wholeOrder is an order in an event, or in its details. Like Salla's, it has a link for paying whatever its status.
func (s *Shop) wholeOrder(o Order, customer customerJSON) orderJSON {
	order := s.orderRow(o)
	order.URLs, order.Draft, order.Quote = orderURLsJSON{Customer: o.PageURL(), Checkout: o.PaymentURL()}, o.Draft, o.Quote
	if o.Receipt {
		order.Receipt = o.PageURL() + "/receipt.jpg"
	}
	order.Currency, order.Customer = o.Currency, customer
	switch s.quirks().CartField {
	case InCheckoutID:
		order.Checkout = o.Cart
	case InCartReferenceID:
		order.CartReference = numeral(o.Cart)
	case InCartID:
		order.CartID = numeral(o.Cart)
	case Nowhere:
	}
	order.Amounts, order.Total = amountsJSON{Discounts: []couponJSON{}, Total: order.Total}, moneyJSON{}
	if o.CouponCode != "" {
		order.Amounts.Discounts = []couponJSON{{o.CouponCode, o.Discount}}
	}
	return order
}
