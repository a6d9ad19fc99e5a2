package tenant

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/backoff"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/base/spell"
	"github.com/awda/awda/shop"
)

const (
	longestProbeWait = 30 * time.Minute
	// relapseWithin is the time after a resumption in which a new pause continues the previous pause's backoff.
	relapseWithin = time.Hour
)

// probeWait returns how long a paused account waits for its next probe, given how many it has
// had. A probe is one waiting message that is sent to see whether the account works again.
func (s *Stores) probeWait(probes int) time.Duration {
	return backoff.Curve{Base: 4 * s.config.RetryBase, Factor: 2, Ceiling: longestProbeWait}.Delay(probes + 1)
}

// pause is the part of a current account's row that says whether it may send.
type pause struct {
	accountKey
	channel   shop.Channel
	cause     string // empty unless it is paused
	failsLate bool
	probes    int

	since, probeAt, resumeAt, resumedAt time.Time
}

// lockPause returns shop.ErrNotFound for an account that has been replaced.
func lockPause(ctx context.Context, tx pgx.Tx, key accountKey) (pause, error) {
	return db.One(ctx, tx, func(row pgx.CollectableRow) (pause, error) {
		p := pause{accountKey: key}
		err := row.Scan(&p.channel, &p.cause, &p.failsLate, &p.probes,
			db.ScanTime(&p.since), db.ScanTime(&p.probeAt), db.ScanTime(&p.resumeAt), db.ScanTime(&p.resumedAt))
		return p, err
	}, `
		SELECT channel, coalesce(paused_by, ''), fails_late, probes, paused_at, probe_at, resume_at, resumed_at
		FROM accounts WHERE store_id = $1 AND id = $2 AND replaced_at IS NULL FOR NO KEY UPDATE`, key.Store, key.ID)
}

// changePause changes an account's pause under its lock, and does nothing to a replaced account.
func changePause(ctx context.Context, tx pgx.Tx, key accountKey, change func(*pause) error) error {
	before, err := lockPause(ctx, tx, key)
	if errors.Is(err, shop.ErrNotFound) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("lock account %d: %w", key.ID, err)
	}
	p := before
	if err := change(&p); err != nil || p == before {
		return err
	}
	_, err = tx.Exec(ctx, `
		UPDATE accounts SET paused_by = @cause, fails_late = @fails_late, probes = @probes,
			paused_at = @paused_at, probe_at = @probe_at, resume_at = @resume_at, resumed_at = @resumed_at
		WHERE store_id = @store AND id = @id`, pgx.NamedArgs{
		"store": key.Store, "id": key.ID, "cause": db.Text(p.cause), "fails_late": p.failsLate, "probes": p.probes,
		"paused_at": db.Time(p.since), "probe_at": db.Time(p.probeAt), "resume_at": db.Time(p.resumeAt), "resumed_at": db.Time(p.resumedAt),
	})
	return err
}

func (p *pause) alert() alert.Condition {
	return alert.Condition{Store: p.Store, Kind: alert.ChannelPaused, Subject: string(p.channel)}
}

// LockAccount locks an account against being paused or resumed until the transaction ends, and
// reports whether it is paused. It returns shop.ErrNotFound for an account that has been replaced.
func (*Stores) LockAccount(ctx context.Context, tx pgx.Tx, store shop.StoreID, id shop.AccountID) (paused bool, err error) {
	p, err := lockPause(ctx, tx, accountKey{store, id})
	return p.cause != "", err
}

// PauseAccount stops an account from sending anything but probes. It does nothing if the
// account has been replaced. If the account is paused already, it only updates the cause.
func (s *Stores) PauseAccount(ctx context.Context, tx pgx.Tx, store shop.StoreID, id shop.AccountID, fault shop.AccountFault) error {
	return changePause(ctx, tx, accountKey{store, id}, func(p *pause) error {
		now := s.config.Now()
		if p.cause == "" {
			if p.since = now; now.Sub(p.resumedAt) > relapseWithin {
				p.probes = 0
			}
			db.AfterCommit(tx, func() {
				s.config.Logger.Warn("channel paused", "store", store, "channel", p.channel, "cause", fault.Cause)
			})
			if err := s.logChange(ctx, tx, store, actorProvider, "channel."+string(p.channel), "paused: "+fault.Cause); err != nil {
				return err
			}
			if err := spell.Begin(ctx, tx, channelHeld(store, p.channel, shop.WaitChannel), now); err != nil {
				return err
			}
			// This makes the waiting carts set their timers for moving on to their next channel.
			if err := s.announce(ctx, tx, store, "channel"); err != nil {
				return err
			}
		}
		if !isDisconnection(p.cause) || isDisconnection(fault.Cause) { // a disconnection explains the failures that follow it
			p.cause = fault.Cause
		}
		p.failsLate, p.resumeAt = p.failsLate || fault.Late, time.Time{}
		if isDisconnection(p.cause) {
			// It is still probed, though seldom, because the word of its reconnection may be lost or have come first.
			p.probeAt = now.Add(longestProbeWait)
			return alert.Raise(ctx, tx, p.alert(), sayDisconnected(p.cause), now)
		}
		if p.probeAt.IsZero() {
			p.probeAt = now.Add(s.probeWait(p.probes))
		}
		return alert.Raise(ctx, tx, p.alert(), sayAccountFailing(fault.Cause), now)
	})
}

