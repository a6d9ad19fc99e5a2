package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/merchant/tenant"
)

type storeChange struct {
	ID      textID    `json:"id"`
	At      time.Time `json:"at"`
	Actor   string    `json:"actor"`
	Setting string    `json:"setting" doc:"A switch, connection, or a channel such as channel.sms."`
	Value   string    `json:"value"`
}

type storeChangePage struct {
	Changes    []storeChange `json:"changes" nullable:"false"`
	NextCursor *string       `json:"next_cursor"`
}

func (s *server) addChanges(store scope) {
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/log", OperationID: "list-store-changes", Summary: "List a store's changes, oldest first",
	}, s.listStoreChanges)
}

func (s *server) listStoreChanges(ctx context.Context, in *Paging) (*reply[storeChangePage], error) {
	changes, next, err := fetchPage(*in,
		func(after int64, limit int) ([]tenant.Change, error) {
			return s.Stores.Changes(ctx, storeOf(ctx).ID, after, limit)
		},
		func(last tenant.Change) int64 { return last.ID })
	return replyWith(storeChangePage{Changes: sliceutil.Map(changes, showStoreChange), NextCursor: next}, err)
}

func showStoreChange(c tenant.Change) storeChange {
	return storeChange{ID: textIDOf(c.ID), At: c.At.UTC(), Actor: c.Actor, Setting: c.Setting, Value: c.Value}
}
