package conversation

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

const maxSavedReplies = 50

var errTooManySaved = shop.NewProblem1[int]("too_many_saved_replies", "cannot be saved, since a store may have $max saved replies")

// SavedReplyID names a saved reply within its store.
type SavedReplyID int64

// SavedReply is a text that a store's team keeps for its answers.
type SavedReply struct {
	ID   SavedReplyID
	Text string
}

// SavedReplies returns a store's saved replies, oldest first.
func (s Service) SavedReplies(ctx context.Context, store shop.StoreID) ([]SavedReply, error) {
	return db.Collect(ctx, s.Pool, pgx.RowToStructByPos[SavedReply],
		`SELECT id, text FROM saved_replies WHERE store_id = $1 ORDER BY id`, store)
}

// SaveReply adds a saved reply, or refuses it with shop.FieldErrors.
func (s Service) SaveReply(ctx context.Context, store shop.StoreID, text string) (SavedReply, error) {
	saved := SavedReply{Text: strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))}
	if err := (Draft{Text: saved.Text}).validate(); err != nil {
		return SavedReply{}, err
	}
	err := db.Tx(ctx, s.Pool, func(tx pgx.Tx) error {
		switch room, err := db.UnderLimit(ctx, tx, "saved_replies", store, maxSavedReplies); {
		case err != nil:
			return err
		case !room:
			return shop.Refuse("text", errTooManySaved(maxSavedReplies))
		}
		return tx.QueryRow(ctx, `INSERT INTO saved_replies (store_id, text) VALUES ($1, $2) RETURNING id`, store, saved.Text).Scan(&saved.ID)
	})
	return saved, err
}

// DeleteSavedReply deletes a saved reply, or returns shop.ErrNotFound.
func (s Service) DeleteSavedReply(ctx context.Context, store shop.StoreID, id SavedReplyID) error {
	return db.Found(s.Pool.Exec(ctx, `DELETE FROM saved_replies WHERE store_id = $1 AND id = $2`, store, id))
}
