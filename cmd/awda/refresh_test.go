package main

import (
	"context"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/worldtest"
)

// A stall blocks a token refresh at one of its steps. It calls launch to start a process, and returns once that
// process is blocked. The test calls release after it has killed the process.
type stall func(t *testing.T, store *world.Store, launch func()) (release func())

// stallWrite holds a matching write before its transaction commits.
func stallWrite(write, when string) stall {
	return func(t *testing.T, store *world.Store, launch func()) func() {
		w := store.World
		run := func(sql string) bool {
			tag, err := w.Pool.Exec(t.Context(), sql)
			if err != nil {
				t.Fatal(err)
			}
			return tag.RowsAffected() > 0
		}
		const stalled = ` FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'`
		run(`
			CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(600); RETURN NULL; END $$;
			CREATE TRIGGER stall AFTER ` + write + ` FOR EACH ROW WHEN (` + when + `) EXECUTE FUNCTION stall()`)
		launch()
		w.Await("the write", func() bool { return run(`SELECT` + stalled) })
		return func() { run(`SELECT pg_terminate_backend(pid)` + stalled + `; DROP FUNCTION stall CASCADE`) }
	}
}

// stallCall holds the call at Salla, in the hook that is given.
func stallCall(hook func(store *world.Store, hold func() *fakesalla.Fault)) stall {
	return func(t *testing.T, store *world.Store, launch func()) func() {
		called, markCalled := context.WithTimeout(t.Context(), processTimeout)
		defer markCalled()
		released, release := context.WithCancel(t.Context())
		hook(store, func() *fakesalla.Fault {
			markCalled()
			<-released.Done()
			return new(fakesalla.Fault)
		})
		launch()
		<-called.Done()
		return release
	}
}

func beforeSpending(store *world.Store, hold func() *fakesalla.Fault) { store.BeforeRefresh(hold) }

func afterSpending(store *world.Store, hold func() *fakesalla.Fault) {
	store.OnCall(func(call fakesalla.Call) *fakesalla.Fault {
		if call.Kind == fakesalla.Refresh {
			return hold()
		}
		return nil
	})
}

func TestKilledProcessNeverCausesASecondUseOfARefreshToken(t *testing.T) {
	t.Parallel()
	unknown := []string{"refresh_unknown"}
	for step, test := range map[string]struct {
		stall  stall
		result fakesalla.RefreshResult
		alerts []string
	}{
		"writing the intent":  {stallWrite("INSERT ON spent_refresh_tokens", "true"), fakesalla.Refreshed, nil},
		"sending the token":   {stallCall(beforeSpending), fakesalla.Intercepted, unknown},
		"awaiting the reply":  {stallCall(afterSpending), fakesalla.Refreshed, unknown},
		"saving the new pair": {stallWrite("UPDATE ON stores", "new.refreshed_at IS NOT NULL"), fakesalla.Refreshed, unknown},
	} {
		t.Run(step, func(t *testing.T) {
			// By the binary's real clock, the token has two of its fourteen days left.
			w := worldtest.NewAt(t, time.Now().Add(-12*24*time.Hour))
			store := w.LiveStore("Store", "")
			w.StopProcesses()
			w.Clock.SkipTo(time.Now())

			var killed *process
			release := test.stall(t, store, func() { killed = start(t, sallaVariables(w), "serve") })
			killed.signal(syscall.SIGKILL)
			_ = killed.command.Wait() // it reports the kill
			release()
			endLeases := `UPDATE stores SET refresh_lease_until = now(), profile_lease_until = now()`
			for _, table := range pgtest.TablesWith(t, w.Pool, "lease_until") {
				endLeases += `; UPDATE ` + table + ` SET lease_until = now() WHERE lease_until IS NOT NULL`
			}
			if _, err := w.Pool.Exec(t.Context(), endLeases); err != nil {
				t.Fatal(err)
			}

			w.AddProcess()
			w.AddProcess()
			w.Pass(24 * time.Hour)
			if got := store.Refreshes(); !slices.Equal(got, []fakesalla.RefreshResult{test.result}) {
				t.Errorf("Salla saw the refreshes %v, want only %v", got, test.result)
			}
			if got := store.Alerts(); !slices.Equal(got, test.alerts) {
				t.Errorf("alerts are %v, want %v", got, test.alerts)
			}
		})
	}
}
