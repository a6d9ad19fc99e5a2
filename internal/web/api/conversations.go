package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/message"
	"github.com/awda/awda/internal/message/conversation"
	"github.com/awda/awda/internal/web/view"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/shop"
)

// ConversationSummary is where a conversation stands.
type ConversationSummary struct {
	ID      textID       `json:"id"`
	Cart    shop.CartID  `json:"cart,omitempty"`
	Order   shop.OrderID `json:"unpaid_order,omitempty" doc:"In place of cart, after a reminder to pay."`
	Channel shop.Channel `json:"channel"`
	Address shop.Address `json:"address" doc:"Masked for a viewer."`

	Open         bool      `json:"open" doc:"While it is, the shopper's reminders are held."`
	OpenedAt     time.Time `json:"opened_at,omitzero" doc:"The first time. Left out if nothing in it has asked for an answer."`
	OpenUntil    time.Time `json:"open_until,omitzero" doc:"When it ended, or will if it stays silent."`
	ClosedBy     string    `json:"closed_by,omitempty" doc:"An actor, or shopper after a stop."`
	WaitingSince time.Time `json:"waiting_since,omitzero" doc:"Of the oldest question that has no answer."`
	Unanswered   bool      `json:"unanswered,omitempty" doc:"It ended by silence while a question had no answer."`
	WindowEndsAt time.Time `json:"window_ends_at,omitzero" doc:"From then on it cannot be answered."`
	LastEntry    int       `json:"last_entry" doc:"Its number. Pass it as seen."`
	Writers      []string  `json:"writers" nullable:"false" doc:"The others who are writing an answer now."`
}

type listedConversation struct {
	ConversationSummary
	Latest conversationEntry `json:"latest" doc:"Without its delivery."`
}

type conversationPage struct {
	Conversations []listedConversation `json:"conversations" nullable:"false"`
	Waiting       int                  `json:"waiting" doc:"How many of the store's conversations wait for an answer."`
	NextCursor    *string              `json:"next_cursor"`
}

type conversationThread struct {
	ConversationSummary
	Entries  []conversationEntry `json:"entries" nullable:"false" doc:"The latest 500, oldest first, with the cart's reminders."`
	Refusal  string              `json:"refusal,omitempty" doc:"The code with which an answer would be refused now."`
	OptedOut bool                `json:"opted_out" doc:"If so, an answer can have no link and no coupon."`
}

type conversationEntry struct {
	Number   int               `json:"number,omitempty" doc:"From 1. A reminder has none."`
	At       time.Time         `json:"at"`
	From     conversation.Side `json:"from" enum:"shopper,phone,team,reminder"`
	Actor    string            `json:"actor,omitempty" doc:"Who on the team wrote it."`
	Kind     conversation.Kind `json:"kind" enum:"text,image,voice,audio,video,document,sticker,reaction,edit,revoke,unknown,stop,omitted"`
	Text     string            `json:"text,omitempty" doc:"Or its caption. Left out for a viewer, and once it has been pruned."`
	HasMedia bool              `json:"has_media,omitempty"`
	Step     int               `json:"step,omitempty" doc:"Of a reminder."`
	Reminder *message.Shown    `json:"reminder,omitempty"`

	Status      outbox.Status `json:"status,omitempty" doc:"Of a reminder, or of the team's answer."`
	Refusal     string        `json:"refusal,omitempty" doc:"Why an answer was cancelled, or window_closed if it failed for that."`
	Code        string        `json:"code,omitempty" doc:"The provider's, if it failed or its outcome is unknown."`
	DeliveredAt time.Time     `json:"delivered_at,omitzero"`
	ReadAt      time.Time     `json:"read_at,omitzero"`
}

type newAnswer struct {
	Text   string `json:"text,omitempty" doc:"Sent as it is. Required unless there is a link or a coupon."`
	Link   bool   `json:"link,omitempty" doc:"Add the cart's link."`
	Coupon int    `json:"coupon,omitempty" minimum:"1" doc:"Add the coupon of this step of the current policy."`
	Seen   int    `json:"seen,omitempty" minimum:"1" doc:"Answers 409 unless this is the conversation's last_entry."`
	Key    string `json:"key,omitempty" doc:"The same answer under the same key is sent once, and a repeat gets the first one's entry."`
}

// ConversationPath names a conversation.
type ConversationPath struct {
	ID conversation.ID `path:"id"`
}

type conversationsRequest struct {
	Paging
	State string `query:"state" enum:"open,closed" default:"open"`
}

type answerRequest struct {
	ConversationPath
	Body newAnswer
}

type closeRequest struct {
	ConversationPath
	Seen int `query:"seen" minimum:"1" doc:"Answers 409 unless this is the conversation's last_entry."`
}

type mediaRequest struct {
	ConversationPath
	Number int `path:"number"`
}

