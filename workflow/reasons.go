package workflow

import (
	"cmp"
	"slices"

	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
)

// Why a cart entered an open state, or a message waits. The reasons for the
// other states are the policy's.
const (
	firstSeen      policy.Reason = "first_seen"
	newerActivity  policy.Reason = "newer_activity"
	refilled       policy.Reason = "refilled"
	orderCancelled policy.Reason = "order_cancelled"
	orderChanged   policy.Reason = "order_changed"
	foundAgain     policy.Reason = "found_again"
	causeMended    policy.Reason = "cause_mended"
	resumed        policy.Reason = "resumed"
	unlinked       policy.Reason = "unlinked"
	agreedAgain    policy.Reason = "agreed_again"
	doubtResolved  policy.Reason = "doubt_resolved"
	readActive     policy.Reason = "read_active"
	stepAllowed    policy.Reason = "step_allowed"
	enqueued       policy.Reason = "enqueued"
	accepted       policy.Reason = "accepted"
	confirmed      policy.Reason = "delivery_confirmed"

	replanned          policy.Reason = "replanned"
	readFailed         policy.Reason = "read_failed"
	ordersUnclear      policy.Reason = "orders_unclear"
	detailsUnknown     policy.Reason = "details_unknown"
	noQuota            policy.Reason = "quota"
	readStale          policy.Reason = "read_stale"
	stopWaiting        policy.Reason = "stop_waiting"
	deadLetter         policy.Reason = "dead_letter"
	sendingPaused      policy.Reason = "paused"
	channelPaused      policy.Reason = "channel_paused"
	channelGuarded     policy.Reason = "channel_guarded"
	channelStillPaused policy.Reason = "channel_still_paused"
	accountAtFault     policy.Reason = "account_at_fault"
	wentOutAfterAll    policy.Reason = "went_out_after_all"
	replayed           policy.Reason = "replayed"
	markedSent         policy.Reason = "marked_sent"
	linkVisited        policy.Reason = "link_visited"
	wentStale          policy.Reason = "stale"
	sendAgainOrdered   policy.Reason = "send_again"
)

// mendableReasons lapse when their cause is mended, as well as on newer activity. The index carts_mendable lists them too.
var mendableReasons = []policy.Reason{policy.NoConsent, policy.NoChannel, policy.BeforeGoLive, policy.SoldOut, policy.AwaitsChange}

// lastingReasons do not lapse; only an operator resumes such a cart.
var lastingReasons = []policy.Reason{
	policy.OptedOut, policy.InShadow, policy.InHoldout, policy.Uninstalled, policy.StoppedByOperator, policy.NoStepsLeft,
	policy.CancelledUnpaid, policy.MayBePaid, policy.OrderedAgain,
}

// MendableReasons lists the reasons for which a suppressed cart goes on by itself once their cause is mended.
func MendableReasons() []policy.Reason { return slices.Clone(mendableReasons) }

func mendable(reason policy.Reason) bool { return slices.Contains(mendableReasons, reason) }

func lasting(reason policy.Reason) bool { return slices.Contains(lastingReasons, reason) }

// endsSequence reports whether a reason says only that a cart's sequence is over, so that a refill may begin another.
func endsSequence(reason policy.Reason) bool {
	return reason == policy.NoStepsLeft || reason == policy.InShadow || reason == policy.InHoldout
}

// whySent says how a message is known to have gone out. It has a reason of its own only if that is not the provider's word.
func whySent(m *outbox.Message) policy.Reason { return cmp.Or(policy.Reason(m.Reason), accepted) }
