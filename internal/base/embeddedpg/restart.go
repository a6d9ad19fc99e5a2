package embeddedpg

import (
	"context"
	"fmt"
	"log/slog"
	"time"
)

const (
	maxRestarts      = 5 // in a row
	firstRestartWait = 200 * time.Millisecond
	stableAfter      = time.Minute // a server that ran this long resets the count of restarts
)

// KeepRunning starts the server again whenever it exits, at the same URL. It returns
// nil once the context ends, or an error if the server will not stay up. It must have
// returned before Stop is called.
func (c *Cluster) KeepRunning(ctx context.Context, logger *slog.Logger) error {
	for restarts := 0; ; {
		upSince := time.Now()
		select {
		case <-ctx.Done():
			return nil
		case <-c.server.exited:
		}
		if time.Since(upSince) >= stableAfter {
			restarts = 0
		}
		for err := fmt.Errorf("the server exited: %s", c.server.cmd.ProcessState); err != nil; restarts++ {
			if restarts == maxRestarts {
				return fmt.Errorf("the embedded PostgreSQL is down after %d restarts; see %s: %w", restarts, c.logPath(), err)
			}
			logger.Error("the embedded database is down; starting it again", "error", err)
			err = c.restart(ctx, firstRestartWait<<restarts)
			if ctx.Err() != nil {
				return nil //nolint:nilerr // being told to stop is no failure
			}
		}
		logger.Info("the embedded database is up again")
	}
}

// restart waits, and starts the server on the existing data. It never creates a new cluster:
// if the data is gone, an empty database would hide the loss.
func (c *Cluster) restart(ctx context.Context, wait time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(wait):
	}
	conn, err := c.startServer(ctx)
	if err != nil {
		return err
	}
	_ = conn.Close(ctx) // it has shown that the server is up
	return nil
}
