package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// peopleToPause is how many different people's messages must fail in a row, for no
// stated fault of theirs, before the fault is taken to be the account's.
const peopleToPause = 5

// AccountPauses keeps which provider accounts are paused, and when each may be probed.
type AccountPauses interface {
	// LockAccount returns shop.ErrNotFound for an account that has been replaced.
	LockAccount(ctx context.Context, tx pgx.Tx, store shop.StoreID, id shop.AccountID) (paused bool, err error)
	// PauseAccount leaves an account nothing to send but probes.
	PauseAccount(ctx context.Context, tx pgx.Tx, store shop.StoreID, id shop.AccountID, fault shop.AccountFault) error
	// AccountWorked says that a message which was permitted at a time has been accepted, or delivered.
	AccountWorked(ctx context.Context, tx pgx.Tx, store shop.StoreID, id shop.AccountID, permitted time.Time, delivered bool) error

	// TakeProbe reports whether a probe was due, and if so puts the next one off.
	TakeProbe(ctx context.Context, store shop.StoreID, id shop.AccountID) (bool, error)
	// ReturnProbe undoes TakeProbe.
	ReturnProbe(ctx context.Context, store shop.StoreID, id shop.AccountID) error
}

// accountEvidence is a change of a message that says something about its account.
type accountEvidence struct {
	message *outbox.Message
	result  providers.Result
	worked  bool
	late    bool      // it came by callback or lookup, and not as the answer to the call
	retried time.Time // if the message has just used its last try, when the one before failed
}

func (u *unit) paused(channel shop.Channel, id shop.AccountID) bool {
	account := u.store.Accounts[channel]
	return account.ID == id && account.Paused
}

// applyResult changes a message by what its provider said, and keeps what that shows of its account.
func (u *unit) applyResult(c *cart, m *outbox.Message, result providers.Result, late bool, change func()) {
	before, logged := *m, len(u.log)
	u.changeMessage(c, m, nil, change)
	if len(u.log) > logged && m.Reason != "" && m.Reason == result.Code {
		u.log[logged].outcome = result.Outcome.String()
	}
	e := accountEvidence{message: m, result: result, worked: m.Accepted(), late: late}
	switch {
	case m.Status == before.Status: // it is a repeat, or came too late to count
	case e.worked:
		if u.paused(m.Channel, m.Account) {
			u.evidence = append(u.evidence, e)
		}
	case m.SuspectedAt.Equal(u.now), m.Status == outbox.Failed && late && result.RateLimited:
		if m.Status == outbox.Failed && result.Outcome == providers.Retry {
			e.retried = before.SuspectedAt
		}
		u.evidence = append(u.evidence, e)
	}
}

// judgeAccounts pauses and resumes provider accounts by what their messages' results show. It runs after the messages
// are saved, and under each account's lock, so if two processes each record a failure, the later one sees both.
func (u *unit) judgeAccounts(ctx context.Context, tx pgx.Tx) error {
	for _, id := range sliceutil.SortedSet(sliceutil.Map(u.evidence, func(e accountEvidence) shop.AccountID { return e.message.Account })) {
		evidence := sliceutil.WithoutFunc(u.evidence, func(e accountEvidence) bool { return e.message.Account != id })
		if err := u.judgeAccount(ctx, tx, id, evidence); err != nil {
			return fmt.Errorf("judge account %d: %w", id, err)
		}
	}
	return nil
}

