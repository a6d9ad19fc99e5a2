package db

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// dropReadOnlyConns keeps a pool from reusing a connection that cannot write. A session that began while
// the database was read-only, or on a server that has become a standby, stays read-only after new sessions
// can write again, so the pool replaces it before a caller gets it. A read-only connection is handed out
// only if it was opened for this very caller, which keeps reads working while the database is read-only.
func dropReadOnlyConns(config *pgxpool.Config) {
	config.AfterConnect = recordConnInfo
	config.PrepareConn = func(ctx context.Context, conn *pgx.Conn) (usable bool, err error) {
		opened, _ := conn.PgConn().CustomData()[connInfoKey].(connInfo)
		askedAt, _ := ctx.Value(askedAtKey{}).(time.Time)
		return !reportsReadOnly(conn) || opened.misreported || !opened.at.Before(askedAt), nil
	}
}

// connInfo is what was known of a connection when it was opened.
type connInfo struct {
	at          time.Time
	misreported bool // it can write, but a pooler still reports it as read-only
}

const connInfoKey = "awda.opening"

func recordConnInfo(ctx context.Context, conn *pgx.Conn) error {
	misreported := reportsReadOnly(conn) && checkNotReadOnly(ctx, conn) == nil
	conn.PgConn().CustomData()[connInfoKey] = connInfo{at: time.Now(), misreported: misreported}
	return nil
}

// reportsReadOnly costs no round trip, since the server announces both settings whenever they change.
func reportsReadOnly(conn *pgx.Conn) bool {
	status := conn.PgConn().ParameterStatus
	return status("default_transaction_read_only") == "on" || status("in_hot_standby") == "on"
}
