package embeddedpg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

// Pair is a primary and its standby, on which a failover can be tried. Both are disposable.
type Pair struct {
	primary, standby *member
	hosts            []string // the socket directories, in an order that no failover changes
}

// member is one of a pair's two places for a cluster.
type member struct {
	dir     string
	cluster *Cluster // nil until the first one starts
}

// Replication says whether the primary's commits wait for the standby.
type Replication bool

// The kinds of replication.
const (
	Synchronous  Replication = true
	Asynchronous Replication = false
)

// PrimaryDir returns where StartPair looks for the first primary's cluster.
func PrimaryDir(dir string) string { return filepath.Join(dir, "first") }

// StartPair starts a primary that has no standby yet. The server's user must be able to reach the directory's parent.
func StartPair(ctx context.Context, dir string) (*Pair, error) {
	p := &Pair{primary: &member{dir: PrimaryDir(dir)}, standby: &member{dir: filepath.Join(dir, "second")}}
	// Each server connects to the other's socket, and may run as another user than the one who owns these directories.
	for _, passage := range []string{dir, p.primary.dir, p.standby.dir} {
		if err := errors.Join(os.MkdirAll(passage, 0o700), os.Chmod(passage, 0o711)); err != nil { //nolint:gosec // the data stays 0700
			return nil, err
		}
	}
	if err := p.primary.start(ctx, nil); err != nil {
		return nil, err
	}
	p.hosts = []string{p.primary.cluster.socket.dir}
	return p, nil
}

func (m *member) start(ctx context.Context, standbyOf *Cluster) error {
	cluster, err := Start(ctx, Config{
		Dir: m.dir, Disposable: true, standbyOf: standbyOf,
		Settings: []string{"wal_keep_size=256MB", "wal_retrieve_retry_interval=100ms"},
	})
	if err == nil {
		m.cluster = cluster
	}
	return err
}

// URL returns the URL of a database in whichever cluster takes writes. It names the standby too, once there has been one.
func (p *Pair) URL(database string) string {
	return socketURL(strings.Join(p.hosts, ","), database) + "&target_session_attrs=read-write"
}

// AddStandby makes a new standby, in place of any primary that has failed. It returns once that has all the commits so far.
func (p *Pair) AddStandby(ctx context.Context, replication Replication) error {
	if err := os.RemoveAll(filepath.Join(p.standby.dir, "data")); err != nil {
		return err
	}
	if err := p.standby.start(ctx, p.primary.cluster); err != nil {
		return err
	}
	if len(p.hosts) == 1 {
		p.hosts = append(p.hosts, p.standby.cluster.socket.dir)
	}
	state := "async"
	if replication == Synchronous {
		state = "sync"
		if err := p.primary.exec(ctx, `ALTER SYSTEM SET synchronous_standby_names = '*'`, `SELECT pg_reload_conf()`); err != nil {
			return err
		}
	}
	return p.primary.exec(ctx,
		waitUntil(`EXISTS (SELECT FROM pg_stat_replication WHERE state = 'streaming' AND sync_state = '`+state+`')`),
		`SELECT pg_logical_emit_message(true, 'awda', '')`) // a synchronous standby must confirm this, and so all before it
}

// CutOffStandby keeps all later commits from the standby, as a cut between the two would.
func (p *Pair) CutOffStandby(ctx context.Context) error {
	return p.standby.exec(ctx, `ALTER SYSTEM SET primary_conninfo = ''`, `SELECT pg_reload_conf()`,
		waitUntil(`NOT EXISTS (SELECT FROM pg_stat_wal_receiver)`))
}

// CancelWaits cancels each commit's wait for the standby until the context ends, as an impatient operator might. The
// primary then shows commits that the standby lacks.
func (p *Pair) CancelWaits(ctx context.Context) error {
	for ; ctx.Err() == nil; time.Sleep(pollInterval) {
		err := p.primary.exec(context.WithoutCancel(ctx), `SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'`)
		if err != nil {
			return err
		}
	}
	return nil
}

// FailOver kills the primary and promotes the standby, which then takes writes without a standby of its own.
func (p *Pair) FailOver(ctx context.Context) error {
	if err := p.primary.cluster.kill(); err != nil {
		return err
	}
	p.primary, p.standby = p.standby, p.primary
	return p.primary.exec(ctx, `DO $$ BEGIN ASSERT pg_promote(wait_seconds => 600), 'the standby was not promoted in time'; END $$`)
}

// RestartPrimary shuts the primary down, and starts it again after a while.
func (p *Pair) RestartPrimary(ctx context.Context, after time.Duration) error {
	if err := p.primary.cluster.Stop(); err != nil {
		return err
	}
	time.Sleep(after)
	return p.primary.start(ctx, nil)
}

// Stop stops both clusters.
func (p *Pair) Stop() (err error) {
	for _, m := range []*member{p.primary, p.standby} {
		if m.cluster != nil {
			err = errors.Join(err, m.cluster.Stop())
		}
	}
	return err
}

// exec runs statements one after another, each in a transaction of its own, outside Awda's database.
func (m *member) exec(ctx context.Context, statements ...string) error {
	conn, err := pgx.Connect(ctx, m.cluster.URL("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	for _, statement := range statements {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return nil
}

// waitUntil returns a statement that ends once a condition on the server's statistics holds.
func waitUntil(condition string) string {
	return `DO $$ BEGIN WHILE NOT (` + condition + `) LOOP PERFORM pg_sleep(0.01), pg_stat_clear_snapshot(); END LOOP; END $$`
}

// kill ends the server and its sessions at once, with no checkpoint and no last word to a standby. Unlike SIGKILL, it
// leaves no shared memory behind.
func (c *Cluster) kill() error {
	if err := c.server.cmd.Process.Signal(immediateShutdown); err != nil {
		return err
	}
	<-c.server.exited
	return c.Stop()
}