func (u *unit) judgeAccount(ctx context.Context, tx pgx.Tx, id shop.AccountID, evidence []accountEvidence) error {
	paused, err := u.config.Stores.LockAccount(ctx, tx, u.store.ID, id)
	if errors.Is(err, shop.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	var suspected []accountEvidence
	for _, e := range evidence {
		m := e.message
		switch {
		case e.worked:
			err = u.config.Stores.AccountWorked(ctx, tx, u.store.ID, id, m.PermittedAt, m.Status == outbox.Delivered)
		case e.late && e.result.RateLimited:
			err = u.slowDown(ctx, tx, e)
		}
		if err != nil {
			return err
		}
		if !e.worked && !m.SuspectedAt.IsZero() {
			suspected = append(suspected, e)
		}
	}
	if len(suspected) == 0 {
		return nil
	}
	return u.judgeFailures(ctx, tx, suspected, paused)
}

// slowDown obeys a rate limit that a callback reported after the message was accepted. The outbox itself obeys those
// in the answer to a call.
func (u *unit) slowDown(ctx context.Context, tx pgx.Tx, e accountEvidence) error {
	m := e.message
	err := u.config.Outbox.SlowDown(ctx, tx, outbox.Lane{Store: u.store.ID, Channel: m.Channel}, m.Account, e.result)
	if err != nil || !outbox.OverLongLimit(e.result) {
		return err
	}
	return u.queueExcuses(ctx, tx, []shop.MessageRef{{Cart: m.Cart, Attempt: m.Attempt}})
}

// judgeFailures pauses an account if its provider blames it, or if it keeps failing. The messages that it has failed
// then get their steps back.
func (u *unit) judgeFailures(ctx context.Context, tx pgx.Tx, failures []accountEvidence, paused bool) error {
	telling := failures[max(0, slices.IndexFunc(failures, func(e accountEvidence) bool { return e.result.BlamesAccount() }))]
	account, lastSuccess := telling.message.Account, u.now
	if !paused {
		var err error
		if lastSuccess, err = u.config.Outbox.LastSuccess(ctx, tx, u.store.ID, telling.message, telling.late); err != nil {
			return err
		}
	}
	// Answers overtake each other, so a failure just before the last success may have the same cause.
	suspects, err := u.config.Outbox.Suspects(ctx, tx, u.store.ID, account, lastSuccess.Add(-u.config.Lease))
	if err != nil {
		return err
	}
	if !paused && !telling.result.BlamesAccount() {
		if failing, err := u.keepsFailing(ctx, tx, failures, suspects, lastSuccess); err != nil || !failing {
			return err
		}
	}
	fault := shop.AccountFault{Cause: telling.result.Code, Late: telling.late}
	if err := u.config.Stores.PauseAccount(ctx, tx, u.store.ID, account, fault); err != nil {
		return err
	}
	failed := slices.DeleteFunc(suspects, func(s outbox.Suspect) bool { return !s.Failed })
	return u.queueExcuses(ctx, tx, sliceutil.Map(failed, func(s outbox.Suspect) shop.MessageRef { return s.MessageRef }))
}

var countPeopleSQL = `SELECT count(DISTINCT identifiers) FROM (` +
	db.ForEach("$2", `SELECT identifiers FROM carts WHERE store_id = $1 AND id = wanted`) + `) run`

// keepsFailing reports whether the failures since the last success have reached enough
// people or, as in a store with few carts, have used up all of one message's tries.
//
// A cart counts toward one pause only. Otherwise a few carts that fail for reasons of
// their own would pause a sound account again and again.
func (u *unit) keepsFailing(
	ctx context.Context, tx pgx.Tx, failures []accountEvidence, suspects []outbox.Suspect, lastSuccess time.Time,
) (bool, error) {
	var run []shop.CartID
	for _, s := range suspects {
		if s.At.After(lastSuccess) && !s.Repeat {
			run = append(run, s.Cart)
		}
	}
	exhausted := func(e accountEvidence) bool {
		return e.retried.After(lastSuccess) && slices.Contains(run, e.message.Cart)
	}
	if slices.ContainsFunc(failures, exhausted) {
		return true, nil
	}
	if len(run) < peopleToPause {
		return false, nil
	}
	people, err := db.One(ctx, tx, pgx.RowTo[int], countPeopleSQL, u.store.ID, sliceutil.Strings(run))
	return people >= peopleToPause, err
}
