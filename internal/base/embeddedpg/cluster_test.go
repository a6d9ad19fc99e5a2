package embeddedpg

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/testkit/assert"
)

// skipIfShort is pgtest.SkipIfShort, which these tests cannot use because pgtest imports this package.
func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs PostgreSQL")
	}
}

func start(t *testing.T, cfg Config) *Cluster {
	t.Helper()
	cluster, err := Start(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { assert.NoError(t, cluster.Stop()) })
	return cluster
}

// queryValue runs a statement and returns its one value, if it has one.
func queryValue(t *testing.T, cluster *Cluster, statement string) string {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), cluster.URL(Database))
	assert.NoError(t, err)
	defer conn.Close(t.Context())
	var value string
	if err := conn.QueryRow(t.Context(), statement).Scan(&value); !errors.Is(err, pgx.ErrNoRows) {
		assert.NoError(t, err)
	}
	return value
}

func TestLifeOfACluster(t *testing.T) {
	skipIfShort(t)
	closed := t.TempDir()
	assert.NoError(t, os.Chmod(closed, 0o700))
	cfg := Config{Dir: filepath.Join(closed, "a b&c"), Disposable: true}
	data := filepath.Join(cfg.Dir, "data")
	cluster := start(t, cfg)
	queryValue(t, cluster, `CREATE TABLE kept AS SELECT 'عودة' AS word`)

	t.Run("settings", func(t *testing.T) {
		for query, want := range map[string]string{
			"SHOW listen_addresses":                   "",
			"SHOW server_encoding":                    "UTF8",
			"SHOW fsync":                              "off",
			"SHOW max_connections":                    "300",
			"SHOW max_locks_per_transaction":          "256",
			"SELECT max(datcollate) FROM pg_database": "C",
			"SELECT count(*)::text FROM pg_file_settings WHERE name = 'datestyle'": "1", // its files stay readable,
		} {
			if got := queryValue(t, cluster, query); got != want {
				t.Errorf("%s gives %q, want %q", query, got, want)
			}
		}
	})
	t.Run("it is private and not root's", func(t *testing.T) {
		for _, dir := range []string{closed, cfg.Dir, cluster.socket.dir} {
			info, err := os.Stat(dir)
			assert.NoError(t, err)
			if info.Mode().Perm() != 0o700 {
				t.Errorf("%s has mode %v", dir, info.Mode())
			}
		}
		var stat syscall.Stat_t
		assert.NoError(t, syscall.Stat(filepath.Join(data, "postmaster.pid"), &stat))
		if stat.Uid == 0 {
			t.Error("the server runs as root")
		}
	})
	t.Run("Ctrl-C does not reach it", func(t *testing.T) {
		group, err := syscall.Getpgid(cluster.server.cmd.Process.Pid)
		assert.NoError(t, err)
		if group == syscall.Getpgrp() {
			t.Error("the server shares our process group")
		}
	})
	t.Run("a second start is refused", func(t *testing.T) {
		if _, err := Start(t.Context(), cfg); !errors.Is(err, ErrInUse) {
			t.Errorf("got %v, want ErrInUse", err)
		}
		queryValue(t, cluster, "SELECT 'still running'")
	})

	assert.NoError(t, cluster.Stop())
	if _, err := pgx.Connect(t.Context(), cluster.URL(Database)); err == nil {
		t.Fatal("a stopped cluster took a connection")
	}

	t.Run("a server that cannot start says why", func(t *testing.T) {
		overrides := filepath.Join(data, "postgresql.auto.conf")
		assert.NoError(t, os.WriteFile(overrides, []byte("no_such_setting = 1\n"), 0o600))
		_, err := Start(t.Context(), cfg)
		assert.NoError(t, os.Truncate(overrides, 0))
		assert.ErrorContains(t, err, "no_such_setting")
	})
	t.Run("a server left behind is replaced", func(t *testing.T) {
		orphan := start(t, cfg)
		assert.NoError(t, orphan.lock.Close()) // as the death of its Awda would
		orphan.lock = nil
		successor := start(t, cfg)
		<-orphan.server.exited
		queryValue(t, successor, "SELECT word FROM kept")
	})
	t.Run("a durable restart finds the data", func(t *testing.T) {
		again := start(t, Config{Dir: cfg.Dir})
		if got := queryValue(t, again, `SELECT word || ' ' || current_setting('fsync') FROM kept`); got != "عودة on" {
			t.Errorf("got %q", got)
		}
	})
}

func TestLongPathAndInterruptedInitdb(t *testing.T) {
	skipIfShort(t)
	dir := filepath.Join(t.TempDir(), strings.Repeat("long", 30))
	leftover := filepath.Join(dir, stagingPrefix+"1")
	assert.NoError(t, os.MkdirAll(filepath.Join(leftover, "base"), 0o700))

	cluster := start(t, Config{Dir: dir, Disposable: true})
	if got := queryValue(t, cluster, "SELECT current_database()"); got != Database {
		t.Errorf("connected to %q", got)
	}
	assert.NoError(t, cluster.Stop())
	for _, path := range []string{leftover, cluster.socket.dir} {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s was left behind", path)
		}
	}
}

func TestForeignDataIsLeftAlone(t *testing.T) {
	skipIfShort(t)
	for file, words := range map[string]string{
		"PG_VERSION": "needs PostgreSQL 999, which is not installed\nThe data was left as it is.\nInstall that version again",
		"notes.txt":  "is not a cluster",
	} {
		t.Run(file, func(t *testing.T) {
			dir := t.TempDir()
			path := filepath.Join(dir, "data", file)
			assert.NoError(t, os.Mkdir(filepath.Dir(path), 0o700))
			assert.NoError(t, os.WriteFile(path, []byte("999\n"), 0o600))

			_, err := Start(t.Context(), Config{Dir: dir})
			assert.ErrorContains(t, err, words)
			_, err = os.Stat(path)
			assert.NoError(t, err)
		})
	}
}

func TestCancelledStart(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Start(ctx, Config{Dir: t.TempDir()}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want context.Canceled", err)
	}
}

func TestChoiceOfVersion(t *testing.T) {
	install := func(majors ...int) []installation {
		dirs := []string{t.TempDir()}
		for _, major := range majors {
			dir := t.TempDir()
			script := "#!/bin/sh\necho 'postgres (PostgreSQL) " + strconv.Itoa(major) + ".2 (Homebrew)'\n"
			assert.NoError(t, os.WriteFile(filepath.Join(dir, "postgres"), []byte(script), 0o700))
			dirs = append(dirs, dir)
		}
		return findInstallations(t.Context(), "postgres", dirs)
	}
	several := install(15, 17, 16)
	for wanted, want := range map[int]int{AnyMajor: 17, 16: 16} {
		if got, err := choose(several, wanted); err != nil || got.major != want {
			t.Errorf("asked for %d, got %d, %v; want %d", wanted, got.major, err, want)
		}
	}
	_, err := choose(install(14), AnyMajor)
	assert.ErrorContains(t, err, "found PostgreSQL 14 but need 15")
	_, err = choose(install(), AnyMajor)
	assert.ErrorContains(t, err, "apt-get install postgresql")
}
