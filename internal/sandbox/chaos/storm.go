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

// maxErrands holds the carts back while Awda takes no events.
const maxErrands = 2000

// storm leaves every cart at a steady rate, while faults strike the processes, the database and the stores.
func (c *campaign) storm() {
	ctx, stop := context.WithCancel(c.host.ctx)
	var (
		troubles sync.WaitGroup
		failure  error
	)
	troubles.Go(func() {
		defer stop()
		failure = c.upsetMachines(ctx)
	})
	troubles.Go(func() { c.upsetStores(ctx) })

	began, room := time.Now(), make(chan struct{}, maxErrands)
	for i := 0; i < len(c.carts) && ctx.Err() == nil; i++ {
		queue.Sleep(ctx, time.Until(began.Add(time.Duration(i)*time.Second/time.Duration(c.Rate))))
		room <- struct{}{}
		errand := c.carts[i].leave()
		c.errands.Go(func() {
			errand()
			<-room
		})
		if (i+1)%(max(10, len(c.carts))/10) == 0 {
			c.say(fmt.Sprintf("%d carts left, %d reminders", i+1, c.reminders()))
		}
	}
	stop()
	troubles.Wait()
	c.must(cmp.Or(failure, c.host.ctx.Err()))
	c.errands.Wait()
}

// upsetMachines goes through its faults in turn, so that a short run has each.
func (c *campaign) upsetMachines(ctx context.Context) error {
	choices := rand.New(rand.NewPCG(c.Seed, 2))
	rest := min(30*time.Second, time.Duration(c.Carts/c.Rate)*time.Second/12)
	for {
		for _, fault := range []struct {
			name   string
			strike func(*process) error
		}{
			{"kill -9", c.kill}, {"cut connections", c.cutConnections}, {"database restart", c.restartDatabase}, {"process frozen past its lease", freeze},
		} {
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(rest/2 + time.Duration(choices.Int64N(int64(rest)+1))):
			}
			c.strike(fault.name)
			from := time.Now()
			if err := fault.strike(c.processes[choices.IntN(processCount)]); err != nil {
				return fmt.Errorf("%s: %w", fault.name, err)
			}
			c.upsets = append(c.upsets, span{from, time.Now()})
		}
	}
}

func (c *campaign) kill(p *process) error {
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

func (c *campaign) cutConnections(*process) error {
	conn, err := pgx.Connect(c.host.ctx, c.cluster.URL("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(c.host.ctx)
	_, err = conn.Exec(c.host.ctx, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1`, embeddedpg.Database)
	return err
}

func (c *campaign) restartDatabase(*process) error {
	if err := c.cluster.Stop(); err != nil {
		return err
	}
	time.Sleep(time.Second)
	return c.startDatabase()
}

// upsetStores pauses stores and publishes policies in mid-flight.
func (c *campaign) upsetStores(ctx context.Context) {
	choices := rand.New(rand.NewPCG(c.Seed, 3))
	for edition := 1; ctx.Err() == nil; edition++ {
		c.stores[choices.IntN(len(c.stores))].pauseAWhile()
		s := c.stores[choices.IntN(len(c.stores))]
		c.strike("new policy")
		c.call(http.MethodPost, s.Path("/policies"), s.policy(edition))
	}
}

func (c *campaign) reminders() (count int) {
	for _, s := range c.stores {
		count += s.account.Count()
	}
	return count
}
