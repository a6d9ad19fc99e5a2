package workflow

import (
	"cmp"
	"encoding/json"

	"github.com/awda/awda/internal/base/pack"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// cause is who or what set a change off.
type cause struct {
	actor   string
	trigger string
	event   []byte // its key in the inbox
	note    []byte // sealed, since people write names in notes
}

const (
	actorStore    = "store"
	actorEngine   = "awda"
	actorProvider = "provider"
	actorShopper  = "shopper"
)

var (
	byTimer        = cause{actor: actorEngine, trigger: "timer"}
	byVerification = cause{actor: actorEngine, trigger: "verification"}
	byGate         = cause{actor: actorEngine, trigger: "gate"}
	bySecondLook   = cause{actor: actorEngine, trigger: "second_look"}
	byReply        = cause{actor: actorProvider, trigger: "reply"}
	byPlaceholder  = cause{actor: actorEngine, trigger: "placeholder"}
	byErasure      = cause{actor: actorEngine, trigger: "erasure"}
	byVisit        = cause{actor: actorShopper, trigger: "visit"}
	byLookup       = cause{actor: actorProvider, trigger: "lookup"}
)

// cartPlan is what the planner decided for a cart, and the facts that it was given. The history keeps it with each
// change.
type cartPlan struct {
	policy.Decision `json:"decision,omitzero"`
	Facts           *policy.Facts     `json:"facts,omitempty"`
	Arm             *armRecord        `json:"arm,omitempty"`
	Coupon          shop.DiscountKind `json:"coupon,omitempty"`    // the kind that the message offers
	NoCoupon        policy.NoCoupon   `json:"no_coupon,omitempty"` // why it offers none, although it has the wording
	PurchaseTotal   shop.Money        `json:"purchase_total,omitzero"`
}

type armRecord struct {
	Arm            policy.Arm `json:"arm"`
	RolloutPercent int        `json:"rollout_percent"`
	HoldoutPercent int        `json:"holdout_percent"`
}

// withArm adds the cart's arm to the grounds.
func (plan *cartPlan) withArm(c *cart) *cartPlan {
	plan.Arm = &armRecord{Arm: c.arm, RolloutPercent: c.rollout, HoldoutPercent: c.holdout}
	return plan
}

// encode packs a plan that has facts. Any other is short, and stays JSON so that cart_conversions can read its total.
func (plan *cartPlan) encode() ([]byte, error) {
	encoded, err := json.Marshal(plan)
	if err != nil || plan.Facts == nil {
		return encoded, err
	}
	return pack.Plans.Pack(encoded), nil
}

type logRow struct {
	cause
	cart          shop.CartID
	sequence      int
	attempt       int // 0 for a change of the cart itself
	channel       shop.Channel
	from, to      string
	reason        string
	outcome       string // the class of the provider's answer, if the reason is its code
	version, read int
	plan          []byte
}

// move is the only way in which a cart changes state.
func (u *unit) move(c *cart, to State, reason policy.Reason, plan *cartPlan) {
	from := c.state
	state, err := transition(from, to)
	if err != nil {
		u.err = cmp.Or(u.err, err)
		return
	}
	c.state = state
	u.setReason(c, from, reason, plan)
}

// setReason records why a cart is in its state. An open cart keeps no reason of its own, though its history does.
func (u *unit) setReason(c *cart, from State, reason policy.Reason, plan *cartPlan) {
	c.reason, c.changedAt = reason, u.now
	if c.state.open() {
		c.reason = ""
	}
	if plan != nil {
		c.version = u.policy.Number
	}
	u.record(c, logRow{from: string(from), to: string(c.state), reason: string(reason), version: c.version}, plan)
}

// changeMessage runs a change to a message, and adds a history entry if its status or reason has changed.
func (u *unit) changeMessage(c *cart, m *outbox.Message, plan *cartPlan, change func()) {
	status, reason := m.Status, m.Reason
	change()
	if m.Status != status || m.Reason != reason {
		u.recordMessage(c, m, status, m.Reason, plan)
	}
}

func (u *unit) recordMessage(c *cart, m *outbox.Message, from outbox.Status, reason string, plan *cartPlan) {
	u.record(c, logRow{
		attempt: m.Attempt, channel: m.Channel, from: string(from), to: string(m.Status), reason: reason, version: m.PolicyVersion,
	}, plan)
}

func (u *unit) record(c *cart, row logRow, plan *cartPlan) {
	c.logLength++
	row.cause, row.cart, row.sequence, row.read = u.cause, c.id, c.logLength, c.readCount
	if plan != nil {
		var err error
		row.plan, err = plan.encode()
		u.err = cmp.Or(u.err, err)
	}
	u.log = append(u.log, row)
}
