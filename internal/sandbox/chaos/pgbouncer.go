package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

const pgBouncerSettings = `[databases]
awda = host=127.0.0.1 port=%d user=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 30
max_client_conn = 200
server_login_retry = 1
`

// startPgBouncer starts PgBouncer, and returns a URL that leads through it. The URL turns
// prepared statements off, since a PgBouncer older than 1.21 cannot handle them.
func (c *chaosRun) startPgBouncer(databaseURL string) string {
	config, err := pgx.ParseConfig(databaseURL)
	c.must(err)
	relay, free := c.listen(), c.listen()
	c.closers = append(c.closers, relay.Close)
	go relayTo(relay, filepath.Join(config.Host, fmt.Sprint(".s.PGSQL.", config.Port)))
	c.must(free.Close())

	settings, err := os.CreateTemp("", "awda-pgbouncer-*.ini")
	c.must(err)
	c.closers = append(c.closers, func() error { return os.Remove(settings.Name()) })
	_, err = fmt.Fprintf(settings, pgBouncerSettings, portOf(relay), config.User, portOf(free))
	c.must(errors.Join(err, settings.Chmod(0o644), settings.Close()))

	args := []string{"--quiet", settings.Name()}
	if os.Geteuid() == 0 {
		args = append([]string{"--user=nobody"}, args...)
	}
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer" // Debian's, which is not on a user's PATH
	}
	ctx, stop := context.WithCancel(context.Background())
	bouncer := exec.CommandContext(ctx, program, args...)
	bouncer.Stderr = c.log
	c.closers = append(c.closers, func() error {
		stop()
		_ = bouncer.Wait() // it reports being killed
		return nil
	})
	c.must(bouncer.Start())

	url := fmt.Sprintf("postgres://%s@%s/awda?sslmode=disable&default_query_exec_mode=cache_describe", config.User, free.Addr())
	for tries := 0; ; tries++ {
		conn, err := pgx.Connect(c.host.Context(), url)
		if err == nil || tries == 100 {
			c.must(err)
			c.must(conn.Close(c.host.Context()))
			return url
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func (c *chaosRun) listen() net.Listener {
	listener, err := new(net.ListenConfig).Listen(c.host.Context(), "tcp", "127.0.0.1:0")
	c.must(err)
	return listener
}

func portOf(listener net.Listener) uint16 {
	return netip.MustParseAddrPort(listener.Addr().String()).Port()
}

// relayTo lets PgBouncer, which may run as another user, reach the cluster's private socket.
func relayTo(listener net.Listener, socket string) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer client.Close()
			server, err := new(net.Dialer).DialContext(context.Background(), "unix", socket)
			if err != nil {
				return
			}
			var copying sync.WaitGroup
			for _, ends := range [][2]net.Conn{{client, server}, {server, client}} {
				copying.Go(func() {
					_, _ = io.Copy(ends[0], ends[1]) // either end may be cut
					ends[0].Close()
				})
			}
			copying.Wait()
		}()
	}
}
