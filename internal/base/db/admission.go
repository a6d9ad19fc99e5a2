package db

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const admissionTimeout = 5 * time.Second

type (
	admittedKey struct{}
	waitKey     struct{}
)

// WithAcquireTimeout returns a context whose first wait for a connection soon fails as
// Unavailable. Later waits do not, so that work that has begun can be recorded.
func WithAcquireTimeout(ctx context.Context) context.Context {
	return context.WithValue(ctx, admittedKey{}, new(atomic.Bool))
}

// admission keeps that rule. A tracer is the pool's only hook around its wait.
type admission struct{}

func (admission) TraceAcquireStart(ctx context.Context, _ *pgxpool.Pool, _ pgxpool.TraceAcquireStartData) context.Context {
	if admitted, impatient := ctx.Value(admittedKey{}).(*atomic.Bool); !impatient || admitted.Load() {
		return ctx
	}
	ctx, cancel := context.WithTimeout(ctx, admissionTimeout)
	return context.WithValue(ctx, waitKey{}, cancel)
}

func (admission) TraceAcquireEnd(ctx context.Context, _ *pgxpool.Pool, end pgxpool.TraceAcquireEndData) {
	cancel, limited := ctx.Value(waitKey{}).(context.CancelFunc)
	if !limited {
		return
	}
	cancel()
	if admitted, ok := ctx.Value(admittedKey{}).(*atomic.Bool); ok && end.Err == nil {
		admitted.Store(true)
	}
}

func (admission) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return ctx
}

func (admission) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}
