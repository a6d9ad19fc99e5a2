package db

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const acquireTimeout = 5 * time.Second

type (
	acquiredKey struct{}
	cancelKey   struct{}
	askedAtKey  struct{}
)

// WithAcquireTimeout returns a context in which the first wait for a connection times out after a few seconds, with an error
// for which Unavailable is true. Later waits have no such limit, so that work that has begun can still record its result.
func WithAcquireTimeout(ctx context.Context) context.Context {
	return context.WithValue(ctx, acquiredKey{}, new(atomic.Bool))
}

// acquireTracer applies WithAcquireTimeout's limit, and notes for dropReadOnlyConns when a connection was
// asked for. It is a tracer because that is the pool's only hook around its wait for a connection.
type acquireTracer struct{}

func (acquireTracer) TraceAcquireStart(ctx context.Context, _ *pgxpool.Pool, _ pgxpool.TraceAcquireStartData) context.Context {
	ctx = context.WithValue(ctx, askedAtKey{}, time.Now())
	if acquired, hasTimeout := ctx.Value(acquiredKey{}).(*atomic.Bool); !hasTimeout || acquired.Load() {
		return ctx
	}
	ctx, cancel := context.WithTimeout(ctx, acquireTimeout)
	return context.WithValue(ctx, cancelKey{}, cancel)
}

func (acquireTracer) TraceAcquireEnd(ctx context.Context, _ *pgxpool.Pool, end pgxpool.TraceAcquireEndData) {
	cancel, limited := ctx.Value(cancelKey{}).(context.CancelFunc)
	if !limited {
		return
	}
	cancel()
	if acquired, ok := ctx.Value(acquiredKey{}).(*atomic.Bool); ok && end.Err == nil {
		acquired.Store(true)
	}
}

func (acquireTracer) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return ctx
}

func (acquireTracer) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}
