package migrations_test

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/migrations"
)

func TestRepliesBecomeClosedConversations(t *testing.T) {
	t.Parallel()
	url := restore(t)
	conn := assert.Must(pgx.Connect(t.Context(), url))
	defer conn.Close(t.Context())
	assert.Must(conn.Exec(t.Context(), `
		INSERT INTO replies (store_id, cart_id, attempt, at, sealed_text)
		SELECT store_id, cart_id, attempt, permitted_at + n * interval '1 minute', convert_to('reply ' || n, 'UTF8')
		FROM outbox, generate_series(1, 2) n WHERE status IN ('sent', 'delivered') ORDER BY n`))
	read := func(from string) []string {
		return assert.Must(db.Collect(t.Context(), conn, pgx.RowTo[string],
			`SELECT concat_ws(' ', store_id, cart_id, attempt, at, sealed_text) FROM `+from+` ORDER BY 1`))
	}
	before := read("replies")
	if err := migrations.Up(t.Context(), url); err != nil || len(before) == 0 {
		t.Fatal(len(before), err)
	}
	assert.Equal(t, "the replies", read(`conversation_entries e WHERE side = 'shopper' AND EXISTS (
		SELECT FROM conversations WHERE id = conversation_id AND cart_id = e.cart_id AND open_until IS NULL AND number <= last_entry)`), before)
}
