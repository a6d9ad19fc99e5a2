package main

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/embeddedpg"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/shop"
)

// A failover begins with a cut between the two servers, so that the primary dies with commits that the standby lacks.
// They wait for a while, and then their waits are cancelled for a while.
const commitsWaitFor, waitsCancelledFor = 500 * time.Millisecond, 1500 * time.Millisecond

func (c *chaosRun) startDatabase() {
	var err error
	c.database, err = embeddedpg.StartPair(c.host.Context(), c.dir)
	c.must(err)
	c.closers = append(c.closers, c.database.Stop)
	if c.hasStandby() {
		c.must(c.addStandby())
	}
	c.directURL = c.database.URL(embeddedpg.Database)
}

// hasStandby is false behind PgBouncer, which cannot tell which of two hosts is the primary.
func (c *chaosRun) hasStandby() bool { return !c.PgBouncer }

func (c *chaosRun) addStandby() error {
	replication := embeddedpg.Synchronous
	if c.Without == synchronousStandby {
		replication = embeddedpg.Asynchronous
	}
	return c.database.AddStandby(c.host.Context(), replication)
}

func (c *chaosRun) failOver(*process) error {
	ctx := c.host.Context()
	if err := c.database.CutOffStandby(ctx); err != nil {
		return err
	}
	queue.Sleep(ctx, commitsWaitFor)
	cancelling, stop := context.WithTimeout(ctx, waitsCancelledFor)
	defer stop()
	if err := c.database.CancelWaits(cancelling); err != nil {
		return err
	}
	for _, s := range c.stores { // a standby has no copy of the quotas, so Awda assumes small ones until it has learnt them again
		s.noteDisruption(shop.WaitQuota, callTimeout)
	}
	return c.database.FailOver(ctx)
}

func (c *chaosRun) cutConnections(*process) error {
	conn, err := pgx.Connect(c.host.Context(), c.database.URL("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(c.host.Context())
	_, err = conn.Exec(c.host.Context(), `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1`, embeddedpg.Database)
	return err
}

func (c *chaosRun) restartDatabase(*process) error {
	return c.database.RestartPrimary(c.host.Context(), time.Second)
}
