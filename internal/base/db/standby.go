package db

import (
	"context"

	"github.com/jackc/pgx/v5/pgconn"
)

// AwaitStandby makes a transaction's commit wait until all that it has seen is on disk, and on the synchronous standby if
// there is one. Given a pool, it waits itself. On a standby it does nothing.
//
// PostgreSQL waits only in a transaction that has written, yet a reader can see commits that never waited: a Claim, or
// one whose wait was cancelled. So this writes an empty record to the log, which comes after theirs.
func AwaitStandby(ctx context.Context, q Querier) error {
	_, err := q.Exec(ctx, `SELECT pg_logical_emit_message(true, 'awda', '') WHERE NOT pg_is_in_recovery()`)
	return err
}

// failCancelledWait makes a commit fail if its wait for the standby was cancelled. PostgreSQL reports that commit as a
// success, with a warning, although a failover would lose it. Closing the connection gives the caller the same error as
// any other commit whose outcome is unknown.
func failCancelledWait(conn *pgconn.PgConn, notice *pgconn.Notice) {
	// The warning has no code of its own, and its text is in the server's language.
	if notice.Routine == "SyncRepWaitForLSN" && notice.SeverityUnlocalized == "WARNING" {
		_ = conn.Close(context.Background()) // it counts as closed even if this fails
	}
}
