package outbox

import (
	"context"
	"fmt"
	"time"
)

// maxLookAge is how old the latest look for stops may be when the provider is called.
const maxLookAge = 250 * time.Millisecond

// The outbox's own reasons to take a permit back.
const (
	// SlowPermit means that the time for the call ran out before any look was recent enough.
	SlowPermit = "slow_permit"
	// LookFailed means that the gate could not look for stops again.
	LookFailed = "look_failed"
)

// Look is what a gate found when it looked for stops again.
type Look struct {
	At       time.Time // the real time; the look saw every stop that was acknowledged before it
	Obstacle string    // why the message must not go now; empty if it may
}

// confirmPermit reports whether a permit may be used at once. If not, it has handed the
// permit back to the gate, and the provider must not be called.
func (d dispatcher) confirmPermit(ctx context.Context, claim Claim, account Account, permit Permit) (bool, error) {
	obstacle := d.findObstacle(ctx, claim, account, permit)
	if obstacle == "" {
		return true, nil
	}
	if err := d.retryWhileUnavailable(ctx, func(ctx context.Context) error { return d.gate.TakeBack(ctx, claim, obstacle) }); err != nil {
		return false, fmt.Errorf("take back the permit for cart %s: %w", claim.Cart, err)
	}
	return false, nil
}

// findObstacle returns why the permit must not be used, or "" if it may be. It asks the gate to look for stops until
// one is found or the latest look is recent enough. Issuing the permit counts as the first look, so a quick permit
// needs no other.
func (d dispatcher) findObstacle(ctx context.Context, claim Claim, account Account, permit Permit) string {
	// A call that began in the last quarter of its time would probably be cut off, and its outcome would then be unknown.
	// It is better to send the message through the gate again.
	lastStart := permit.Issued.Add(account.Timeout - account.Timeout/4)
	look := Look{At: permit.Issued}
	for look.Obstacle == "" && time.Since(look.At) > maxLookAge {
		var err error
		switch look, err = d.gate.LookAgain(ctx, claim, lastStart); {
		case look.Obstacle != "":
		case !time.Now().Before(lastStart):
			return SlowPermit
		case err != nil:
			d.config.Logger.Warn("cannot look for stops again", "store", claim.Store, "cart", claim.Cart, "error", err)
			return LookFailed
		}
	}
	return look.Obstacle
}

// AwaitsCall reports whether the claim is still the message's current one, and nothing has changed its status since the
// permit.
func (m *Message) AwaitsCall(claim Claim) bool {
	if claim.Replay {
		return m.AwaitsPermit(claim)
	}
	return m.Status == Sending && m.claimedBy(claim)
}

// TakeBack undoes Begin for a message whose provider was never called. The message is
// pending again, and has used no try.
func (o *Outbox) TakeBack(m *Message, reason string, now time.Time) {
	o.Postpone(m, reason, 0, now)
	if !m.OwnsStep { // an operator has given its step to another message
		m.Cancel(reason)
	}
}
