package policy

import (
	"time"

	"github.com/awda/awda/shop"
)

// Decision is what should become of a cart.
type Decision struct {
	Verdict Verdict      `json:"verdict"`
	Reason  Reason       `json:"reason,omitempty"`
	Order   shop.OrderID `json:"order,omitempty"` // the order behind Ordered or RecentOrder

	// Crawler says, whatever the verdict, that the policy excludes the cart as a
	// crawler's, so reports should leave it out.
	Crawler bool `json:"crawler,omitempty"`

	// Next is the reminder to send. If the verdict is Skip, Next.At is still the time at which a step falls due. If the
	// reason is NoConsent or NoChannel, Next is the reminder that would otherwise have been sent, if any.
	Next Reminder `json:"next,omitzero"`

	// Passed lists the remaining steps that the cart does not get: with Send those before Next, and with Rest or Expire all.
	Passed []PassedStep `json:"passed,omitempty"`

	// Unsure says that Next must not go out yet, because an exclusion or its condition goes by a fact that is not known.
	Unsure bool `json:"unsure,omitempty"`

	// Watch says that a change in the stock or price of one of the cart's products could bring it a step.
	Watch bool `json:"watch,omitempty"`

	// Refilled says that the cart's last sequence is over, and that the decision is about a new one.
	Refilled bool `json:"refilled,omitempty"`

	ExpiresAt time.Time `json:"expires_at,omitzero"` // from then on the cart is too old
}

// Reminder is one step on one channel.
type Reminder struct {
	Step      int          `json:"step,omitempty"` // from 1
	After     Duration     `json:"after,omitempty"`
	Final     bool         `json:"final,omitempty"`  // no later step applies to the cart
	Refill    int          `json:"refill,omitempty"` // as in UsedStep
	Channel   shop.Channel `json:"channel,omitempty"`
	At        time.Time    `json:"at"`                // never before the time of planning
	DelayedBy Reason       `json:"held_by,omitempty"` // what moved At past the step's due time

	Alternatives int `json:"alternatives,omitempty"` // as in UsedStep
}

// Used returns the step that a cart has used once the reminder has gone.
func (r Reminder) Used() UsedStep {
	return UsedStep{Position: r.Step, After: r.After, Final: r.Final, Refill: r.Refill, At: r.At, Alternatives: r.Alternatives}
}

// Delay is a rule that holds a message until a time.
type Delay struct {
	Rule  Reason    `json:"rule" enum:"settle,min_cart_age,min_gap,frequency_cap,sequence_cap,quiet_hours,shopper_quiet_hours"`
	Until time.Time `json:"until"`
}

// Verdict is the kind of a decision.
type Verdict string

// The verdicts.
const (
	// Convert: the cart was bought.
	Convert Verdict = "convert"
	// Stop: the cart must be suppressed now, whatever it is doing.
	Stop Verdict = "stop"
	// Expire: the cart is too old.
	Expire Verdict = "expire"
	// Verify: nothing stops the cart so far, and it must be read before more is said.
	Verify Verdict = "verify"
	// Skip: a step remains, but the cart does not qualify for it.
	Skip Verdict = "skip"
	// Rest: no step remains (NoStepsLeft), none applies unless something changes (AwaitsChange), or none fits before the
	// cart is too old (TooOld, with the obstacle in Next.DelayedBy).
	Rest Verdict = "rest"
	// Send: Next should go out at its time.
	Send Verdict = "send"
)

// Reason says why a cart is where it is.
type Reason string

// Reasons to convert.
const (
	Purchased Reason = "purchased"
	Ordered   Reason = "ordered"
)

// Reasons to suppress that lapse on newer shopper activity.
const (
	StatusChanged Reason = "status_changed"
	Superseded    Reason = "superseded"
	RecentOrder   Reason = "recent_order"
	EmptyCart     Reason = "empty_cart"
	BelowMinValue Reason = "below_min_value"
	Excluded      Reason = "excluded"
	NoAddress     Reason = "no_address"
	NoLink        Reason = "no_link"
	BeforeGoLive  Reason = "before_go_live"
	Undeliverable Reason = "undeliverable"
)

// Reasons to suppress that lapse when their cause is put right.
const (
	NoConsent    Reason = "no_consent"
	NoChannel    Reason = "no_channel"
	SoldOut      Reason = "sold_out"
	AwaitsChange Reason = "awaits_change" // its remaining steps require a click, a lower price or a return to stock
)

// Reasons to suppress that do not lapse.
const (
	OptedOut          Reason = "opted_out"
	InShadow          Reason = "shadow"
	InHoldout         Reason = "holdout"
	Uninstalled       Reason = "uninstalled"
	StoppedByOperator Reason = "stopped_by_operator"
	NoStepsLeft       Reason = "no_steps_left"
)

// Reasons to expire.
const (
	TooOld   Reason = "too_old"
	NotFound Reason = "not_found"
)

// Reasons that only an unpaid order has.
const (
	Paid            Reason = "paid"              // converts
	NoLongerPending Reason = "no_longer_pending" // converts, although the store does not say that the money has come
	PaymentDeadline Reason = "payment_deadline"  // expires, or passes a step over

	// These suppress, and do not lapse.
	CancelledUnpaid Reason = "cancelled_unpaid"
	MayBePaid       Reason = "may_be_paid"
	OrderedAgain    Reason = "ordered_again"

	// These suppress until the next event about the order.
	DraftOrder    Reason = "draft_order"
	PayOnDelivery Reason = "pay_on_delivery"
	NothingToPay  Reason = "nothing_to_pay"
	NoDeadline    Reason = "no_deadline"
)

// TooLate reports whether the reason says that time ran out.
func (r Reason) TooLate() bool { return r == TooOld || r == PaymentDeadline }

// Reasons to ask an operator.
const (
	UnknownOutcome      Reason = "unknown_outcome"
	ConflictingEvidence Reason = "conflicting_evidence"
	Flood               Reason = "flood"
)

// Reasons to delay a step.
const (
	Conversation      Reason = "conversation" // the shopper has written back
	QuietHours        Reason = "quiet_hours"
	ShopperQuietHours Reason = "shopper_quiet_hours" // the same windows, on her own clock
	MinGap            Reason = "min_gap"
	FrequencyCap      Reason = "frequency_cap"
	SequenceCap       Reason = "sequence_cap"
	DailyCap          Reason = "daily_cap" // given by the gate, never by the planner
)

// Reasons for which a step falls due later than its own delay says. Only a journey names them.
const (
	Settle     Reason = "settle"
	MinCartAge Reason = "min_cart_age"
)

// Template is what holds a step that is passed over with NoChannel only because Meta has not approved its text.
const Template Reason = "template"

// Reasons to pass over one step, besides TooOld and those for a cart that no channel reaches.
const (
	Overtaken        Reason = "overtaken" // the next step's own time came first
	ConditionNotMet  Reason = "condition_not_met"
	ConditionUnknown Reason = "condition_unknown" // the store did not give a fact that its condition goes by
	Alternative      Reason = "alternative"       // the cart gets another step with the same delay
	AlreadySent      Reason = "already_sent"      // the cart had its text under an earlier version
	PolicyChanged    Reason = "policy_changed"    // the current version has no step after those that the cart has had
	BeforeRestore    Reason = "before_restore"    // it may have gone out, although the restored database does not show it
)
