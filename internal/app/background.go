package app

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/message/conversation"
	"github.com/awda/awda/internal/report"
	"github.com/awda/awda/internal/report/schedule"
	"github.com/awda/awda/internal/salla/quota"
)

// Nobody waits by the second for work such as emailing an alert, so it is looked for only once in several polls.
const (
	pollsPerSlowPoll     = 4
	pollsPerInstallCheck = 20
)

func (c Config) slowPoll() time.Duration { return pollsPerSlowPoll * c.Poll }

// queues returns every queue of stored work.
func (p *parts) queues() []queue.Queue {
	c := p.config
	router := eventRouter{
		p.stores, p.consents, p.engine, p.catalog, p.reconciler, p.incoming, p.templates, p.overviews(), p.seasons(), p.conversations,
		p.guesses,
		schedule.Tasks{p.reports.RecountTask(), p.overviews().ReachTask(), p.weekly.Task()},
	}
	waiting := conversation.Emails{Pool: p.pool, Mailer: p.mailer, Now: c.Now, Poll: c.slowPoll(), Logger: c.Logger}
	messages := slices.Concat(p.engine.Queues(), p.conversations.Queues(), waiting.Queues())
	return slices.Concat(messages, p.reconciler.Queues(), p.outgoing.Queues(), p.mailer.Queues(), p.weekly.Queues(), []queue.Queue{
		p.inbox.Queue(router),
		p.stores.RefreshQueue(p.salla, p.quota.Down),
		p.stores.ProfileQueue(p.salla),
		p.stores.AccountCheckQueue(c.slowPoll()),
		p.stores.ResumeQueue(c.slowPoll()),
		p.incoming.SilenceQueue(),
		p.optIns.Queue(),
		p.guesses.Queue(),
		p.templates.Queue(),
		p.linkHosts.Queue(),
		p.seasons().Queue(),
		p.catalog.Queue(p.engine),
		p.reports.RecountTask().Queue(),
		p.overviews().ReachTask().Queue(),
	})
}

// chores returns the periodic work, which has no stored backlog. Each runs until its context ends.
func (p *parts) chores() []func(context.Context) {
	c := p.config
	return []func(context.Context){
		p.reconciler.RunSchedule,
		p.retention().Run,
		report.Guard{Pool: p.pool, Stores: p.stores, Limits: c.guardLimits(), Now: c.Now, Poll: c.Poll, Logger: c.Logger}.Run,
		p.outgoing.RunPruning,
		p.incoming.RunPruning,
		queue.Chore{Name: "idempotency keys", Logger: c.Logger, Now: c.Now, Poll: c.Poll, Every: time.Hour, Do: p.idempotency.Prune}.Run,
		queue.Chore{Name: "storeless rows", Logger: c.Logger, Now: c.Now, Poll: c.slowPoll(), Every: 24 * time.Hour, Do: p.pruneInstallation}.Run,
		p.overviews().WatchDelays,
		p.guesses.SaveDeliveries,
		func(ctx context.Context) { p.inbox.RunIndexing(ctx, p.consents) },
		func(ctx context.Context) { p.stores.WatchInstalls(ctx, pollsPerInstallCheck*c.Poll) },
	}
}

// startWork starts the queues and chores. Stopping the App waits for them.
func (a *App) startWork(ctx context.Context, p *parts) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { queue.RunAll(ctx, p.config.Ticks, p.queues()...) })
	for _, chore := range p.chores() {
		running.Go(func() { chore(ctx) })
	}
	a.onStop(func() error {
		cancel()
		running.Wait()
		p.client.CloseIdleConnections()
		p.outgoing.CloseIdleConnections()
		return nil
	})
}

// BacklogSQL returns one statement that asks every queue of an Awda with this configuration when its work is due.
// It must be one statement: asked in turn, the queues could pass work to each other unseen.
//
// It takes the business time as $1, and has a row for each queue that has any work: the queue's name, the earliest time
// at which any of its work is due, and the earliest at which any can be done (NULL if all is blocked indefinitely).
func BacklogSQL(config Config) (string, error) {
	if err := config.checkAndFill(); err != nil {
		return "", err
	}
	p, err := wire(config, nil, nil, nil) // wiring only joins the parts, so it needs no database
	if err != nil {
		return "", err
	}
	selects := sliceutil.Map(p.queues(), func(q queue.Queue) string {
		name, backlog := q.Describe()
		return fmt.Sprintf(`
			SELECT '%s', min(due), nullif(min(greatest(due, blocked::timestamptz)), 'infinity')
			FROM (%s) work (due, blocked) WHERE due IS NOT NULL HAVING count(*) > 0`, name, backlog)
	})
	const blockers = `WITH ` + quota.BlockersSQL + `, ` + tenant.BlockersSQL
	return blockers + strings.ReplaceAll(strings.Join(selects, " UNION ALL "), "$1", "$1::timestamptz"), nil
}