func (s *server) addConversations(store scope) {
	const one = "/conversations/{id}"
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/conversations", OperationID: "list-conversations",
		Summary: "List conversations, those that have waited longest first",
	}, s.listConversations)
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: one, OperationID: "get-conversation", Summary: "Get a conversation with its thread",
	}, s.getConversation)
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: one + "/messages", OperationID: "answer-conversation", Summary: "Answer a shopper",
		Description: "The answer is queued. Its entry in the thread says what became of it.", DefaultStatus: http.StatusCreated,
	}, func(ctx context.Context, in *answerRequest) (*reply[conversationEntry], error) {
		entry, err := s.Conversations.Answer(ctx, storeOf(ctx), in.ID, conversation.Draft{
			Action: conversation.Action{Actor: actorOf(ctx), Seen: in.Body.Seen},
			Text:   in.Body.Text, Link: in.Body.Link, Coupon: in.Body.Coupon, Key: in.Body.Key,
		})
		return replyWith(showEntry(entry), err)
	})
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: one + "/close", OperationID: "close-conversation",
		Summary: "Close a conversation, so that reminders go on",
	}, func(ctx context.Context, in *closeRequest) (*reply[conversationThread], error) {
		if err := s.Conversations.Close(ctx, storeOf(ctx).ID, in.ID, conversation.Action{Actor: actorOf(ctx), Seen: in.Seen}); err != nil {
			return nil, err
		}
		return s.getConversation(ctx, &in.ConversationPath)
	})
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: one + "/opt-out", OperationID: "opt-out-of-conversation",
		Summary: "Opt a conversation's shopper out of every channel, and close it",
	}, func(ctx context.Context, in *ConversationPath) (*reply[conversationThread], error) {
		if err := s.Conversations.OptOut(ctx, storeOf(ctx).ID, in.ID, actorOf(ctx)); err != nil {
			return nil, err
		}
		return s.getConversation(ctx, in)
	})
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: one + "/writing", OperationID: "note-writing",
		Summary: "Show the others, for 20 seconds, that you are writing",
	}, func(ctx context.Context, in *ConversationPath) (*none, error) {
		return nil, s.Conversations.NoteWriting(ctx, storeOf(ctx).ID, in.ID, actorOf(ctx))
	})
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: one + "/messages/{number}/media", OperationID: "get-conversation-media",
		Summary: "Fetch an entry's file from the provider", Description: "Up to 16 MB. Meta keeps a file for 7 days, and Awda keeps no copy.",
	}, s.getMedia)
	s.addSavedReplies(store)
}

func (s *server) listConversations(ctx context.Context, in *conversationsRequest) (*reply[conversationPage], error) {
	store := storeOf(ctx).ID
	list, next, err := fetchPage(in.Paging, func(after conversation.Position, limit int) ([]conversation.Listed, error) {
		return s.View.Conversations(ctx, callerOf(ctx), store, conversation.Query{Closed: in.State == "closed", After: after, Limit: limit})
	}, func(l conversation.Listed) conversation.Position { return l.Position })
	if err != nil {
		return nil, err
	}
	page := conversationPage{NextCursor: next, Conversations: sliceutil.Map(list, func(l conversation.Listed) listedConversation {
		return listedConversation{ConversationSummary: showConversation(l.Conversation), Latest: showEntry(l.Latest)}
	})}
	page.Waiting, err = s.Conversations.CountWaiting(ctx, store)
	return replyWith(page, err)
}

func (s *server) getConversation(ctx context.Context, in *ConversationPath) (*reply[conversationThread], error) {
	thread, err := s.View.Thread(ctx, callerOf(ctx), storeOf(ctx).ID, in.ID)
	return replyWith(conversationThread{
		ConversationSummary: showConversation(thread.Conversation), Entries: sliceutil.Map(thread.Entries, showEntry),
		Refusal: string(thread.Refusal), OptedOut: thread.OptedOut,
	}, err)
}

func (s *server) getMedia(ctx context.Context, in *mediaRequest) (*huma.StreamResponse, error) {
	file, err := s.Conversations.Media(ctx, storeOf(ctx).ID, in.ID, in.Number)
	return &huma.StreamResponse{Body: func(call huma.Context) {
		r, w := humachi.Unwrap(call)
		view.ServeMedia(w, r, file)
	}}, err
}

func showConversation(c conversation.Conversation) ConversationSummary {
	cart, order := c.Cart.Split()
	return ConversationSummary{
		ID: textIDOf(c.ID), Cart: cart, Order: order, Channel: c.Channel, Address: c.Address,
		Open: c.Open, OpenedAt: c.OpenedAt, OpenUntil: c.OpenUntil, Unanswered: c.Unanswered,
		ClosedBy: c.ClosedBy, WaitingSince: c.WaitingSince, WindowEndsAt: c.WindowEndsAt, LastEntry: c.LastEntry,
		Writers: append([]string{}, c.Writers...),
	}
}

func showEntry(e conversation.Entry) conversationEntry {
	shown := conversationEntry{
		Number: e.Number, At: e.At, From: e.From, Actor: e.Actor, Kind: e.Kind, Text: e.Text, HasMedia: e.HasMedia,
		Step: e.Step, Reminder: e.Reminder,
	}
	if d := e.Delivery; d != nil {
		shown.Status, shown.Refusal, shown.Code, shown.DeliveredAt, shown.ReadAt = d.Status, string(d.Refusal), d.Code, d.DeliveredAt, d.ReadAt
	}
	return shown
}
