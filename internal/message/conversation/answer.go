package conversation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"mvdan.cc/xurls/v2"

	"github.com/awda/awda/internal/base/audit"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/message"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

const (
	// MaxAnswerRunes is WhatsApp's limit on a text. A link and a coupon count toward it.
	MaxAnswerRunes = 4096
	maxSMSRunes    = 1600
	maxKeyRunes    = 255

	// maxDelay is how long an answer may wait for its provider. After that its author is told, and can decide again.
	maxDelay = 10 * time.Minute
)

// ErrMovedOn refuses an action whose author has not seen a conversation's latest entry.
var ErrMovedOn = errors.New("the conversation has a newer entry than the one that was seen")

var (
	errNoSuchCoupon = shop.NewProblem("no_such_coupon", "must be a step of the current policy that has a coupon")
	errCouponPeriod = shop.NewProblem("coupon_within_period", "cannot be given, since the shopper has had one within coupon_period")
	errCouponMisses = shop.NewProblem("coupon_misses_cart", "cannot be given, since it covers nothing in the cart or is not for this shopper")
	errCouponFailed = shop.NewProblem("coupon_not_confirmed", "cannot be given, since the store did not confirm that it works")
	errCouponOrder  = shop.NewProblem("coupon_for_order", "cannot be given, since the conversation is about an order that has been placed")
)

// Action says who acts on a conversation, and what they had read.
type Action struct {
	Actor string
	Seen  int // the number of the last entry that they saw; zero to act whatever has come since
}

func (a Action) check(c *row) error {
	if a.Seen != 0 && a.Seen != c.lastEntry {
		return ErrMovedOn
	}
	return nil
}

// Draft is an answer that someone wants sent.
type Draft struct {
	Action
	Text   string
	Link   bool   // add the cart's link
	Coupon int    // add the coupon of this step of the policy; zero for none
	Key    string // the same draft under the same key is sent once; it may be empty
}

func (d Draft) validate() error {
	var problems shop.FieldErrors
	problems.Require(d.Text != "" || d.Link || d.Coupon != 0, "text", shop.ErrRequired)
	problems.Require(shop.IsText(d.Text, MaxAnswerRunes), "text", shop.ErrNotShortText(MaxAnswerRunes))
	problems.Require(shop.IsText(d.Key, maxKeyRunes), "key", shop.ErrNotShortText(maxKeyRunes))
	return problems.Err()
}

// answering is a draft on its way to the outbox.
type answering struct {
	Draft
	request shop.Identifier // empty without a key
	offers  bool            // it has a link or a coupon, asked for or typed
	coupon  shop.Coupon
}

// Answer queues an answer, and returns its entry. It refuses with a [Refusal], [ErrMovedOn] or shop.FieldErrors. The gate
// judges the answer again just before it is sent, and the entry's Delivery then says what became of it.
func (s Service) Answer(ctx context.Context, store shop.Store, id ID, draft Draft) (entry Entry, err error) {
	draft.Text = strings.TrimSpace(strings.ReplaceAll(draft.Text, "\r\n", "\n"))
	if err := draft.validate(); err != nil {
		return Entry{}, err
	}
	c, err := load(ctx, s.Pool, store.ID, id)
	if err != nil {
		return Entry{}, err
	}
	noteForAudit(ctx, c)
	a := answering{Draft: draft}
	if draft.Key != "" {
		a.request = s.Hasher.Hash(store.ID, fmt.Sprintf("answer:%q %q %t %d", draft.Key, draft.Text, draft.Link, draft.Coupon))
	}
	if a.offers, err = s.offers(ctx, store, c.cart, draft); err != nil {
		return Entry{}, err
	}
	if draft.Coupon != 0 {
		if a.coupon, err = s.couponFor(ctx, c, a); err != nil {
			return Entry{}, err
		}
	}
	err = db.Tx(ctx, s.Pool, func(tx pgx.Tx) error {
		c, err := lock(ctx, tx, store.ID, id)
		if err != nil {
			return err
		}
		number, err := s.admit(ctx, tx, c, a)
		if err == nil && number == 0 {
			number, err = s.enqueue(ctx, tx, store, c, a)
		}
		if err != nil {
			return err
		}
		entries, err := s.entries(ctx, tx, c, number, number)
		if err == nil {
			entry = entries[0]
		}
		return err
	})
	return entry, err
}

