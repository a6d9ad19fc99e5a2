package pgtest

import (
	"context"
	"os"
	"sync"
	"testing"

	"github.com/awda/awda/internal/base/embeddedpg"
	"github.com/awda/awda/internal/testkit/assert"
)

// Pair is a cluster with Awda's schema, and its synchronous standby.
type Pair struct {
	URL string // it names both

	tb             testing.TB
	clusters       *embeddedpg.Pair
	stopCancelling func()
}

// NewPair starts a Pair for one test.
func NewPair(tb testing.TB) *Pair {
	tb.Helper()
	SkipIfShort(tb)
	dir, err := os.MkdirTemp("", "awda-pair-") //nolint:usetesting // the server's user cannot enter the parent of tb.TempDir
	assert.NoError(tb, err)
	tb.Cleanup(func() { assert.NoError(tb, os.RemoveAll(dir)) })
	assert.NoError(tb, os.Mkdir(embeddedpg.PrimaryDir(dir), 0o700))
	assert.NoError(tb, copyMigratedCluster(tb.Context(), embeddedpg.PrimaryDir(dir)))
	clusters, err := embeddedpg.StartPair(tb.Context(), dir)
	assert.NoError(tb, err)
	tb.Cleanup(func() { assert.NoError(tb, clusters.Stop()) })
	assert.NoError(tb, clusters.AddStandby(tb.Context(), embeddedpg.Synchronous))
	return &Pair{URL: clusters.URL(template), tb: tb, clusters: clusters}
}

// CutOffStandby keeps all later commits from the standby, and cancels each one's wait for it. The primary then shows
// commits that a failover loses.
func (p *Pair) CutOffStandby() {
	p.tb.Helper()
	assert.NoError(p.tb, p.clusters.CutOffStandby(p.tb.Context()))
	ctx, stop := context.WithCancel(p.tb.Context())
	var cancelling sync.WaitGroup
	cancelling.Go(func() {
		if err := p.clusters.CancelWaits(ctx); err != nil {
			p.tb.Error(err)
		}
	})
	p.stopCancelling = func() { stop(); cancelling.Wait() }
	p.tb.Cleanup(p.stopCancelling)
}

// FailOver kills the primary and promotes the standby. It must follow CutOffStandby.
func (p *Pair) FailOver() {
	p.tb.Helper()
	p.stopCancelling()
	assert.NoError(p.tb, p.clusters.FailOver(p.tb.Context()))
}
