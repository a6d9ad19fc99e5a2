package postgres

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Dump writes a database to a new private file, without the rows of one table.
// The file appears whole or not at all.
func Dump(ctx context.Context, databaseURL, path, emptied string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists, and was left as it is", path)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".awda-backup-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	err = runClient(ctx, "pg_dump", databaseURL, "--format=custom", "--exclude-table-data="+emptied, "--file="+draft.Name())
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// Restore loads a dump in one transaction.
func Restore(ctx context.Context, databaseURL, path string) error {
	return runClient(ctx, "pg_restore", databaseURL, "--single-transaction", "--no-owner", "--no-privileges", "--", path)
}

func runClient(ctx context.Context, program, databaseURL string, args ...string) error {
	target, password, err := forClients(databaseURL)
	if err != nil {
		return err
	}
	// A client must be as new as its server, and a machine may have a client alone.
	if newest, err := choose(findInstallations(ctx, binaryDirs()), anyMajor); err == nil {
		program = filepath.Join(newest.dir, program)
	}
	var complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, program, append([]string{"--no-password", "--dbname=" + target}, args...)...)
	if cmd.Stderr = &complaints; password != "" {
		cmd.Env = append(os.Environ(), "PGPASSWORD="+password)
	}
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w\n%s", filepath.Base(program), err, bytes.TrimSpace(complaints.Bytes()))
	}
	return nil
}

// forClients takes out of a URL the password, which other users could read in a
// process's arguments, and the options that only pgx knows.
func forClients(databaseURL string) (target, password string, err error) {
	u, err := url.Parse(databaseURL)
	if err != nil || u.Scheme == "" {
		return "", "", errors.New("the database must be given as a postgres:// URL")
	}
	query := u.Query()
	if password = query.Get("password"); u.User != nil {
		if inUser, set := u.User.Password(); set {
			password, u.User = inUser, url.User(u.User.Username())
		}
	}
	for name := range query {
		if name == "password" || name == "default_query_exec_mode" || strings.HasPrefix(name, "pool_") || strings.HasSuffix(name, "_cache_capacity") {
			query.Del(name)
		}
	}
	u.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	return u.String(), password, nil
}
