package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/embeddedpg"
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

// disruptProcesses injects the faults of the processes and the database. It takes them in turn,
// so that even a short run has each.
func (c *chaosRun) disruptProcesses(ctx context.Context) error {
	random := rand.New(rand.NewPCG(c.Seed, 2))
	rest := min(30*time.Second, time.Duration(c.Carts/c.Rate)*time.Second/12)
	for {
		for _, fault := range []struct {
			name   string
			inject func(*process) error
		}{
			{"kill -9", c.kill},
			{"cut connections", c.cutConnections},
			{"database restart", c.restartDatabase},
			{"process frozen past its lease", freeze},
		} {
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(rest/2 + time.Duration(random.Int64N(int64(rest)+1))):
			}
			c.countFault(fault.name)
			from := time.Now()
			if err := fault.inject(c.processes[random.IntN(processCount)]); err != nil {
				return fmt.Errorf("%s: %w", fault.name, err)
			}
			c.outages = append(c.outages, span{from, time.Now()})
		}
	}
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

func (c *chaosRun) cutConnections(*process) error {
	conn, err := pgx.Connect(c.host.Context(), c.cluster.URL("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(c.host.Context())
	_, err = conn.Exec(c.host.Context(), `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1`, embeddedpg.Database)
	return err
}

func (c *chaosRun) restartDatabase(*process) error {
	if err := c.cluster.Stop(); err != nil {
		return err
	}
	time.Sleep(time.Second)
	return c.startDatabase()
}

// disruptStores pauses stores and publishes policies in mid-flight.
func (c *chaosRun) disruptStores(ctx context.Context) {
	random := rand.New(rand.NewPCG(c.Seed, 3))
	for revision := 1; ctx.Err() == nil; revision++ {
		c.stores[random.IntN(len(c.stores))].pauseAWhile()
		s := c.stores[random.IntN(len(c.stores))]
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
