package api

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/web/view"
	"github.com/awda/awda/shop"
)

type deadLetter struct {
	ID         textID       `json:"id"`
	Store      shop.StoreID `json:"store,omitempty" doc:"Left out if the event named none."`
	Source     string       `json:"source"`
	Kind       string       `json:"kind"`
	ReceivedAt time.Time    `json:"received_at"`
	Attempts   int          `json:"attempts"`
	Error      string       `json:"error"`
	Blocking   bool         `json:"blocking" doc:"It names carts or people, who get no reminder until it is applied or discarded."`

	ReplayedAt time.Time `json:"replayed_at,omitzero" doc:"When its last replay was asked for."`
	Replaying  bool      `json:"replaying" doc:"That replay has no result yet. If it succeeds, the dead letter leaves the list."`

	HoldsAll  bool          `json:"holds_all" doc:"It holds back all of the store's reminders."`
	HeldCarts []shop.CartID `json:"held_carts" nullable:"false" doc:"Up to 200 of the open carts that it holds back now."`

	Body string `json:"body" doc:"As it came, without secrets and, for a viewer, without anything personal. Empty after an erasure."`

	BodyCut bool `json:"body_cut" doc:"The body is longer than the 16 KiB that are shown."`
}

type deadLetterPage struct {
	DeadLetters []deadLetter `json:"dead_letters" nullable:"false"`
	NextCursor  *string      `json:"next_cursor"`
}

type deadLetterRequest struct {
	ID string `path:"id"`
}

// addDeadLetters adds the routes twice. Those without a store cover every store's dead letters, and the ones that name
// no store.
func (s *server) addDeadLetters(fleet, store scope) {
	s.addDeadLettersIn(fleet, "dead-letter")
	s.addDeadLettersIn(store, "store-dead-letter")
}

func (s *server) addDeadLettersIn(in scope, noun string) {
	handle(in, huma.Operation{
		Method: http.MethodGet, Path: "/dead-letters", OperationID: "list-" + noun + "s",
		Summary: "List the events that could not be applied, oldest first",
	}, s.listDeadLetters)
	handle(in, huma.Operation{
		Method: http.MethodPost, Path: "/dead-letters/{id}/replay", OperationID: "replay-" + noun,
		Summary: "Try a dead letter again; it stays listed until it is applied", DefaultStatus: http.StatusAccepted,
	}, onDeadLetter(s.Recovery.Inbox.Replay))
	handle(in, huma.Operation{
		Method: http.MethodDelete, Path: "/dead-letters/{id}", OperationID: "discard-" + noun,
		Summary: "Give up on a dead letter, which then blocks nothing",
	}, onDeadLetter(s.Recovery.Inbox.Discard))
}

func (s *server) listDeadLetters(ctx context.Context, in *Paging) (*reply[deadLetterPage], error) {
	letters, next, err := fetchPage(*in,
		func(after int64, limit int) ([]view.DeadLetter, error) {
			query := inbox.DeadLetterQuery{Store: storeOf(ctx).ID, After: after, Limit: limit}
			return s.View.DeadLetters(ctx, callerOf(ctx), query)
		},
		func(last view.DeadLetter) int64 { return last.ID })
	return replyWith(deadLetterPage{DeadLetters: sliceutil.Map(letters, showDeadLetter), NextCursor: next}, err)
}

func onDeadLetter(act func(context.Context, shop.StoreID, int64) error) func(context.Context, *deadLetterRequest) (*none, error) {
	return func(ctx context.Context, in *deadLetterRequest) (*none, error) {
		id, err := strconv.ParseInt(in.ID, 10, 64)
		if err != nil {
			return nil, shop.ErrNotFound
		}
		return &none{}, act(ctx, storeOf(ctx).ID, id)
	}
}

func showDeadLetter(d view.DeadLetter) deadLetter {
	return deadLetter{
		ID: textIDOf(d.ID), Store: d.Store, Source: d.Decoder, Kind: d.Kind,
		ReceivedAt: d.ReceivedAt.UTC(), Attempts: d.Attempts, Error: d.Error.English, Blocking: d.Blocking(),
		ReplayedAt: d.ReplayedAt, Replaying: d.Replaying,
		HoldsAll: d.HoldsAll, HeldCarts: append([]shop.CartID{}, d.HeldCarts...), Body: d.Body, BodyCut: d.BodyCut,
	}
}
