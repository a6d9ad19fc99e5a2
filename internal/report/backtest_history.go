package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/report/backtest"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// outline is the part of a store's history that is small enough to load all at once. Its carts
// have only their ids and identifiers, and its people only their orders and earlier messages.
type outline struct {
	backtest.History
	failures map[shop.CartID][]policy.Failure
}

// outline lists the carts heard of since a time. Orders and other carts' messages are
// loaded from an earlier one, as far as a policy may look back.
func (v *storeView) outline(from, lookBack time.Time) (*outline, error) {
	o := &outline{failures: map[shop.CartID][]policy.Failure{}, History: backtest.History{
		Zone: v.store.Zone, Currency: v.store.Currency, InstalledAt: v.store.InstalledAt, StartedAt: v.store.StartedAt, Until: v.now,
		People: map[shop.Identifier]*backtest.Record{}, Connected: map[shop.Channel][]backtest.Span{},
	}}
	var c backtest.Cart
	args := []any{from, v.now, sliceutil.Strings(workflow.States())}
	err := v.each(`SELECT id, identifiers FROM (`+heardSQL+`) c`, args, []any{&c.ID, &c.People}, func() error {
		o.Carts, c = append(o.Carts, c), backtest.Cart{}
		return nil
	})
	if err := cmp.Or(err, v.loadOrders(o, lookBack), v.loadMessages(o, from, lookBack), v.loadSwitches(&o.History)); err != nil {
		return nil, fmt.Errorf("load the facts of the time: %w", err)
	}
	return o, nil
}

// history loads all that is known of some of an outline's carts, by index, and of their people.
func (v *storeView) history(o *outline, carts []int) (*backtest.History, error) {
	h := o.History
	h.Carts, h.People = make([]backtest.Cart, 0, len(carts)), map[shop.Identifier]*backtest.Record{}
	var ids, people []string
	for _, i := range carts {
		c := &o.Carts[i]
		ids, people = append(ids, string(c.ID)), append(people, sliceutil.Strings(c.People)...)
		for _, name := range append(slices.Clip(c.People), c.ID.Identifier()) {
			if record := o.People[name]; record != nil {
				h.People[name] = new(*record)
			}
		}
	}
	slices.Sort(people)
	if err := cmp.Or(v.loadCarts(&h, ids, o.failures), v.loadConsents(&h, slices.Compact(people))); err != nil {
		return nil, fmt.Errorf("load carts: %w", err)
	}
	return &h, v.loadDetails(&h)
}

func (v *storeView) loadDetails(h *backtest.History) (err error) {
	var carts []shop.Cart
	for _, c := range h.Carts {
		carts = append(carts, sliceutil.Map(c.Reads, func(read backtest.Read) shop.Cart { return read.Cart })...)
	}
	subjects := workflow.SubjectsOf(carts...)
	subjects.Ancestors = true
	h.Details, err = v.Catalog.Lookup(v.ctx, v.tx, v.store.ID, subjects)
	return err
}

var pastCartsSQL = db.ForEach("$2", `
	SELECT c.id, c.identifiers,
		coalesce((SELECT person FROM entries WHERE store_id = $1 AND cart_id = c.id), (`+personSQL+`), c.identifiers[1], ''),
		c.heard_at, c.status_changed_at, coalesce(c.earlier_orders, 0), c.state, c.reason, c.bought_at, c.changed_at,
		ARRAY(SELECT at FROM past_activity WHERE store_id = $1 AND cart_id = c.id) || c.last_activity,
		ARRAY(SELECT max(at) FROM clicks WHERE store_id = $1 AND cart_id = c.id AND suspicion IS NULL GROUP BY attempt)
	FROM carts c, LATERAL (SELECT c.identifiers AS names) p
	WHERE c.store_id = $1 AND c.id = wanted`)

// pastCart is a row of pastCartsSQL.
type pastCart struct {
	backtest.Cart
	state               workflow.State
	reason              policy.Reason
	boughtAt, changedAt time.Time
	reads               []pastRead
}

// pastRead is a row of the workflow's view cart_reads.
type pastRead struct {
	At     time.Time
	Result shop.CartStatus
	Seen   *workflow.Snapshot // nil if the read found no cart, or no change
}

