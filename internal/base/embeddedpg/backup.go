package embeddedpg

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

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Dump writes a database to a new private file, without the rows of one table.
// The file appears whole or not at all.
func Dump(ctx context.Context, databaseURL, path, emptied string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists, and was left as it is", path)
	}
	temp, err := os.CreateTemp(filepath.Dir(path), ".awda-backup-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }()
	err = runClient(ctx, "pg_dump", databaseURL, "--format=custom", "--exclude-table-data="+emptied, "--file="+temp.Name())
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}

// Restore loads a dump in one transaction.
func Restore(ctx context.Context, databaseURL, path string) error {
	err := runClient(ctx, "pg_restore", databaseURL, "--single-transaction", "--no-owner", "--no-privileges", "--", path)
	if err != nil && strings.Contains(err.Error(), "unsupported version") {
		return fmt.Errorf("%w\na newer PostgreSQL than this server wrote the backup; restore it into a server of that version or later", err)
	}
	return err
}

// CheckBackupTools returns an error unless pg_dump and pg_restore are installed in the version of a database's server.
func CheckBackupTools(ctx context.Context, databaseURL string) error {
	major, err := serverMajor(ctx, databaseURL)
	if err != nil {
		return err
	}
	for _, program := range []string{"pg_dump", "pg_restore"} {
		if _, err := findClient(ctx, program, major, binaryDirs()); err != nil {
			return err
		}
	}
	return nil
}

func serverMajor(ctx context.Context, databaseURL string) (major int, err error) {
	config, err := pgxpool.ParseConfig(databaseURL) // it knows the pool's options, which the server would refuse
	if err != nil {
		return 0, err
	}
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return 0, err
	}
	defer conn.Close(ctx)
	err = conn.QueryRow(ctx, `SELECT current_setting('server_version_num')::int / 10000`).Scan(&major)
	return major, err
}

// findClient returns the path of a program of the server's own major version. An older
// pg_dump refuses the server, and a newer one writes a file that the server cannot load.
func findClient(ctx context.Context, program string, major int, dirs []string) (string, error) {
	for _, found := range findInstallations(ctx, program, dirs) {
		if found.major == major {
			return filepath.Join(found.dir, program), nil
		}
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	return "", fmt.Errorf("the server is PostgreSQL %[2]d, and %[1]s %[2]d is not installed; install it "+
		"(apt-get install postgresql-client-%[2]d, or brew install postgresql@%[2]d), or add its directory to PATH", program, major)
}

func runClient(ctx context.Context, program, databaseURL string, args ...string) error {
	target, password, err := splitURL(databaseURL)
	if err != nil {
		return err
	}
	major, err := serverMajor(ctx, databaseURL)
	if err != nil {
		return err
	}
	path, err := findClient(ctx, program, major, binaryDirs())
	if err != nil {
		return err
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, path, append([]string{"--no-password", "--dbname=" + target}, args...)...)
	cmd.Stderr, cmd.Env = &stderr, append(os.Environ(), "LC_ALL=C") // Restore looks for English words in the errors
	if password != "" {
		cmd.Env = append(cmd.Env, "PGPASSWORD="+password)
	}
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return nil
}

// splitURL takes out of a URL the password, which other users could read in a
// process's arguments, and the options that only pgx knows.
func splitURL(databaseURL string) (target, password string, err error) {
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
		pgxOnly := name == "default_query_exec_mode" || strings.HasPrefix(name, "pool_") || strings.HasSuffix(name, "_cache_capacity")
		if name == "password" || pgxOnly {
			query.Del(name)
		}
	}
	u.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	return u.String(), password, nil
}