// AccountWorked resumes a paused account that has carried a message permitted since the
// pause. If the account fails messages after accepting them, acceptance is not enough:
// the message must be delivered, or a while must pass without its failure.
func (s *Stores) AccountWorked(
	ctx context.Context, tx pgx.Tx, store shop.StoreID, id shop.AccountID, permitted time.Time, delivered bool,
) error {
	return changePause(ctx, tx, accountKey{store, id}, func(p *pause) error {
		switch {
		case p.cause == "" || permitted.Before(p.since):
		case delivered || !p.failsLate:
			return s.resume(ctx, tx, p)
		case p.resumeAt.IsZero():
			p.probeAt, p.resumeAt = time.Time{}, s.config.Now().Add(s.probeWait(0))
		}
		return nil
	})
}

func (s *Stores) resume(ctx context.Context, tx pgx.Tx, p *pause) error {
	now := s.config.Now()
	*p = pause{accountKey: p.accountKey, channel: p.channel, probes: p.probes, resumedAt: now}
	db.AfterCommit(tx, func() { s.config.Logger.Info("channel resumed", "store", p.Store, "channel", p.channel) })
	if err := alert.Resolve(ctx, tx, p.alert(), now); err != nil {
		return err
	}
	if err := spell.End(ctx, tx, channelHeld(p.Store, p.channel, shop.WaitChannel), now); err != nil {
		return err
	}
	if err := s.repeatFailedCheck(ctx, tx, p.accountKey); err != nil {
		return err
	}
	return s.logChange(ctx, tx, p.Store, actorEngine, "channel."+string(p.channel), "resumed")
}

// TakeProbe reports whether a probe of a paused account was due, and if so puts the next one off.
func (s *Stores) TakeProbe(ctx context.Context, store shop.StoreID, id shop.AccountID) (taken bool, err error) {
	err = db.Tx(ctx, s.config.Pool, func(tx pgx.Tx) error {
		return changePause(ctx, tx, accountKey{store, id}, func(p *pause) error {
			now := s.config.Now()
			if taken = !p.probeAt.IsZero() && !p.probeAt.After(now); taken {
				p.probes++
				p.probeAt = now.Add(s.probeWait(p.probes))
			}
			return nil
		})
	})
	return taken && err == nil, err
}

// ReturnProbe undoes TakeProbe for a message that was not sent after all.
func (s *Stores) ReturnProbe(ctx context.Context, store shop.StoreID, id shop.AccountID) error {
	_, err := s.config.Pool.Exec(ctx, `
		UPDATE accounts SET probe_at = $3, probes = greatest(probes - 1, 0) WHERE store_id = $1 AND id = $2 AND probe_at IS NOT NULL`,
		store, id, s.config.Now())
	return err
}

// ResumeQueue resumes the accounts whose accepted probe has not failed in its time.
func (s *Stores) ResumeQueue(poll time.Duration) queue.Queue {
	return queue.Turns[accountKey]{
		Name: "paused accounts", Backlog: `SELECT resume_at, NULL FROM accounts WHERE replaced_at IS NULL`,
		Logger: s.config.Logger, Poll: poll,
		Due: db.Due[accountKey](s.config.Pool, s.config.Now,
			`SELECT store_id, id FROM accounts WHERE resume_at <= $1 AND replaced_at IS NULL`),
		Turn: func(ctx context.Context, key accountKey) (bool, error) {
			return false, db.Tx(ctx, s.config.Pool, func(tx pgx.Tx) error {
				return changePause(ctx, tx, key, func(p *pause) error {
					if p.resumeAt.IsZero() || p.resumeAt.After(s.config.Now()) {
						return nil
					}
					return s.resume(ctx, tx, p)
				})
			})
		},
	}
}