var pastReadsSQL = db.ForEach("$2", `
	SELECT cart_id, at, result, snapshot FROM cart_reads WHERE store_id = $1 AND cart_id = wanted AND result <> 'failed' ORDER BY number`)

func (v *storeView) loadReads(ids []string) (map[shop.CartID][]pastRead, error) {
	var (
		id   shop.CartID
		read pastRead
	)
	reads := make(map[shop.CartID][]pastRead, len(ids))
	return reads, v.each(pastReadsSQL, []any{ids}, []any{&id, db.ScanTime(&read.At), &read.Result, &read.Seen}, func() error {
		reads[id], read = append(reads[id], read), pastRead{}
		return nil
	})
}

func (v *storeView) loadCarts(h *backtest.History, ids []string, failures map[shop.CartID][]policy.Failure) error {
	reads, err := v.loadReads(ids)
	if err != nil {
		return err
	}
	var c pastCart
	return v.each(pastCartsSQL, []any{ids}, []any{
		&c.ID, &c.People, &c.Drawn, db.ScanTime(&c.HeardAt), db.ScanTime(&c.StatusChangedAt), &c.EarlierOrders, &c.state, &c.reason,
		db.ScanTime(&c.boughtAt), db.ScanTime(&c.changedAt), &c.Activity, &c.Clicks,
	}, func() error {
		c.reads = reads[c.ID]
		c.takeReads()
		c.findEnding()
		c.Failures = failures[c.ID]
		h.Carts, c = append(h.Carts, c.Cart), pastCart{}
		return nil
	})
}

// takeReads gives the backtest the reads that found the cart active. A read counts from the cart's
// own last activity if that has moved since the read before, and otherwise from when it was made.
func (c *pastCart) takeReads() {
	for _, r := range c.reads {
		if r.Seen == nil || r.Result != shop.CartActive {
			continue
		}
		read := backtest.Read{
			From: r.At, Cart: r.Seen.Cart, Phone: r.Seen.Phone, Email: r.Seen.Email, EmailDomain: r.Seen.EmailDomain,
			Landline: r.Seen.Landline, Zone: r.Seen.Zone, Country: r.Seen.Country,
		}
		if len(c.Reads) == 0 || read.Cart.UpdatedAt.After(c.Reads[len(c.Reads)-1].Cart.UpdatedAt) {
			read.From = read.Cart.UpdatedAt
		}
		c.Reads = append(c.Reads, read)
	}
}

// findEnding works out when and why the cart ended, if it did so for a reason that no policy decides. If a read
// found it bought, gone or changed at an unknown time, it is taken to have ended just after it was last seen active.
func (c *pastCart) findEnding() {
	lastActive, lastResult := c.HeardAt, shop.CartActive
	for _, read := range c.reads {
		if lastResult = read.Result; read.Result == shop.CartActive {
			lastActive = read.At
		}
	}
	c.Ending = c.reason
	switch {
	case !c.boughtAt.IsZero():
		c.EndedAt = c.boughtAt
	case lastResult != shop.CartActive:
		c.EndedAt = lastActive.Add(time.Microsecond)
		if c.reason == "" {
			c.Ending = policy.StatusChanged
		}
	case c.state == workflow.Converted, c.state == workflow.ReviewRequired,
		slices.Contains([]policy.Reason{policy.StoppedByOperator, policy.Uninstalled}, c.reason):
		c.EndedAt = c.changedAt
	}
}

// pastConsentsSQL lists some people's consents, each with when it began. A refusal that is no
// longer in force ended when the grant that overruled it was recorded, or was last repeated.
var pastConsentsSQL = db.ForEach("$2", `
	SELECT identifier, status, channel, recorded_at AS since, CASE WHEN status <> 'granted' THEN (
		SELECT min(CASE WHEN g.dated OR g.recorded_at > this.last_at THEN g.recorded_at ELSE g.last_at END) FROM consents g
		WHERE g.store_id = $1 AND g.identifier = this.identifier AND g.status = 'granted'
			AND (g.channel = this.channel OR this.status IN ('revoked', 'bounced'))
			AND CASE this.status WHEN 'declined' THEN g.last_at > this.last_at ELSE g.dated AND NOT g.imported AND g.at > this.last_at END
		) END AS until
	FROM consents this WHERE store_id = $1 AND identifier = wanted
	UNION ALL
	SELECT identifier, 'muted', '', as_of, NULL FROM customers WHERE store_id = $1 AND identifier = wanted AND muted`)

