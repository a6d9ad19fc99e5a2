package pgtest

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/awda/awda/internal/base/embeddedpg"
	"github.com/awda/awda/migrations"
)

// keepUnused is how long a cached cluster outlives its last use. Other checkouts may have other migrations.
const keepUnused = 24 * time.Hour

// copyMigratedCluster fills a directory with a stopped cluster whose template has Awda's schema. Making one costs
// several times as much as copying it, so it is kept in the user's cache for every package and every later run.
func copyMigratedCluster(ctx context.Context, dir string) error {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = dir
	}
	key, err := clusterKey(ctx)
	if err != nil {
		return err
	}
	cached := filepath.Join(cache, "awda", "pgtest", key)
	if err = os.Chtimes(cached, time.Time{}, time.Now()); errors.Is(err, fs.ErrNotExist) {
		removeUnused(filepath.Dir(cached))
		err = cacheCluster(ctx, cached)
	}
	if err != nil {
		return err
	}
	// Unlike os.CopyFS, cp keeps the files' owner and modes, which the server insists on.
	if output, err := exec.CommandContext(ctx, "cp", "-Rp", filepath.Join(cached, "data"), dir).CombinedOutput(); err != nil {
		return fmt.Errorf("copy %s: %w: %s", cached, err, output)
	}
	return nil
}

// clusterKey returns a name that changes with the migrations and with the server's program.
func clusterKey(ctx context.Context) (string, error) {
	bin, err := embeddedpg.FindServer(ctx, embeddedpg.AnyMajor)
	if err != nil {
		return "", err
	}
	server, err := os.Stat(filepath.Join(bin, "postgres"))
	if err != nil {
		return "", err
	}
	digest := sha256.New()
	fmt.Fprintln(digest, bin, server.Size(), server.ModTime().Unix())
	names, _ := fs.Glob(migrations.Files, "*.sql") // the pattern is valid
	for _, name := range names {
		content, _ := migrations.Files.ReadFile(name) // embedded files cannot fail
		fmt.Fprintf(digest, "%s %d\n%s", name, len(content), content)
	}
	return fmt.Sprintf("%.12x", digest.Sum(nil)), nil
}

// cacheCluster makes a migrated cluster under another name and then renames it, so that no one copies half of one.
func cacheCluster(ctx context.Context, cached string) error {
	if err := os.MkdirAll(filepath.Dir(cached), 0o700); err != nil {
		return err
	}
	unfinished, err := os.MkdirTemp(filepath.Dir(cached), "unfinished-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(unfinished) }() // a leftover only takes space
	made, err := embeddedpg.Start(ctx, embeddedpg.Config{Dir: unfinished, Settings: testSettings})
	if err != nil {
		return err
	}
	if err := errors.Join(migrations.Up(ctx, made.URL(template)), made.Stop()); err != nil {
		return fmt.Errorf("migrate the template: %w", err)
	}
	if err := os.Rename(unfinished, cached); !errors.Is(err, fs.ErrExist) { // another package may have been first
		return err
	}
	return nil
}

// removeUnused ignores errors, because a cluster that stays does no harm.
func removeUnused(cache string) {
	entries, _ := os.ReadDir(cache)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepUnused {
			_ = os.RemoveAll(filepath.Join(cache, entry.Name()))
		}
	}
}
