package embeddedpg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const stagingPrefix = "unfinished-initdb-"

// tools runs one installation's programs as one account.
type tools struct {
	bin    string
	osUser osUser
}

func toolsFor(ctx context.Context, data string) (tools, error) {
	major, err := dataMajor(data)
	if err != nil {
		return tools{}, err
	}
	bin, err := FindServer(ctx, major)
	if err != nil && ctx.Err() == nil && major != AnyMajor {
		err = fmt.Errorf("%w\n%s", err, fmt.Sprintf(missingVersionAdvice, major, filepath.Dir(data)))
	}
	if err != nil {
		return tools{}, err
	}
	owner, err := osUserFor(data)
	return tools{bin, owner}, err
}

// create builds the cluster in a staging directory and then renames it, so that the data
// directory is either complete or absent.
func (t tools) create(ctx context.Context, data string, cfg Config) error {
	parent := filepath.Dir(data)
	removeStaging(parent)
	defer removeStaging(parent)
	path, err := os.MkdirTemp(parent, stagingPrefix)
	if err != nil {
		return err
	}
	if err := t.osUser.chown(path); err != nil {
		return err
	}
	staging, err := os.Open(path)
	if err != nil {
		return err
	}
	defer staging.Close()

	program := "initdb"
	flags := []string{"--username=" + superuser, "--auth-local=trust", "--auth-host=reject", "--encoding=UTF8", "--locale=C"}
	if cfg.standbyOf != nil {
		program = "pg_basebackup"
		flags = []string{
			"--dbname=" + cfg.standbyOf.URL("postgres"), "--pgdata=" + t.pathOf(staging), "--checkpoint=fast", "--write-recovery-conf",
		}
	}
	if cfg.Disposable {
		flags = append(flags, "--no-sync")
	}
	if err := run(ctx, t.command(program, staging, flags...)); err != nil {
		if t.osUser.isOther() {
			err = fmt.Errorf("%w\nPostgreSQL runs as user %d, who must be able to reach %s and %s",
				err, t.osUser.credential.Uid, t.bin, parent)
		}
		return err
	}
	// A base backup includes the lock on the primary's socket, which would keep the standby from opening its own.
	if err := os.RemoveAll(filepath.Join(staging.Name(), ".s.PGSQL."+port+".lock")); err != nil {
		return err
	}
	if err := os.Rename(path, data); err != nil {
		return err
	}
	return syncDir(parent)
}

// removeStaging removes what an interrupted initdb left. That is safe because no server ever
// ran there, and errors are ignored because a leftover directory does no harm.
func removeStaging(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), stagingPrefix) {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name()))
		}
	}
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// serve starts the server. It inherits a lock on the data directory, by which
// the next start can tell whether it is still alive.
func (t tools) serve(ctx context.Context, data string, log *os.File, flags []string) (*process, error) {
	dir, err := os.Open(data)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	if err := t.takeOver(ctx, dir); err != nil {
		return nil, err
	}
	cmd := t.command("postgres", dir, flags...)
	cmd.Stdout, cmd.Stderr = log, log
	return launch(cmd)
}

// takeOver locks the data, first stopping a server that outlived its Awda.
func (t tools) takeOver(ctx context.Context, data *os.File) error {
	err := tryLock(data)
	if !errors.Is(err, ErrInUse) {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, shutdownTimeout)
	defer cancel()
	// pg_ctl fails if the server is already stopping, so its error is ignored. Getting the lock shows that the server has gone.
	_ = run(ctx, t.command("pg_ctl", data, "stop", "--mode=fast", "--no-wait"))
	for errors.Is(err, ErrInUse) {
		select {
		case <-ctx.Done():
			return fmt.Errorf("wait for the previous server to stop: %w", ctx.Err())
		case <-time.After(pollInterval):
			err = tryLock(data)
		}
	}
	return err
}

func (t tools) command(program string, data *os.File, args ...string) *exec.Cmd {
	path := filepath.Join(t.bin, program)
	// In a session of its own, the server does not get the terminal's Ctrl-C. Awda can then
	// finish its work before it stops the server.
	attributes := &syscall.SysProcAttr{Setsid: true, Credential: t.osUser.credential}
	stopWithParent(attributes)
	return &exec.Cmd{
		Path:        path,
		Args:        append([]string{path}, args...),
		Env:         []string{"PGDATA=" + t.pathOf(data), "PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC"}, // none of Awda's secrets
		Dir:         "/",
		ExtraFiles:  []*os.File{data},
		SysProcAttr: attributes,
	}
}

// pathOf returns the path by which a command reaches its data directory.
func (t tools) pathOf(data *os.File) string {
	if t.osUser.isOther() {
		return inheritedPath(data)
	}
	return data.Name()
}

func run(ctx context.Context, cmd *exec.Cmd) error {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	p, err := launch(cmd)
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		_ = p.shutDown() // it reports the interruption
		return ctx.Err()
	case <-p.exited:
	}
	if p.err != nil {
		return fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), p.err, bytes.TrimSpace(stderr.Bytes()))
	}
	return nil
}