func (v *storeView) loadConsents(h *backtest.History, people []string) error {
	var (
		id      shop.Identifier
		status  string
		channel shop.Channel
		span    backtest.Span
	)
	columns := []any{&id, &status, &channel, db.ScanTime(&span.From), db.ScanTime(&span.Until)}
	return v.each(pastConsentsSQL, []any{people}, columns, func() error {
		switch record := getOrAdd(h.People, id); status {
		case "granted":
			record.Granted = append(record.Granted, backtest.Grant{Channel: channel, From: span.From})
		case "revoked":
			record.OptedOut = append(record.OptedOut, span)
		case "unsubscribed", "declined":
			record.Refused = append(record.Refused, backtest.Refusal{Channel: channel, Span: span})
		case "bounced":
			record.Bounced = append(record.Bounced, span)
		default:
			record.Muted = append(record.Muted, span)
		}
		return nil
	})
}

const pastOrdersSQL = `
	SELECT p.identifier, o.id, o.placed_at, NOT EXISTS (SELECT FROM real_orders WHERE store_id = $1 AND id = o.id)
	FROM orders o, LATERAL (
		SELECT identifier FROM order_people WHERE store_id = $1 AND order_id = o.id OFFSET 0) p
	WHERE o.store_id = $1 AND o.placed_at >= $2`

func (v *storeView) loadOrders(o *outline, lookBack time.Time) error {
	var (
		id    shop.Identifier
		order policy.Order
	)
	return v.each(pastOrdersSQL, []any{lookBack}, []any{&id, &order.ID, db.ScanTime(&order.PlacedAt), &order.Void}, func() error {
		record := getOrAdd(o.People, id)
		record.Orders = append(record.Orders, order)
		return nil
	})
}

// pastMessagesSQL lists the failures, and what went out for carts heard of before $3.
const pastMessagesSQL = `
	SELECT m.cart_id, m.permitted_at, c.identifiers, m.status = 'failed', m.step, m.refill, m.channel, m.unreachable
	FROM outbox m, LATERAL (
		SELECT identifiers, heard_at FROM carts WHERE store_id = $1 AND id = m.cart_id OFFSET 0) c
	WHERE m.store_id = $1 AND m.permitted_at >= $2 AND kind(m.cart_id) = 'cart'
		AND (m.status = 'failed' OR m.status IN ('sent', 'delivered', 'unknown') AND c.heard_at < $3)`

func (v *storeView) loadMessages(o *outline, from, lookBack time.Time) error {
	var (
		contact policy.Contact
		people  []shop.Identifier
		failed  bool
		failure policy.Failure
	)
	return v.each(pastMessagesSQL, []any{lookBack, from}, []any{
		&contact.Cart, db.ScanTime(&contact.At), &people, &failed, &failure.Step, &failure.Refill, &failure.Channel, &failure.Unreachable,
	}, func() error {
		if failed {
			o.failures[contact.Cart] = append(o.failures[contact.Cart], failure)
			return nil
		}
		contact.Refill = failure.Refill
		for _, id := range people {
			record := getOrAdd(o.People, id)
			record.Earlier = append(record.Earlier, contact)
		}
		return nil
	})
}

// pastSwitchesSQL lists when each channel was connected and, with an empty channel, when an attestation was in force.
const pastSwitchesSQL = `
	SELECT channel, connected_at, replaced_at FROM accounts WHERE store_id = $1
	UNION ALL
	SELECT '', at, until FROM (
		SELECT at, lead(at) OVER (ORDER BY id) AS until, sealed_statement FROM attestations WHERE store_id = $1) statements
	WHERE sealed_statement IS NOT NULL`

func (v *storeView) loadSwitches(h *backtest.History) error {
	var (
		channel shop.Channel
		span    backtest.Span
	)
	return v.each(pastSwitchesSQL, nil, []any{&channel, db.ScanTime(&span.From), db.ScanTime(&span.Until)}, func() error {
		if channel == "" {
			h.Attested = append(h.Attested, span)
		} else {
			h.Connected[channel] = append(h.Connected[channel], span)
		}
		return nil
	})
}
