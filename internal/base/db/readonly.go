package db

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/multitracer"
	"github.com/jackc/pgx/v5/pgxpool"
)

// dropReadOnlyConns keeps a pool from reusing a connection that cannot write.
//
// A session that began in a read-only spell, or on a server that has become a standby,
// stays read-only when new sessions can write again. So the pool replaces it before a
// caller sees it. Only a connection that was opened for this very caller is handed out
// read-only, which keeps reads working for as long as the spell lasts.
func dropReadOnlyConns(config *pgxpool.Config) {
	config.ConnConfig.Tracer = multitracer.New(config.ConnConfig.Tracer, acquireTimer{})
	config.AfterConnect = noteOpening
	config.PrepareConn = func(ctx context.Context, conn *pgx.Conn) (usable bool, err error) {
		opened, _ := conn.PgConn().CustomData()[openingKey].(opening)
		askedAt, _ := ctx.Value(askedAtKey{}).(time.Time)
		return !reportsReadOnly(conn) || opened.misreported || !opened.at.Before(askedAt), nil
	}
}

// opening is what was known of a connection when it was opened.
type opening struct {
	at          time.Time
	misreported bool // it can write, but a pooler repeats what the server said in an earlier spell
}

const openingKey = "awda.opening"

func noteOpening(ctx context.Context, conn *pgx.Conn) error {
	conn.PgConn().CustomData()[openingKey] = opening{at: time.Now(), misreported: reportsReadOnly(conn) && Writable(ctx, conn) == nil}
	return nil
}

// reportsReadOnly costs no round trip, since the server announces both settings whenever they change.
func reportsReadOnly(conn *pgx.Conn) bool {
	status := conn.PgConn().ParameterStatus
	return status("default_transaction_read_only") == "on" || status("in_hot_standby") == "on"
}

type askedAtKey struct{}

// acquireTimer notes when a caller asked the pool for a connection.
type acquireTimer struct{}

func (acquireTimer) TraceAcquireStart(ctx context.Context, _ *pgxpool.Pool, _ pgxpool.TraceAcquireStartData) context.Context {
	return context.WithValue(ctx, askedAtKey{}, time.Now())
}

func (acquireTimer) TraceAcquireEnd(context.Context, *pgxpool.Pool, pgxpool.TraceAcquireEndData) {}

func (acquireTimer) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return ctx
}

func (acquireTimer) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}