// admit refuses an answer that may not be queued. If it has been queued already, admit returns the number of its entry.
func (s Service) admit(ctx context.Context, tx pgx.Tx, c *row, a answering) (earlier int, err error) {
	earlier, err = db.One(ctx, tx, pgx.RowTo[int],
		`SELECT number FROM conversation_entries WHERE store_id = $1 AND cart_id = $2 AND conversation_id = $3 AND request = $4`,
		c.store, c.cart, c.id, a.request)
	if !errors.Is(err, shop.ErrNotFound) {
		return earlier, err
	}
	facts, err := s.factsOf(ctx, tx, c)
	if err != nil {
		return 0, err
	}
	if refusal := facts.refusal(a.offers, s.Now()); refusal != "" {
		return 0, refusal
	}
	return 0, a.check(c)
}

// couponFor has the store make an answer's coupon. It first checks that the answer will be queued, since a coupon uses up
// the shopper's allowance.
func (s Service) couponFor(ctx context.Context, c *row, a answering) (shop.Coupon, error) {
	if c.cart.Kind() == shop.UnpaidOrder {
		return shop.Coupon{}, shop.Refuse("coupon", errCouponOrder)
	}
	var earlier int
	if err := db.Tx(ctx, s.Pool, func(tx pgx.Tx) (err error) {
		earlier, err = s.admit(ctx, tx, c, a)
		return err
	}); err != nil || earlier != 0 {
		return shop.Coupon{}, err
	}
	switch coupon, withheld, err := s.Engine.IssueCoupon(ctx, c.store, c.cart, a.Coupon); {
	case errors.Is(err, shop.ErrNotFound):
		return coupon, shop.Refuse("coupon", errNoSuchCoupon)
	case err != nil || withheld == "":
		return coupon, err
	case withheld == policy.WithinCouponPeriod:
		return coupon, shop.Refuse("coupon", errCouponPeriod)
	case withheld == policy.NotCovered:
		return coupon, shop.Refuse("coupon", errCouponMisses)
	default:
		return coupon, shop.Refuse("coupon", errCouponFailed)
	}
}

// enqueue adds an answer to the outbox and to its locked conversation, and returns the number of its entry.
func (s Service) enqueue(ctx context.Context, tx pgx.Tx, store shop.Store, c *row, a answering) (int, error) {
	to, err := unseal(s.Sealer, c.store, c.sealedAddress)
	if err != nil {
		return 0, err
	}
	content, err := s.Composer.ComposeAnswer(ctx, tx, store, message.Answer{
		Cart: c.cart, Channel: c.channel, To: shop.Address(to), Text: a.Text, Link: a.Link, Coupon: a.coupon,
	})
	if err != nil {
		return 0, err
	}
	if limit := maxRunes(c.channel); !shop.IsText(content.Text, limit) {
		return 0, shop.Refuse("text", shop.ErrNotShortText(max(0, limit-len([]rune(content.Text))+len([]rune(a.Text)))))
	}
	now := s.Now()
	attempt, err := s.Outbox.Chats().Add(ctx, tx, outbox.Lane{Store: c.store, Channel: c.channel}, c.cart, content, now.Add(maxDelay))
	if err != nil {
		return 0, err
	}
	c.add(newEntry{
		at: now, side: Team, kind: Text, sealedText: s.Sealer.Seal(c.store, []byte(content.Text)),
		actor: a.Actor, chatMessage: attempt, offers: a.offers, request: a.request,
	}, now)
	c.prolong(now, now)
	return c.lastEntry, s.saveHandled(ctx, tx, c, a.Actor)
}

func maxRunes(channel shop.Channel) int {
	if channel == shop.SMS {
		return maxSMSRunes
	}
	return MaxAnswerRunes
}

// anyLink matches what a phone would make a link of, with or without a scheme.
var anyLink = xurls.Relaxed()

// hasLink reports whether a text has a link. An email address is none.
func hasLink(text string) bool {
	email := anyLink.SubexpIndex("relaxedEmail")
	return slices.ContainsFunc(anyLink.FindAllStringSubmatch(text, -1), func(match []string) bool { return match[email] == "" })
}

// offers reports whether a draft has a link or a coupon. Of typed coupons it knows those of the cart and of the policy.
func (s Service) offers(ctx context.Context, store shop.Store, cart shop.CartID, d Draft) (bool, error) {
	if d.Link || d.Coupon != 0 || hasLink(d.Text) {
		return true, nil
	}
	codes, err := s.Engine.CouponCodes(ctx, store.ID, cart)
	if err != nil {
		return false, err
	}
	coupons, err := s.Engine.StepCoupons(ctx, store)
	for _, coupon := range coupons {
		codes = append(codes, coupon.OwnCode)
	}
	text := strings.ToUpper(d.Text)
	return slices.ContainsFunc(codes, func(code string) bool { return code != "" && strings.Contains(text, strings.ToUpper(code)) }), err
}

func noteForAudit(ctx context.Context, c *row) {
	audit.Note(ctx, audit.Conversation, c.id)
	audit.Name(ctx, audit.Mention{Cart: c.cart})
}
