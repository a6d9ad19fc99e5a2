package main

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/queue"
)

// stallFor is how long a permit stays stalled after the stop that is aimed at it has
// been acknowledged. It is longer than the 250 ms for which Awda may trust a look.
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

func (c *campaign) installStalls() {
	_, err := c.world.Pool.Exec(c.host.ctx, stallTriggerSQL)
	c.must(err)
}

// stallPermit runs before the answer to the gate's last read, and makes the write of
// the permit that follows wait. A fault of the database may spoil the stall, and the
// cart is then judged like any other.
func (k *cart) stallPermit() {
	k.stopping.Lock()
	defer k.stopping.Unlock()
	if !k.once() {
		return
	}
	c := k.store.campaign
	ctx := c.host.ctx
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
			k.strikeInStall(ctx, conn)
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

// strikeInStall aims the cart's stop, if it has one, at its stalled permit.
func (k *cart) strikeInStall(ctx context.Context, conn *pgx.Conn) {
	s := k.store
	switch {
	case k.fate == stoppedInStall:
		k.stop()
		k.endStall(ctx, conn)
	case k.fate == pausedInStall && s.pausing.TryLock():
		defer s.pausing.Unlock()
		s.pause()
		k.endStall(ctx, conn)
		queue.Sleep(ctx, pauseFor)
		k.note(func() { k.barred = false })
		s.resume()
	default:
		queue.Sleep(ctx, stallFor)
	}
}

// endStall lets the permit go on. If the lock has held until now, no send can have been
// under way when the stop was acknowledged, and so any send is a fault.
func (k *cart) endStall(ctx context.Context, conn *pgx.Conn) {
	queue.Sleep(ctx, stallFor)
	if conn.Ping(ctx) == nil {
		k.store.campaign.strike("stop that a stalled permit had to see")
		k.note(func() { k.barred = true })
	}
	_ = conn.Close(ctx) // the lock ends with the session, however that ends
}
