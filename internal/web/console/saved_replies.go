package console

import "github.com/awda/awda/internal/message/conversation"

const savedRepliesPath = conversationsPath + "/saved"

func savedReplyRoutes() []Route {
	return []Route{
		page(savedRepliesPath, showSavedReplies, "list-saved-replies"),
		form(savedRepliesPath, saveReply, showSavedReplies, "save-reply"),
		form(savedRepliesPath+"/{id}/delete", deleteSavedReply, showSavedReplies, "delete-saved-reply"),
	}
}

func showSavedReplies(v *visit) error {
	saved, err := v.Conversations.SavedReplies(v.ctx, v.store.ID)
	if err != nil {
		return err
	}
	return v.show("saved_replies", saved)
}

func saveReply(v *visit) error {
	if _, err := v.Conversations.SaveReply(v.ctx, v.store.ID, v.text("text")); err != nil {
		return err
	}
	return v.done(savedRepliesPath, "saved")
}

func deleteSavedReply(v *visit) error {
	if err := v.Conversations.DeleteSavedReply(v.ctx, v.store.ID, conversation.SavedReplyID(parseID(v.param("id")))); err != nil {
		return err
	}
	return v.done(savedRepliesPath, "deleted")
}
