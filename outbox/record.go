package outbox

import (
	"cmp"
	"time"

	"github.com/awda/awda/internal/base/backoff"
	"github.com/awda/awda/providers"
)

const (
	maxTries       = 8
	maxRetryAfter  = 24 * time.Hour
	lookupPeriod   = 72 * time.Hour
	lookupsPerHint = 3
)

// Postpone gives up the claim on a pending message and backs off, without using
// one of its tries. A positive wait replaces the backoff.
func (o *Outbox) Postpone(m *Message, reason string, wait time.Duration, now time.Time) {
	if wait <= 0 {
		m.delays++
		wait = backoff.Delay(o.config.RetryBase, m.delays)
	}
	m.requeue(reason, now.Add(wait))
}

// Record applies a provider's answer to its message.
//
// An acceptance always counts, whichever process brings it. Any other answer counts only under the message's current
// claim. Otherwise a process that had lost its lease could free a step that another process has since sent.
func (o *Outbox) Record(m *Message, answer Answer, now time.Time) {
	switch {
	case answer.Reference != m.Reference:
	case showsAcceptance(answer.Result):
		if answer.Replay && m.Status == Unknown { // it may have been the first real send
			m.AnsweredAt = now
		}
		m.accept(answer.Result, now)
	case m.claimedBy(answer.Claim):
		o.recordUnaccepted(m, answer, now)
	}
	m.scheduleWantedLookup(now)
}

func showsAcceptance(result providers.Result) bool {
	return result.Outcome == providers.Accepted || result.Outcome == providers.Delivered
}

func (o *Outbox) recordUnaccepted(m *Message, answer Answer, now time.Time) {
	result := answer.Result
	if m.Status == Sending {
		m.AnsweredAt = now
	}
	switch outcome := result.Outcome; {
	case answer.Replay: // a refused replay does not show whether the first call went out
		o.recordUnknown(m, answer, now)
	case answer.Lookup && (outcome == providers.Unreachable || outcome == providers.OptedOut || outcome == providers.Rejected):
		m.fail(result, now)
	case outcome == providers.Unknown || answer.Lookup: // a failed lookup does not show whether the message went out
		o.recordUnknown(m, answer, now)
	default:
		o.recordRefusal(m, answer, now)
	}
}

// recordRefusal handles a call that certainly sent nothing. If the account is at fault and not the message, the message
// is queued again without using up one of its tries.
func (o *Outbox) recordRefusal(m *Message, answer Answer, now time.Time) {
	switch result := answer.Result; {
	case !m.OwnsStep: // another message has the step by now
		m.fail(result, now)
	case result.BlamesAccount(), answer.Paused && result.Unexplained():
		m.noteSuspicion(result, now)
		m.requeue(result.Code, now)
	case result.Outcome == providers.Retry && OverLongLimit(result):
		m.requeue(result.Code, now.Add(min(result.RetryAfter, maxRetryAfter)))
	case result.Outcome == providers.Retry:
		o.retry(m, result, now)
	default:
		m.fail(result, now)
	}
}

func (m *Message) accept(result providers.Result, now time.Time) {
	if m.Status == Sending {
		m.AnsweredAt = now
	}
	m.ProviderID = cmp.Or(result.ProviderID, m.ProviderID)
	switch {
	case m.Status == Delivered:
	case result.Outcome == providers.Delivered:
		m.end(Delivered, "")
		m.DeliveredAt, m.SuspectedAt = now, time.Time{}
	case m.Status != Failed: // the acceptance came before the failure, even if it is recorded after it
		m.end(Sent, "")
		m.delays, m.SuspectedAt = 0, time.Time{}
	}
}

func (m *Message) fail(result providers.Result, now time.Time) {
	m.noteSuspicion(result, now)
	m.end(Failed, result.Code)
	m.OwnsStep, m.Unreachable = false, result.Outcome == providers.Unreachable
}

func (o *Outbox) retry(m *Message, result providers.Result, now time.Time) {
	if m.tries++; m.tries >= maxTries {
		m.fail(result, now)
		return
	}
	m.noteSuspicion(result, now)
	wait := max(backoff.Delay(o.config.RetryBase, m.tries), min(result.RetryAfter, maxRetryAfter))
	m.requeue(result.Code, now.Add(wait))
}

// recordUnknown handles an answer that does not show what became of the message, and plans another lookup if one could
// help.
func (o *Outbox) recordUnknown(m *Message, answer Answer, now time.Time) {
	askAgain := answer.canAskAgain && now.Sub(m.AnsweredAt) < lookupPeriod
	if m.Status == Sent { // it was looked up only on a hint
		m.end(Sent, m.Reason)
		askAgain = askAgain && m.delays+1 < lookupsPerHint
	} else {
		m.end(Unknown, cmp.Or(m.Reason, answer.Result.Code))
	}
	if askAgain {
		m.delays++
		m.DueAt = now.Add(backoff.Delay(o.config.RetryBase, m.delays))
	}
}

// requeue makes a message pending again, so that it must pass the gate once more. The caller must be certain that it
// has not gone out.
func (m *Message) requeue(reason string, at time.Time) {
	m.end(Pending, reason)
	m.DueAt, m.retryAt, m.lookupWanted = at, at, false
	m.Reference, m.PermittedAt, m.AnsweredAt = "", time.Time{}, time.Time{}
}
