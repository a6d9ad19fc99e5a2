package console

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/internal/message"
	"github.com/awda/awda/internal/message/conversation"
	"github.com/awda/awda/internal/message/links"
	"github.com/awda/awda/internal/web/view"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// cartDetail is a cart's record, arranged to explain why a reminder was or was not sent.
type cartDetail struct {
	view.Cart
	Reminders  []reminder
	Steps      []cartStep
	OtherWaits []workflow.Wait // of a step that has no message yet
	WouldHave  policy.Reminder // the reminder that only a lack of consent or of a channel prevented
	StoppedBy  policy.Reason   // why it was suppressed, before it was bought or expired
	Timeline   []timelineEntry
}

// reminder is a message, with the facts on which the gate permitted it.
type reminder struct {
	*outbox.Message
	Content   *message.Shown
	CheckedAt time.Time // when the cart was read for its permit; zero if it has no permit
	Facts     policy.Facts
	NoCoupon  policy.NoCoupon
	Why       reason
	Overdue   bool
	Undated   bool            // a conversation holds it, so its due time is only the latest that the hold may end
	Waits     []workflow.Wait // its step's, if it is the step's last message
}

// Granted reports whether consent came from the ledger, and not from the merchant's statement.
func (r reminder) Granted() bool { return slices.Contains(r.Facts.Consented, r.Channel) }

// timelineEntry is one entry of the timeline. It has one of a change, a read, a click and a reply.
type timelineEntry struct {
	At      time.Time
	Change  *cartview.Change
	Message *outbox.Message // that changed or was clicked
	Why     reason          // of the change
	Read    *cartview.Read
	Click   *links.Click
	Reply   *conversation.Reply
}

// reason is why something happened to a cart or a message: one of Awda's own reasons, or a provider's code.
type reason struct {
	Own     string
	Code    string
	Outcome string // the code's class; empty in a record from before classes were kept
}

func (v *visit) reason(recorded, outcome string) reason {
	if recorded == "" || v.locale().has("because."+recorded) {
		return reason{Own: recorded}
	}
	return reason{Code: recorded, Outcome: outcome}
}

// decisionFacts is the part of a change's recorded facts that the page shows.
type decisionFacts struct {
	Decision policy.Decision
	Facts    policy.Facts
	NoCoupon policy.NoCoupon `json:"no_coupon"`
}

func factsOf(change cartview.Change) (g decisionFacts) {
	_ = json.Unmarshal(change.Facts, &g) // a change that has no facts gives the zero value
	return g
}

func (v *visit) cartDetail(id shop.CartID) (s cartDetail, err error) {
	if s.Cart, err = v.View.Cart(v.ctx, v.Caller, v.store.ID, id); err != nil {
		return s, err
	}
	contents, err := v.View.Contents(v.ctx, v.Caller, v.store.ID, s.Cart)
	for _, m := range s.Messages {
		r := s.reminder(m)
		r.Why, r.Overdue = v.reason(m.Reason, s.Outcome(m)), !m.DueAt.After(v.Now())
		r.Undated = s.Blocked == shop.WaitConversation
		if content, ok := contents[m.Attempt]; ok {
			r.Content = &content
		}
		s.Reminders = append(s.Reminders, r)
	}
	for _, change := range s.Changes {
		if change.To == string(workflow.Suppressed) && s.State != workflow.Suppressed {
			s.StoppedBy = policy.Reason(change.Reason)
		} else if change.To == string(workflow.Observed) {
			s.StoppedBy = ""
		}
		if change.Attempt == 0 && (s.Reason == policy.NoConsent || s.Reason == policy.NoChannel) {
			s.WouldHave = factsOf(change).Decision.Next
		}
	}
	s.arrangeSteps()
	s.Timeline = s.timeline(v)
	return s, err
}

func (s cartDetail) reminder(m *outbox.Message) reminder {
	r := reminder{Message: m}
	if m.PermittedAt.IsZero() { // it has had no permit, or its permit was taken back
		return r
	}
	for _, change := range s.Changes {
		if passed := change.To == string(outbox.Sending) || change.To == string(outbox.Withheld); passed && change.Attempt == m.Attempt {
			recorded := factsOf(change)
			r.Facts, r.NoCoupon = recorded.Facts, recorded.NoCoupon
			if i := slices.IndexFunc(s.Reads, func(read cartview.Read) bool { return read.Number == change.Read }); i >= 0 {
				r.CheckedAt = s.Reads[i].At
			}
		}
	}
	return r
}

// SoldOut returns the record that a product could not be bought, or nil.
func (s cartDetail) SoldOut(product shop.ProductID) *view.ProductStock {
	if i := slices.IndexFunc(s.Stock, func(p view.ProductStock) bool { return p.Product == product && p.Stock == shop.SoldOut }); i >= 0 {
		return &s.Stock[i]
	}
	return nil
}

// UnknownReminder returns the reminder whose outcome is unknown, or nil.
func (s cartDetail) UnknownReminder() *reminder {
	if i := slices.IndexFunc(s.Reminders, func(r reminder) bool { return r.InDoubt() && !r.Waived }); i >= 0 {
		return &s.Reminders[i]
	}
	return nil
}

// Reminded reports whether any message went out, or may have.
func (s cartDetail) Reminded() bool {
	return slices.ContainsFunc(s.Messages, func(m *outbox.Message) bool { return m.Accepted() || m.InDoubt() || m.Status == outbox.Unknown })
}

// Conversation returns the one in which the shopper last wrote, or zero.
func (s cartDetail) Conversation() conversation.ID {
	if len(s.Replies) == 0 {
		return 0
	}
	return s.Replies[len(s.Replies)-1].Conversation
}

// LastRead returns the latest read, or nil.
func (s cartDetail) LastRead() *cartview.Read {
	if len(s.Reads) == 0 {
		return nil
	}
	return &s.Reads[len(s.Reads)-1]
}

func (s cartDetail) timeline(v *visit) (moments []timelineEntry) {
	messages := map[int]*outbox.Message{}
	for _, m := range s.Messages {
		messages[m.Attempt] = m
	}
	for _, read := range s.Reads {
		moments = append(moments, timelineEntry{At: read.At, Read: &read})
	}
	for _, change := range s.Changes {
		why := v.reason(change.Reason, change.Outcome)
		moments = append(moments, timelineEntry{At: change.At, Change: &change, Message: messages[change.Attempt], Why: why})
	}
	for _, click := range s.Clicks {
		moments = append(moments, timelineEntry{At: click.At, Click: &click, Message: messages[click.Attempt]})
	}
	for _, reply := range s.Replies {
		moments = append(moments, timelineEntry{At: reply.At, Reply: &reply})
	}
	slices.SortStableFunc(moments, func(a, b timelineEntry) int { return a.At.Compare(b.At) })
	return moments
}

// Delay is how long after the cart's last activity its step falls due.
func (r reminder) Delay() policy.Duration { return policy.Duration(r.After) }
