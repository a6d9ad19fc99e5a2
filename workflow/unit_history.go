package workflow

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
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
)

var (
	byTimer        = cause{actor: actorEngine, trigger: "timer"}
	byVerification = cause{actor: actorEngine, trigger: "verification"}
	byGate         = cause{actor: actorEngine, trigger: "gate"}
	bySecondLook   = cause{actor: actorEngine, trigger: "second_look"}
	byReply        = cause{actor: actorProvider, trigger: "reply"}
	byPlaceholder  = cause{actor: actorEngine, trigger: "placeholder"}
	byErasure      = cause{actor: actorEngine, trigger: "erasure"}
	byLookup       = cause{actor: actorProvider, trigger: "lookup"}
)

// cartPlan are the facts behind a change, as the history keeps them.
type cartPlan struct {
	policy.Decision `json:"decision,omitzero"`
	Facts           *policy.Facts `json:"facts,omitempty"`
	Arm             *armRecord    `json:"arm,omitempty"`
	Coupon          string        `json:"coupon,omitempty"` // the kind that the message offers
	PurchaseTotal   shop.Money    `json:"purchase_total,omitzero"`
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

type logRow struct {
	cause
	cart          shop.CartID
	sequence      int
	attempt       int // 0 for a change of the cart itself
	channel       shop.Channel
	from, to      string
	reason        string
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

// setReason gives a cart the reason for its state, and writes its history.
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

// changeMessage runs a change of a message, and writes its history if it shows.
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
		row.plan, err = json.Marshal(plan)
		u.err = cmp.Or(u.err, err)
	}
	u.log = append(u.log, row)
}

func saveLog(writes *pgx.Batch, store shop.StoreID, at time.Time, rows []logRow) {
	if len(rows) == 0 {
		return
	}
	writes.Queue(`
		INSERT INTO cart_log (store_id, at, cart_id, sequence, attempt, from_state, to_state, reason, actor, trigger,
			event_key, policy_version, read, facts, sealed_note)
		SELECT $1, $2, * FROM unnest($3::text[], $4::int[], $5::bigint[], $6::text[], $7::text[], $8::text[], $9::text[],
			$10::text[], $11::bytea[], $12::int[], $13::bigint[], $14::json[], $15::bytea[])`, store, at,
		sliceutil.Map(rows, func(r logRow) string { return string(r.cart) }),
		sliceutil.Map(rows, func(r logRow) int { return r.sequence }),
		sliceutil.Map(rows, func(r logRow) pgtype.Int8 { return db.Int(r.attempt) }),
		sliceutil.Map(rows, func(r logRow) string { return r.from }),
		sliceutil.Map(rows, func(r logRow) string { return r.to }),
		sliceutil.Map(rows, func(r logRow) string { return r.reason }),
		sliceutil.Map(rows, func(r logRow) string { return r.actor }),
		sliceutil.Map(rows, func(r logRow) string { return r.trigger }),
		sliceutil.Map(rows, func(r logRow) []byte { return r.event }),
		sliceutil.Map(rows, func(r logRow) int { return r.version }),
		sliceutil.Map(rows, func(r logRow) pgtype.Int8 { return db.Int(r.read) }),
		sliceutil.Map(rows, func(r logRow) []byte { return r.plan }),
		sliceutil.Map(rows, func(r logRow) []byte { return r.note }))
}
