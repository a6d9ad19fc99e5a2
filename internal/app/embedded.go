package app

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/awda/awda/internal/base/embeddedpg"
	"github.com/awda/awda/internal/base/seal"
)

// The names of files in the data directory.
const (
	clusterDir    = "postgres"
	secretKeyFile = "secret-key"
)

// startEmbedded starts Awda's own database, and completes the settings with its URL and with the secrets that are kept
// beside it. With join, it uses the database that another process is running, if there is one.
func (s *Settings) startEmbedded(ctx context.Context, join bool) (*embeddedpg.Cluster, error) {
	if err := s.makeDataDir(); err != nil {
		return nil, fmt.Errorf("AWDA_DATA_DIR: %w", err)
	}
	dir := filepath.Join(s.DataDir, clusterDir)
	if len(s.SecretKey) == 0 {
		path := filepath.Join(s.DataDir, secretKeyFile)
		if exists(dir) && !exists(path) { // a new key could open none of the data
			return nil, fmt.Errorf("AWDA_SECRET_KEY: missing, and so is %s; restore the key that this database was sealed with", path)
		}
		keys, err := loadOrCreateSecret(path, seal.NewKey)
		if err != nil {
			return nil, fmt.Errorf("AWDA_SECRET_KEY: %w", err)
		}
		s.SecretKey = strings.Split(keys, ",")
	}
	if s.AdminToken == "" {
		var err error
		if s.AdminToken, err = loadOrCreateSecret(filepath.Join(s.DataDir, "admin-token"), rand.Text); err != nil {
			return nil, fmt.Errorf("AWDA_ADMIN_TOKEN: %w", err)
		}
	}
	cluster, err := embeddedpg.Start(ctx, embeddedpg.Config{Dir: dir})
	if join && errors.Is(err, embeddedpg.ErrInUse) {
		cluster, err = embeddedpg.Join(dir)
	}
	if err != nil {
		return nil, err
	}
	s.DatabaseURL = cluster.URL(embeddedpg.Database)
	return cluster, nil
}

// keepRunning restarts the embedded database whenever it dies, and ends Awda if it
// will not stay up, so that whatever supervises Awda notices.
func (a *App) keepRunning(ctx context.Context, cluster *embeddedpg.Cluster, logger *slog.Logger) {
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		if err := cluster.KeepRunning(ctx, logger); err != nil {
			a.fail(err)
		}
	})
	a.onStop(func() error {
		cancel()
		watching.Wait()
		return nil
	})
}

func (s *Settings) findDataDir() error {
	if s.DataDir == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return err
		}
		s.DataDir = filepath.Join(home, ".local", "share", "awda")
	}
	return nil
}

func (s *Settings) makeDataDir() error {
	if err := s.findDataDir(); err != nil {
		return err
	}
	return os.MkdirAll(s.DataDir, 0o700)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// loadOrCreateSecret returns the secret in a file, and makes the file if there is none.
func loadOrCreateSecret(path string, generate func() string) (string, error) {
	if !exists(path) {
		if err := writeOnce(path, generate()+"\n"); err != nil {
			return "", err
		}
	}
	content, err := os.ReadFile(path)
	secret := strings.TrimSpace(string(content))
	if err == nil && secret == "" {
		return "", fmt.Errorf("missing, and %s is empty", path)
	}
	return secret, err
}

// writeOnce makes a private file that appears whole and is never replaced, even
// if two processes try at once.
func writeOnce(path, content string) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = draft.WriteString(content)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (s *Settings) hasDataFile(name string) bool {
	return s.findDataDir() == nil && exists(filepath.Join(s.DataDir, name))
}
