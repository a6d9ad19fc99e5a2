package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/sandbox/spawn"
)

// maxDeliveries limits the deliveries in flight, so that new carts wait while Awda takes no events.
const maxDeliveries = 2000

// injectFaults abandons every cart at a steady rate, while faults are injected into the processes, the database and the stores.
func (c *chaosRun) injectFaults() {
	ctx, stop := context.WithCancel(c.host.Context())
	var (
		injectors sync.WaitGroup
		failure   error
	)
	injectors.Go(func() {
		defer stop()
		failure = c.disruptProcesses(ctx)
	})
	injectors.Go(func() { c.disruptStores(ctx) })

	began, room := time.Now(), make(chan struct{}, maxDeliveries)
	for i := 0; i < len(c.carts) && ctx.Err() == nil; i++ {
		queue.Sleep(ctx, time.Until(began.Add(time.Duration(i)*time.Second/time.Duration(c.Rate))))
		room <- struct{}{}
		deliver := c.carts[i].abandon()
		c.left.Store(int64(i))
		c.deliveries.Go(func() {
			deliver()
			<-room
		})
		if (i+1)%(max(10, len(c.carts))/10) == 0 {
			c.logProgress(fmt.Sprintf("%d carts left, %d reminders", i+1, c.reminders()))
		}
	}
	stop()
	injectors.Wait()
	c.must(cmp.Or(failure, c.host.Context().Err()))
	c.deliveries.Wait()
}

// processFault is a fault of a process or of the database, which may affect any cart.
type processFault struct {
	name     string
	inject   func(*process) error
	database bool         // it affects every process for as long as it lasts
	mend     func() error // runs once Awda can work again; may be nil
}

// outage is the time for which a processFault lasted.
type outage struct {
	span
	struck span // when it could take a permit from its holder
}

func (c *chaosRun) processFaults() []processFault {
	faults := []processFault{
		{name: "kill -9", inject: c.kill},
		{name: "cut connections", inject: c.cutConnections, database: true},
		{name: "database restart", inject: c.restartDatabase, database: true},
		{name: "process frozen past its lease", inject: freeze},
	}
	if c.hasStandby() {
		return slices.Insert(faults, 1, processFault{name: "failover", inject: c.failOver, database: true, mend: c.addStandby})
	}
	return faults
}

// disruptProcesses injects the faults of the processes and the database. It takes them in turn,
// so that even a short run has each.
func (c *chaosRun) disruptProcesses(ctx context.Context) error {
	random := rand.New(rand.NewPCG(c.Seed, 2))
	rest := min(15*time.Second, time.Duration(c.Carts/c.Rate)*time.Second/12)
	for {
		for _, fault := range c.processFaults() {
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(rest/2 + time.Duration(random.Int64N(int64(rest)+1))):
			}
			if err := c.inject(fault, c.processes[random.IntN(processCount)]); err != nil {
				return fmt.Errorf("%s: %w", fault.name, err)
			}
		}
	}
}

func (c *chaosRun) inject(fault processFault, p *process) error {
	c.countFault(fault.name)
	c.logProgress(fault.name)
	from := time.Now()
	if err := fault.inject(p); err != nil {
		return err
	}
	o := outage{span: span{from, time.Now()}, struck: span{from, from}}
	if fault.database {
		o.struck = o.span
	}
	c.outages = append(c.outages, o)
	if fault.mend == nil {
		return nil
	}
	return fault.mend()
}

func (c *chaosRun) kill(p *process) error {
	p.current.Kill()
	settings := c.world.Config.Settings
	settings.Listen = strings.TrimPrefix(p.url, "http://")
	restarted, err := spawn.Start(c.binary, settings, c.log)
	if err == nil {
		p.current = restarted
	}
	return err
}

func freeze(p *process) error {
	p.current.Signal(syscall.SIGSTOP)
	time.Sleep(lease + time.Second)
	p.current.Signal(syscall.SIGCONT)
	return nil
}

// disruptStores pauses stores and publishes policies in mid-flight. Most stores are idle at any moment, so it
// picks those whose carts are about to be reminded.
func (c *chaosRun) disruptStores(ctx context.Context) {
	random := rand.New(rand.NewPCG(c.Seed, 3))
	busyStore := func() *store {
		return c.carts[max(0, int(c.left.Load())-random.IntN(c.Rate*int(firstStepAfter.Seconds())))].store
	}
	for revision := 1; ctx.Err() == nil; revision++ {
		busyStore().pauseAWhile()
		s := busyStore()
		c.countFault("new policy")
		c.call(http.MethodPost, s.Path("/policies"), s.policy(revision))
	}
}

func (c *chaosRun) reminders() (count int) {
	for _, s := range c.stores {
		count += s.account.Count()
	}
	return count
}
