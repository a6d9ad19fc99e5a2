// Package db is the PostgreSQL plumbing that every table's owner shares.
package db

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/shop"
)

const (
	poolSize       = 20
	maxLongConns   = 4
	connectTimeout = 5 * time.Second

	writableTimeout = 15 * time.Second // a commit waits for a missing standby for ever
)

// Querier is a pool or a transaction.
type Querier interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// Pools are the connections of one process to one database.
type Pools struct {
	Shared, Long *pgxpool.Pool
	Close        func()
}

// Opener is [Open], or what a test puts in its place to use connections that are open already.
type Opener func(ctx context.Context, url, name string) (Pools, error)

// Open opens two pools on one database: a fifth of the connections for long work, and the rest for everything
// else. Each pool has at least one connection. The name is their application_name, which other sessions can see.
func Open(ctx context.Context, url, name string) (Pools, error) {
	config, err := configure(url, name)
	if err != nil {
		return Pools{}, err
	}
	longConfig := config.Copy()
	longConfig.MaxConns, longConfig.MinConns, longConfig.MinIdleConns = min(max(config.MaxConns/5, 1), maxLongConns), 0, 0
	config.MaxConns = max(config.MaxConns-longConfig.MaxConns, 1)
	config.MinConns = min(config.MinConns, config.MaxConns)
	shared, err := open(ctx, config)
	if err != nil {
		return Pools{}, err
	}
	long, err := pgxpool.NewWithConfig(ctx, longConfig)
	if err != nil {
		shared.Close()
		return Pools{}, err
	}
	return Pools{shared, long, func() { long.Close(); shared.Close() }}, nil
}

func configure(url, name string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	config.ConnConfig.RuntimeParams["application_name"] = name
	config.ConnConfig.Tracer = acquireTracer{}
	config.ConnConfig.OnNotice = failCancelledWait
	dropReadOnlyConns(config)
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = poolSize
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	// A machine that is lost closes no connection. Without this limit, each idle one would use up all the time of its next caller.
	config.PingTimeout = cmp.Or(config.PingTimeout, config.ConnConfig.ConnectTimeout)
	return config, nil
}

func open(ctx context.Context, config *pgxpool.Config) (*pgxpool.Pool, error) {
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	if err := pool.Ping(ctx); err != nil {
		pool.Close()
		return nil, err
	}
	return pool, nil
}

// Busy returns a function that reports whether half of the pool is in use. Background work holds
// back while it is, which leaves the other half to webhooks, pages and work that has already begun.
func Busy(pool *pgxpool.Pool) func() bool {
	return func() bool {
		stat := pool.Stat()
		return 2*stat.AcquiredConns() >= stat.MaxConns()
	}
}

// Collect runs a query and scans each row with scan.
func Collect[T any](ctx context.Context, q Querier, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	rows, err := q.Query(ctx, sql, args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, scan)
}

// Queue is Collect for a batch: the rows are in target once the batch is closed.
func Queue[T any](batch *pgx.Batch, target *[]T, scan pgx.RowToFunc[T], sql string, args ...any) {
	batch.Queue(sql, args...).Query(func(rows pgx.Rows) (err error) {
		*target, err = pgx.CollectRows(rows, scan)
		return err
	})
}

// EachRow scans each row of a batch's query into targets, and then calls visit. That happens when the batch is closed.
func EachRow(query *pgx.QueuedQuery, targets []any, visit func() error) {
	query.Query(func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, targets, visit)
		return err
	})
}

// ErrorCode returns the SQLSTATE of an error that PostgreSQL gave, and "" for any other error.
func ErrorCode(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}

// Unavailable reports whether an error means that the database cannot be
// reached or cannot write for now, rather than that a statement was wrong.
func Unavailable(err error) bool {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		const connection, resources, operator, readOnly = "08", "53", "57", "25006"
		if class := failure.Code[:2]; class == connection || class == resources || class == operator || failure.Code == readOnly {
			return true
		}
	}
	_, unreachable := errors.AsType[*pgconn.ConnectError](err)
	_, cut := errors.AsType[*net.OpError](err)
	return unreachable || cut || errors.Is(err, context.DeadlineExceeded) ||
		errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}

// Writable reports why the database cannot commit a write, if it cannot.
func Writable(ctx context.Context, q Querier) error {
	ctx, cancel := context.WithTimeout(ctx, writableTimeout)
	defer cancel()
	if err := checkNotReadOnly(ctx, q); err != nil {
		return err
	}
	if err := AwaitStandby(ctx, q); err != nil {
		return fmt.Errorf("database: a commit did not finish, as when a synchronous standby is missing: %w", err)
	}
	return nil
}

func checkNotReadOnly(ctx context.Context, q Querier) error {
	// Asking for a transaction id fails on a standby. The setting shows whether a primary has been made read-only.
	var readOnly bool
	err := q.QueryRow(ctx, `SELECT current_setting('transaction_read_only')::boolean FROM pg_current_xact_id()`).Scan(&readOnly)
	if err != nil {
		return fmt.Errorf("database: %w", err)
	}
	if readOnly {
		return errors.New("database: read-only")
	}
	return nil
}

// Found turns a statement that touched no row into shop.ErrNotFound.
func Found(tag pgconn.CommandTag, err error) error {
	if err == nil && tag.RowsAffected() == 0 {
		return shop.ErrNotFound
	}
	return err
}

// One runs a query for a single row, and returns shop.ErrNotFound for none.
func One[T any](ctx context.Context, q Querier, scan pgx.RowToFunc[T], sql string, args ...any) (row T, err error) {
	rows, err := Collect(ctx, q, scan, sql, args...)
	if err != nil || len(rows) == 0 {
		return row, cmp.Or(err, shop.ErrNotFound)
	}
	return rows[0], nil
}
