package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/batch"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// gate is the engine as the outbox sees it.
type gate struct {
	*Engine
	looks  *batch.Group[shop.StoreID, lookRequest, outbox.Look]
	unused *batch.Group[shop.StoreID, unusedPermit, struct{}]
}

func newGate(e *Engine) gate {
	return gate{Engine: e, looks: batch.NewGroup(cartsPerUnit, e.lookAgain), unused: batch.NewGroup(cartsPerUnit, e.takeBack)}
}

// permitRequest asks for a permit, with the evidence gathered under its claim.
type permitRequest struct {
	claim outbox.Claim
	preparation
	audience    policy.Audience
	read        cartRead
	orders      []shop.Order
	ordersSince time.Time
	ordersErr   error
}

func (g gate) Admit(ctx context.Context, lanes []outbox.Lane) (map[outbox.Lane]shop.Account, error) {
	accounts, err := g.config.Stores.Sending(ctx, sliceutil.Map(lanes, func(lane outbox.Lane) shop.StoreID { return lane.Store }))
	admitted := map[outbox.Lane]shop.Account{}
	for _, lane := range lanes {
		if account, ok := accounts[lane.Store][lane.Channel]; ok {
			admitted[lane] = account
		}
	}
	return admitted, err
}

// Room keeps messages in the queue while the store's quota could not pay for their reads.
func (g gate) Room(ctx context.Context, store shop.StoreID) (int, error) {
	const readsPerPermit = 2
	calls, err := g.config.Reader.Allowance(ctx, store, shop.ForGate)
	return calls / readsPerPermit, err
}

// Permit reads the cart and its person's orders from the store, and decides.
func (g gate) Permit(ctx context.Context, claim outbox.Claim) (*outbox.Permit, error) {
	if claim.Probe {
		return g.permitProbe(ctx, claim)
	}
	return g.permit(ctx, claim)
}

func (g gate) permit(ctx context.Context, claim outbox.Claim) (*outbox.Permit, error) {
	req := permitRequest{claim: claim}
	switch proceed, err := g.prepare(ctx, &req); {
	case throttledFor(err) > 0:
		req.read.err = err
	case err != nil || !proceed:
		return nil, err
	default:
		g.readEvidence(ctx, &req)
	}
	return g.permits.Do(ctx, claim.Store, req)
}

func (e *Engine) readEvidence(ctx context.Context, req *permitRequest) {
	store, id := req.claim.Store, req.claim.Cart
	if req.read = e.readCart(ctx, store, id, shop.ForGate); !req.read.active() {
		return
	}
	person, err := e.withoutPlaceholders(ctx, store, req.read.cart.Person)
	if req.ordersErr = err; err != nil {
		return
	}
	if req.askAudience {
		req.audience, req.ordersErr = e.readAudience(ctx, store, person)
		if e.countRead(store, id, "orders", req.ordersErr); req.ordersErr != nil {
			return
		}
	}
	req.ordersSince = req.read.cart.UpdatedAt.Add(-time.Duration(e.lastPolicy(store).RecentOrder))
	req.orders, req.ordersErr = e.config.Reader.Orders(ctx, store, person, req.ordersSince)
	if errors.Is(req.ordersErr, shop.ErrUnsearchable) {
		req.ordersErr = e.recordStoreOrders(ctx, store, person, req.ordersSince)
	}
	e.countRead(store, id, "orders", req.ordersErr)
}

func (e *Engine) decidePermits(ctx context.Context, store shop.StoreID, requests []permitRequest) (permits []*outbox.Permit, err error) {
	s := scope{claimed: true}
	for _, req := range requests {
		s.carts, s.people = append(s.carts, req.claim.Cart), append(s.people, req.read.people...)
	}
	err = e.transact(ctx, store, s, func(tx pgx.Tx, u *unit) error {
		issued := time.Now()
		stopped, err := u.loadStops(ctx, tx, s)
		if err != nil {
			return err
		}
		if err := errors.Join(u.findFloods(ctx, tx, s.carts), u.countDay(ctx, tx)); err != nil {
			return err
		}
		u.cause = byGate
		// All the evidence first, since what was read for one cart may stop another.
		heard := sliceutil.Map(requests, u.applyEvidence)
		begun := make([]*outbox.Message, len(requests))
		for i, req := range requests {
			switch {
			case !heard[i]:
			case req.claim.Replay:
				begun[i] = u.decideReplay(req, stopped)
			default:
				begun[i] = u.decide(req, stopped)
			}
		}
		permits, err = u.issuePermits(ctx, tx, requests, begun, issued)
		return err
	})
	return permits, err
}

// A stop that waits in the inbox under one of a provider's ids names the address that the id is tied to.
var stopsSQL = `
	SELECT ARRAY(
		SELECT * FROM stops($1, $2)
		UNION ALL
		SELECT identifier
		FROM (` + db.ForEach("$3", `
			SELECT identifier, recipient_id FROM recipient_ids WHERE store_id = $1 AND identifier = wanted`) + `) tied
		WHERE recipient_id IN (SELECT unnest(stops) FROM inbox_queue WHERE store_id = $1 AND stops IS NOT NULL)
	), paused, hold(stores), mode FROM stores WHERE id = $1`

// loadStops returns those of the unit's carts, people and messages that a stop has
// named. It asks with one statement: with two, a stop could leave the inbox
// between them and be seen by neither. The same statement reads the store's
// switches again, because the unit's locks do not keep them from changing.
func (u *unit) loadStops(ctx context.Context, tx pgx.Tx, s scope) (stopped []shop.Identifier, err error) {
	messages := u.messageNames(slices.Collect(maps.Values(u.carts)))
	names := slices.Concat(u.allPeople(s), u.allCarts(s), u.channelNames(s), messages, []shop.Identifier{shop.Everyone})
	err = tx.QueryRow(ctx, stopsSQL, u.store.ID, sliceutil.Strings(names), sliceutil.Strings(u.allPeople(s))).
		Scan(&stopped, &u.store.Paused, &u.store.Hold, &u.store.Mode)
	if err != nil {
		return nil, fmt.Errorf("look for stops: %w", err)
	}
	return stopped, nil
}

