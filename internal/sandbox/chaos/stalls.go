package main

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/queue"
)

// stallFor is how long a permit stays stalled after the cart's stop has been acknowledged. It is longer
// than the 250 ms for which Awda trusts its last check for stops, so Awda has to take a second look.
const stallFor = 400 * time.Millisecond

// With this trigger, whoever holds a cart's advisory lock stalls the write of its permit.
const stallTriggerSQL = `
	CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS $$
	BEGIN
		PERFORM pg_advisory_xact_lock_shared(hashtext('stall'), hashtext(NEW.cart_id));
		RETURN NULL;
	END $$;
	CREATE TRIGGER stall AFTER UPDATE ON outbox FOR EACH ROW
		WHEN (OLD.status = 'pending' AND NEW.status = 'sending') EXECUTE FUNCTION stall()`

func (c *chaosRun) installStalls() {
	_, err := c.world.Pool.Exec(c.host.Context(), stallTriggerSQL)
	c.must(err)
}

// stallPermit makes the write of the cart's next permit wait. It is called before the gate's last
// read is answered. If a fault of the database spoils the stall, the cart is checked like any other.
func (k *cart) stallPermit() {
	k.stopping.Lock()
	defer k.stopping.Unlock()
	if !k.injectOnce() {
		return
	}
	c := k.store.run
	ctx := c.host.Context()
	conn, err := pgx.Connect(ctx, c.directURL) // a session's lock cannot be held through a pooler
	if err != nil {
		return
	}
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock(hashtext('stall'), hashtext($1))`, string(k.ID)); err != nil {
		_ = conn.Close(ctx) // it has already failed
		return
	}
	go func() {
		defer conn.Close(ctx)
		if awaitStalled(ctx, conn) {
			k.stopInStall(ctx, conn)
		}
	}()
}

// awaitStalled reports whether a permit came to wait for the connection's lock.
func awaitStalled(ctx context.Context, conn *pgx.Conn) (waiting bool) {
	const waitingSQL = `SELECT EXISTS (
		SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid)))`
	for end := time.Now().Add(callTimeout); !waiting && time.Now().Before(end); queue.Sleep(ctx, 50*time.Millisecond) {
		if conn.QueryRow(ctx, waitingSQL).Scan(&waiting) != nil {
			return false
		}
	}
	return waiting
}

// stopInStall stops the cart or pauses its store while its permit is stalled, if its fault calls for that.
func (k *cart) stopInStall(ctx context.Context, conn *pgx.Conn) {
	s := k.store
	switch {
	case k.fault == stoppedInStall:
		k.stop()
		k.endStall(ctx, conn)
	case k.fault == pausedInStall && s.pausing.TryLock():
		defer s.pausing.Unlock()
		s.pause()
		k.endStall(ctx, conn)
		queue.Sleep(ctx, pauseFor)
		k.locked(func() { k.mustNotSend = false })
		s.resume()
	default:
		queue.Sleep(ctx, stallFor)
	}
}

// endStall lets the permit go on. If the lock has held until now, no send was under way when
// the stop was acknowledged, so any send from here on is a violation.
func (k *cart) endStall(ctx context.Context, conn *pgx.Conn) {
	queue.Sleep(ctx, stallFor)
	if conn.Ping(ctx) == nil {
		k.store.run.countFault("stop that a stalled permit had to see")
		k.locked(func() { k.mustNotSend = true })
	}
	_ = conn.Close(ctx) // the lock ends with the session, however that ends
}
