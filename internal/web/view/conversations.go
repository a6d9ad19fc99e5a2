package view

import (
	"context"
	"slices"

	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/message/conversation"
	"github.com/awda/awda/shop"
)

// Conversations returns a page of conversations, those that wait first. A viewer gets no text, and masked addresses.
func (r Reader) Conversations(
	ctx context.Context, caller access.Caller, store shop.StoreID, query conversation.Query,
) ([]conversation.Listed, error) {
	list, err := r.config.Conversations.List(ctx, store, query)
	for i := range list {
		maskConversation(caller, &list[i].Conversation)
		maskEntry(caller, &list[i].Latest)
	}
	return list, err
}

// Thread returns a conversation with what was said in it, masked as [Reader.Conversations] does.
func (r Reader) Thread(ctx context.Context, caller access.Caller, store shop.StoreID, id conversation.ID) (conversation.Thread, error) {
	thread, err := r.config.Conversations.Thread(ctx, store, id)
	maskConversation(caller, &thread.Conversation)
	for i := range thread.Entries {
		maskEntry(caller, &thread.Entries[i])
	}
	return thread, err
}

// maskConversation also leaves the caller out of those who are writing.
func maskConversation(caller access.Caller, c *conversation.Conversation) {
	c.Writers = slices.DeleteFunc(c.Writers, func(actor string) bool { return actor == caller.Actor() })
	if !caller.SeesAddresses() && c.Address != "" {
		c.Address = shop.Address(c.Address.Masked())
	}
}

func maskEntry(caller access.Caller, e *conversation.Entry) {
	if !caller.SeesAddresses() {
		e.Text, e.HasMedia, e.Reminder = "", false, nil
	}
}