// applyEvidence takes in a petition's evidence, unless its claim is lost.
func (u *unit) applyEvidence(req permitRequest) bool {
	c := u.carts[req.claim.Cart]
	if !c.message(req.claim.Attempt).AwaitsPermit(req.claim) {
		return false
	}
	u.applyRead(c, req.read)
	c.audience = cmp.Or(req.audience, c.audience)
	for _, order := range req.orders {
		u.addOrder(order, req.read.cart.Person, req.read.at)
	}
	return true
}

// decide is the last word. It returns the message if it has begun sending.
func (u *unit) decide(req permitRequest, stopped []shop.Identifier) *outbox.Message {
	c := u.carts[req.claim.Cart]
	m, plan := c.message(req.claim.Attempt), u.advancePerson(c)
	postpone := func(reason policy.Reason, wait time.Duration) {
		u.changeMessage(c, m, nil, func() { u.config.Outbox.Postpone(m, string(reason), wait, u.now) })
	}
	switch failure := cmp.Or(req.read.err, req.ordersErr); {
	case m.Status != outbox.Pending: // the fresh facts stopped the cart, or planned another message
	case errors.Is(failure, errOrdersUnclear):
		postpone(ordersUnclear, 0)
	case throttledFor(failure) > 0:
		postpone(noQuota, throttledFor(failure))
	case failure != nil:
		postpone(readFailed, 0)
	case time.Since(req.read.answered) > u.config.ReadFreshFor:
		postpone(readStale, 0)
	case u.isStopped(c, stopped), c.isBarred(m.Channel, stopped):
		postpone(stopWaiting, 0)
	case m.DueAt.After(u.now), !u.maySend(m.Channel, req.claim), !u.hasReadEnough(c, req):
		m.Unclaim()
	case c.arm != policy.Reminded:
		u.changeMessage(c, m, plan.withArm(c), func() { m.Withhold(string(c.arm), u.now) })
		u.advance(c)
	case u.day.full():
		postpone(policy.DailyCap, u.tomorrow(c, plan).Sub(u.now))
	case u.offersCoupon(c, m) && !req.couponSettled:
		m.Unclaim()
	default:
		u.day.sent++
		plan.Coupon = string(req.coupon.Discount.Kind)
		u.changeMessage(c, m, plan.withArm(c), func() { m.Begin(req.claim, u.now) })
		return m
	}
	return nil
}

// hasReadEnough reports whether the petition read all that the current policy needs.
func (u *unit) hasReadEnough(c *cart, req permitRequest) bool {
	return !u.lacksAudience(c) && !req.ordersSince.After(u.ordersSince(c.lastActivity))
}

// isStopped reports whether a stop names the cart, its person or any message to them.
func (u *unit) isStopped(c *cart, stopped []shop.Identifier) bool {
	if len(stopped) == 0 {
		return false
	}
	siblings := u.siblingCarts(c)
	person := personNames(c, siblings)
	own := slices.Concat(person, u.messaged.of(person), u.messageNames(append(siblings, c)), []shop.Identifier{c.id.Identifier(), shop.Everyone})
	return slices.ContainsFunc(stopped, func(name shop.Identifier) bool { return slices.Contains(own, name) })
}

func (u *unit) messageNames(carts []*cart) (names []shop.Identifier) {
	for _, c := range carts {
		for _, m := range c.messages {
			names = append(names, m.Names(u.config.Hasher, u.store.ID)...)
		}
	}
	return names
}

// maySend reports whether the store, and the account that the sender holds, are
// still switched on. A paused account may send a probe.
func (u *unit) maySend(channel shop.Channel, claim outbox.Claim) bool {
	account := u.store.Accounts[channel]
	usable := account.ID == claim.Account && (!account.Paused || claim.Probe)
	return usable && !u.store.Paused && u.store.Hold == "" && u.store.Connection == shop.Connected
}

// issuePermits renders the messages that have begun, and returns a permit for each.
func (u *unit) issuePermits(ctx context.Context, tx pgx.Tx, requests []permitRequest, begun []*outbox.Message, issued time.Time) ([]*outbox.Permit, error) {
	var (
		drafts   []Draft
		rendered []int
	)
	permits := make([]*outbox.Permit, len(begun))
	for i, m := range begun {
		if m == nil {
			continue
		}
		permits[i] = &outbox.Permit{Issued: issued}
		if req := requests[i]; !req.claim.Replay {
			rendered = append(rendered, i)
			drafts = append(drafts, Draft{Cart: req.read.cart, Attempt: m.Attempt, Wording: u.wording(m), Coupon: req.coupon, UTM: u.policy.Document.UTM})
		}
	}
	if len(drafts) == 0 {
		return permits, nil
	}
	contents, err := u.config.Composer.Compose(ctx, tx, u.store, drafts)
	if err != nil {
		return nil, fmt.Errorf("compose messages: %w", err)
	}
	for n, i := range rendered {
		permits[i].Content = begun[i].Attach(contents[n])
	}
	return permits, nil
}

// wording is for a message that was planned under the current policy.
func (u *unit) wording(m *outbox.Message) policy.Message {
	wordings := u.document(u.carts[m.Cart]).Steps[m.Step-1].Messages
	return wordings[slices.IndexFunc(wordings, func(w policy.Message) bool { return w.Channel == m.Channel })]
}
