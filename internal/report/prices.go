package report

import (
	"cmp"
	"context"
	"errors"
	"regexp"

	"github.com/bojanz/currency"
	"github.com/jackc/pgx/v5"
	"github.com/shopspring/decimal"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/message/preview"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// Prices is what a merchant pays for a message, as decimals. They apply to past messages too.
type Prices struct {
	Currency string `json:"currency"`
	WhatsApp string `json:"whatsapp,omitempty" doc:"For a message. A channel that is omitted has no price."`
	SMS      string `json:"sms,omitempty" doc:"For each part of a message."`
	Email    string `json:"email,omitempty" doc:"For a message."`

	WhatsAppAnswer  string `json:"whatsapp_answer,omitempty" doc:"For an answer in a conversation that Meta charges for: its service rate."`
	WhatsAppUtility string `json:"whatsapp_utility,omitempty" doc:"For a template that Meta counts as utility; as whatsapp if omitted."`
}

var pricePattern = regexp.MustCompile(`^([0-9]{1,6}(\.[0-9]{1,6})?)?$`)

func (p Prices) of(channel shop.Channel) string {
	switch channel {
	case shop.WhatsApp:
		return p.WhatsApp
	case shop.SMS:
		return p.SMS
	default:
		return p.Email
	}
}

// cost returns what a message of some parts costs. The amount has no currency if the channel has no price.
func (p Prices) cost(channel shop.Channel, parts int) Amount {
	price, err := decimal.NewFromString(p.of(channel))
	if err != nil {
		return Amount{}
	}
	return Amount{price.Mul(decimal.NewFromInt(int64(parts))), p.Currency}
}

// Cost is what some messages cost.
type Cost struct {
	Total    Amounts `json:"total" nullable:"false"`
	Unpriced int     `json:"unpriced" doc:"Messages on a channel that has no price, which the total leaves out."`
}

func (c *Cost) add(cost Amount) {
	if c.Total.add(cost); cost.Currency == "" {
		c.Unpriced++
	}
}

// Prices returns a store's prices.
func (r *Reports) Prices(ctx context.Context, store shop.Store) (Prices, error) {
	return loadPrices(ctx, r.config.Pool, store)
}

func loadPrices(ctx context.Context, q db.Querier, store shop.Store) (Prices, error) {
	prices, err := db.One(ctx, q, pgx.RowToStructByPos[Prices], `
		SELECT currency, coalesce(whatsapp::text, ''), coalesce(sms::text, ''), coalesce(email::text, ''), coalesce(whatsapp_answer::text, ''),
			coalesce(whatsapp_utility::text, '')
		FROM prices WHERE store_id = $1`, store.ID)
	if errors.Is(err, shop.ErrNotFound) {
		return Prices{Currency: cmp.Or(store.Currency, shop.HomeCurrency)}, nil
	}
	return prices, err
}

// SetPrices replaces a store's prices, or refuses them with shop.FieldErrors.
func (r *Reports) SetPrices(ctx context.Context, store shop.StoreID, prices Prices) error {
	var problems shop.FieldErrors
	if prices.Currency == "" || !currency.IsValid(prices.Currency) {
		problems.Add("currency", shop.ErrNotACurrency)
	}
	for _, channel := range shop.Channels() {
		if !pricePattern.MatchString(prices.of(channel)) {
			problems.Add(string(channel), errNotAPrice)
		}
	}
	problems.Require(pricePattern.MatchString(prices.WhatsAppAnswer), "whatsapp_answer", errNotAPrice)
	problems.Require(pricePattern.MatchString(prices.WhatsAppUtility), "whatsapp_utility", errNotAPrice)
	if problems != nil {
		return problems
	}
	_, err := r.config.Pool.Exec(ctx, `
		INSERT INTO prices (store_id, currency, whatsapp, sms, email, whatsapp_answer, whatsapp_utility)
		VALUES ($1, $2, nullif($3, '')::numeric, nullif($4, '')::numeric, nullif($5, '')::numeric, nullif($6, '')::numeric,
			nullif($7, '')::numeric)
		ON CONFLICT (store_id) DO UPDATE SET `+db.Overwrite("currency, whatsapp, sms, email, whatsapp_answer, whatsapp_utility"),
		store, prices.Currency, prices.WhatsApp, prices.SMS, prices.Email, prices.WhatsAppAnswer, prices.WhatsAppUtility)
	return err
}

// sequence is the steps of one variant of a document, or those for unpaid orders.
type sequence struct {
	document *policy.Document
	variant  string
	kind     shop.Kind
}

// estimateCost prices a message that was never rendered, by its wording on a sample cart.
func (v *storeView) estimateCost(of sequence, step int, channel shop.Channel) (Amount, error) {
	if channel != shop.SMS {
		return v.prices.costOfPayment(channel, 1, of.kind == shop.UnpaidOrder), nil
	}
	if v.smsParts[of] == nil {
		document := of.document.For(of.kind).WithVariant(of.variant)
		previews, err := v.Previews.Preview(v.ctx, v.store, preview.Sample{Document: *document, Kind: of.kind})
		if err != nil {
			return Amount{}, err
		}
		v.smsParts[of] = make([]int, len(document.Steps)+1)
		for _, preview := range previews {
			v.smsParts[of][preview.Step] = max(v.smsParts[of][preview.Step], preview.Size.Segments)
		}
	}
	parts := v.smsParts[of]
	return v.prices.cost(channel, max(1, parts[min(step, len(parts)-1)])), nil
}
