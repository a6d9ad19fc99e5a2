// Package embeddedpg runs a private PostgreSQL cluster from the binaries that are
// installed on the machine. It listens on a Unix socket only, never runs as
// root, and never deletes data.
package embeddedpg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Database exists in every started cluster.
const Database = "awda"

const (
	superuser    = "awda"
	port         = "5432" // it only names the socket
	pollInterval = 20 * time.Millisecond
)

// Config says where a cluster lives.
type Config struct {
	// Dir holds the cluster's data, lock and log. It is created if missing.
	Dir string
	// Disposable turns fsync off, so that a crash of the machine may ruin the data.
	Disposable bool
	// Settings are more of the server's settings, each written as name=value.
	Settings []string

	// standbyOf makes a new cluster a copy of a running one, which it follows until it is promoted.
	standbyOf *Cluster
}

// Cluster is a running PostgreSQL server.
type Cluster struct {
	dir    string
	tools  tools
	flags  []string
	lock   *os.File
	socket socket
	server *process
	stop   func() error
}

// Start starts the cluster in cfg.Dir, creating it on first use, and returns
// once it takes connections. The context bounds the start only.
func Start(ctx context.Context, cfg Config) (*Cluster, error) {
	if cfg.Dir == "" {
		return nil, errors.New("start PostgreSQL: no directory given")
	}
	c := &Cluster{}
	c.stop = sync.OnceValue(c.release)
	if err := c.start(ctx, cfg); err != nil {
		_ = c.Stop() // it could only repeat why the start failed
		return nil, fmt.Errorf("start PostgreSQL in %s: %w", cfg.Dir, err)
	}
	return c, nil
}

// Join returns the cluster that another process runs in a directory. Stopping it does nothing.
func Join(dir string) (*Cluster, error) {
	const socketLine = 4
	data, err := filepath.Abs(filepath.Join(dir, "data"))
	if err != nil {
		return nil, err
	}
	pidFile, err := os.ReadFile(filepath.Join(data, "postmaster.pid"))
	lines := strings.Split(string(pidFile), "\n")
	if err != nil || len(lines) <= socketLine {
		return nil, ErrInUse // by a process whose server is not up yet
	}
	c := &Cluster{socket: socket{dir: lines[socketLine]}, stop: func() error { return nil }}
	if !filepath.IsAbs(c.socket.dir) {
		c.socket.dir = data
	}
	return c, nil
}

// URL returns the connection URL of one of the cluster's databases.
func (c *Cluster) URL(database string) string { return socketURL(c.socket.dir, database) }

func socketURL(host, database string) string {
	// PostgreSQL's own tools do not read a plus sign as a space.
	host = strings.ReplaceAll(url.QueryEscape(host), "+", "%20")
	return fmt.Sprintf("postgres://%s@/%s?host=%s&port=%s&sslmode=disable", superuser, url.PathEscape(database), host, port)
}

// Stop ends all sessions, shuts the server down and waits for it. It may be
// called more than once.
func (c *Cluster) Stop() error { return c.stop() }

func (c *Cluster) start(ctx context.Context, cfg Config) error {
	dir, err := filepath.Abs(cfg.Dir)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if c.lock, err = lockDir(dir); err != nil {
		return err
	}

	data := filepath.Join(dir, "data")
	if c.tools, err = toolsFor(ctx, data); err != nil {
		return err
	}
	if _, err := os.Lstat(data); errors.Is(err, fs.ErrNotExist) {
		if err := c.tools.create(ctx, data, cfg); err != nil {
			return err
		}
	}
	if c.socket, err = placeSocket(data, c.tools.osUser); err != nil {
		return err
	}
	c.dir, c.flags = dir, settings(cfg, c.socket)
	conn, err := c.startServer(ctx)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return ensureDatabase(ctx, conn)
}

// startServer runs the server on the existing data, and returns its first connection.
func (c *Cluster) startServer(ctx context.Context) (*pgx.Conn, error) {
	log, err := openLog(c.logPath())
	if err != nil {
		return nil, err
	}
	defer log.Close()
	if c.server, err = c.tools.serve(ctx, filepath.Join(c.dir, "data"), log.File, c.flags); err != nil {
		return nil, err
	}
	conn, err := c.awaitConnection(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, log.sinceOpened())
	}
	return conn, nil
}

func (c *Cluster) logPath() string { return filepath.Join(c.dir, "postgres.log") }

func settings(cfg Config, socket socket) []string {
	flags := []string{
		"--listen_addresses=",
		"--port=" + port,
		"--unix_socket_directories=" + socket.setting(),
		"--unix_socket_permissions=0700",
		"--max_connections=300",
		"--max_locks_per_transaction=256", // a batch locks every person in it
		"--log_error_verbosity=terse",     // an error's details quote the row
		"--log_checkpoints=off",
	}
	if cfg.standbyOf == nil {
		flags = append(flags, "--hot_standby=off") // no connection is taken until a recovery from archived WAL has ended
	}
	if cfg.Disposable {
		flags = append(flags, "--fsync=off", "--full_page_writes=off")
	}
	for _, setting := range cfg.Settings {
		flags = append(flags, "--"+setting)
	}
	return flags
}

// awaitConnection has no limit of its own, since recovery after a crash takes
// as long as it takes.
func (c *Cluster) awaitConnection(ctx context.Context) (*pgx.Conn, error) {
	for {
		conn, err := pgx.Connect(ctx, c.URL("postgres"))
		if err == nil {
			return conn, nil
		}
		if !stillStarting(err) {
			return nil, err
		}
		select {
		case <-c.server.exited:
			return nil, errors.New("the server exited")
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

func stillStarting(err error) bool {
	const cannotConnectNow = "57P03"
	refusal, answered := errors.AsType[*pgconn.PgError](err)
	return !answered || refusal.Code == cannotConnectNow
}

func ensureDatabase(ctx context.Context, conn *pgx.Conn) error {
	var exists bool
	err := conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1)`, Database).Scan(&exists)
	if err != nil || exists {
		return err
	}
	_, err = conn.Exec(ctx, "CREATE DATABASE "+Database)
	return err
}

// release stops the server and frees the socket and the lock, as far as start had got with them.
func (c *Cluster) release() error {
	var errs []error
	if c.server != nil {
		errs = append(errs, c.server.shutDown())
	}
	errs = append(errs, c.socket.remove())
	if c.lock != nil {
		errs = append(errs, c.lock.Close())
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("stop PostgreSQL: %w", err)
	}
	return nil
}
