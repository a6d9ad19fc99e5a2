package console

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/awda/awda/internal/message/conversation"
	"github.com/awda/awda/internal/web/view"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

const conversationsPath = "/conversations"

func conversationRoutes() []Route {
	const one = conversationsPath + "/{id}"
	return append(savedReplyRoutes(),
		page(conversationsPath, showOpenConversations, "list-conversations"),
		page(conversationsPath+"/closed", showClosedConversations, "list-conversations"),
		page(one, showConversation, "get-conversation"),
		page(one+"/messages/{number}/media", showMedia, "get-conversation-media"),
		form(one+"/messages", answerConversation, showConversation, "answer-conversation"),
		form(one+"/close", closeConversation, showConversation, "close-conversation"),
		form(one+"/opt-out", optOutOfConversation, showConversation, "opt-out-of-conversation"),
		form(one+"/writing", noteWriting, nil, "note-writing"),
	)
}

func showOpenConversations(v *visit) error { return v.showConversations("conversations", false) }

func showClosedConversations(v *visit) error {
	return v.showConversations("closed_conversations", true)
}

func (v *visit) showConversations(name string, closed bool) error {
	listed, err := list(v, func(after conversation.Position, limit int) ([]conversation.Listed, error) {
		return v.View.Conversations(v.ctx, v.Caller, v.store.ID, conversation.Query{Closed: closed, After: after, Limit: limit})
	}, func(l conversation.Listed) conversation.Position { return l.Position })
	if err != nil {
		return err
	}
	return v.show(name, listed)
}

// threadPage is a conversation, with its cart and what an answer may use.
type threadPage struct {
	conversation.Thread
	Contents view.Cart
	Saved    []conversation.SavedReply
	Coupons  []option
	Left     policy.Duration // of the window, rounded down; zero once it has closed
}

// LastAnswer returns the number of the last entry that someone at the store wrote.
func (p threadPage) LastAnswer() (number int) {
	for _, entry := range p.Entries {
		if entry.From == conversation.Team || entry.From == conversation.Phone {
			number = entry.Number
		}
	}
	return number
}

// StockOf returns what is recorded of a product's stock, or nil.
func (p threadPage) StockOf(product shop.ProductID) *view.ProductStock {
	if i := slices.IndexFunc(p.Contents.Stock, func(s view.ProductStock) bool { return s.Product == product }); i >= 0 {
		return &p.Contents.Stock[i]
	}
	return nil
}

func showConversation(v *visit) (err error) {
	var p threadPage
	if p.Thread, err = v.View.Thread(v.ctx, v.Caller, v.store.ID, v.conversationID()); err != nil {
		return err
	}
	v.about = p.Cart.Kind()
	if p.Contents, err = v.View.Cart(v.ctx, v.Caller, v.store.ID, p.Cart); err != nil {
		return err
	}
	if err := v.View.NameItems(v.ctx, v.store.ID, p.Contents.Items); err != nil {
		return err
	}
	if v.May("answer-conversation") {
		if p.Saved, err = v.Conversations.SavedReplies(v.ctx, v.store.ID); err != nil {
			return err
		}
	}
	if v.May("answer-conversation") && v.about == shop.AbandonedCart {
		if p.Coupons, err = v.couponOptions(); err != nil {
			return err
		}
	}
	p.Left = roundedDown(p.WindowEndsAt.Sub(v.Now()))
	v.prefill("key", rand.Text()) // however often this form is posted, its answer is sent once
	return v.show("conversation", p)
}

// roundedDown shortens a time that is left to a whole number of the largest unit of which it has at least two.
func roundedDown(left time.Duration) policy.Duration {
	for _, u := range units {
		if left >= 2*u.length {
			return policy.Duration(left.Truncate(u.length))
		}
	}
	return 0
}

// couponOptions lists the coupons of the policy's steps, which are the only ones that an answer may give.
func (v *visit) couponOptions() (options []option, _ error) {
	coupons, err := v.Recovery.Engine.StepCoupons(v.ctx, v.store)
	for _, coupon := range coupons {
		step := strconv.Itoa(coupon.Step)
		options = append(options, option{Value: step, Label: v.describeOffer(coupon.Offer), Chosen: step == v.text("coupon")})
	}
	return options, err
}

func (v *visit) describeOffer(offer policy.Offer) string {
	amount := v.formatMoney(shop.Money{Amount: offer.Discount.Amount, Currency: cmp.Or(v.store.Currency, shop.HomeCurrency)})
	switch offer.Discount.Kind {
	case shop.Percentage:
		return v.t("conversation.percent_off", "Percent", grouped(offer.Discount.Percent)+"%", "Amount", amount)
	case shop.FixedAmount:
		return v.t("conversation.amount_off", "Amount", amount)
	case shop.FreeShipping:
		return v.t("conversation.free_shipping")
	default:
		return v.t("coupons.code", "Code", offer.OwnCode)
	}
}

func (r *renderer) refusal(refusal conversation.Refusal) string {
	return r.term("error", string(refusal))
}

func showMedia(v *visit) error {
	file, err := v.Conversations.Media(v.ctx, v.store.ID, v.conversationID(), int(parseID(v.param("number"))))
	if err == nil {
		view.ServeMedia(v.w, v.r, file)
	}
	return err
}

func answerConversation(v *visit) error {
	if _, err := v.Conversations.Answer(v.ctx, v.store, v.conversationID(), conversation.Draft{
		Action: v.conversationAction(), Key: v.text("key"),
		Text: v.text("text"), Link: v.checked("link"), Coupon: int(parseID(v.text("coupon"))),
	}); err != nil {
		return err
	}
	return v.redirect(v.link(conversationsPath + "/" + v.param("id"))) // the thread says what became of it
}

func closeConversation(v *visit) error {
	if err := v.Conversations.Close(v.ctx, v.store.ID, v.conversationID(), v.conversationAction()); err != nil {
		return err
	}
	return v.done(conversationsPath, "conversation_closed")
}

func optOutOfConversation(v *visit) error {
	if err := v.Conversations.OptOut(v.ctx, v.store.ID, v.conversationID(), v.Actor()); err != nil {
		return err
	}
	return v.done(conversationsPath, "opted_out")
}

func noteWriting(v *visit) error {
	err := v.Conversations.NoteWriting(v.ctx, v.store.ID, v.conversationID(), v.Actor())
	if err == nil {
		v.w.WriteHeader(http.StatusNoContent)
	}
	return err
}

func (v *visit) conversationID() conversation.ID { return conversation.ID(parseID(v.param("id"))) }

func (v *visit) conversationAction() conversation.Action {
	return conversation.Action{Actor: v.Actor(), Seen: int(parseID(v.text("seen")))}
}
