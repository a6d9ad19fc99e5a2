package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/message/conversation"
)

type savedReply struct {
	ID   textID `json:"id"`
	Text string `json:"text"`
}

type savedReplyList struct {
	SavedReplies []savedReply `json:"saved_replies" nullable:"false"`
}

type newSavedReply struct {
	Text string `json:"text"`
}

type savedReplyPath struct {
	ID conversation.SavedReplyID `path:"id"`
}

func (s *server) addSavedReplies(store scope) {
	handle(store, huma.Operation{
		Method: http.MethodGet, Path: "/saved-replies", OperationID: "list-saved-replies", Summary: "List the saved replies",
	}, func(ctx context.Context, _ *none) (*reply[savedReplyList], error) {
		saved, err := s.Conversations.SavedReplies(ctx, storeOf(ctx).ID)
		return replyWith(savedReplyList{SavedReplies: sliceutil.Map(saved, showSavedReply)}, err)
	})
	handle(store, huma.Operation{
		Method: http.MethodPost, Path: "/saved-replies", OperationID: "save-reply", Summary: "Save a reply for later answers",
		Description: "A store may have 50.", DefaultStatus: http.StatusCreated,
	}, func(ctx context.Context, in *struct{ Body newSavedReply }) (*reply[savedReply], error) {
		saved, err := s.Conversations.SaveReply(ctx, storeOf(ctx).ID, in.Body.Text)
		return replyWith(showSavedReply(saved), err)
	})
	handle(store, huma.Operation{
		Method: http.MethodDelete, Path: "/saved-replies/{id}", OperationID: "delete-saved-reply", Summary: "Delete a saved reply",
	}, func(ctx context.Context, in *savedReplyPath) (*none, error) {
		return nil, s.Conversations.DeleteSavedReply(ctx, storeOf(ctx).ID, in.ID)
	})
}

func showSavedReply(r conversation.SavedReply) savedReply {
	return savedReply{ID: textIDOf(r.ID), Text: r.Text}
}
