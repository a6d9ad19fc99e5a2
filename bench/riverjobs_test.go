package bench

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/pack"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/message"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

type applyArgs struct {
	Store shop.StoreID
	Key   []byte
}

type cartKey struct {
	Store shop.StoreID
	Cart  shop.CartID
}

type verifyArgs cartKey

type sendArgs struct {
	cartKey
	Products []shop.ProductID
}

func (applyArgs) Kind() string  { return "apply" }
func (verifyArgs) Kind() string { return "verify" }
func (sendArgs) Kind() string   { return "send" }

// change runs a cart's writes in one round trip, and queues its next job with them.
func (p *peer) change(ctx context.Context, next river.JobArgs, write func(pgx.Tx, *pgx.Batch) error) error {
	return pgx.BeginFunc(ctx, p.pool, func(tx pgx.Tx) error {
		var writes pgx.Batch
		if err := write(tx, &writes); err != nil {
			return err
		}
		if err := tx.SendBatch(ctx, &writes).Close(); err != nil || next == nil {
			return err
		}
		_, err := p.jobs.InsertTx(ctx, tx, next, &river.InsertOpts{Queue: next.Kind()})
		return err
	})
}

// entry is a row of a cart's history: its changes from a sequence number on, and any read and plan that led to them.
type entry struct {
	sequence, read int
	states         []string
	plan, snapshot []byte // packed
}

func (k cartKey) record(writes *pgx.Batch, e entry) {
	changes := sliceutil.Map(e.states, func(state string) []any { return []any{"before", state, "reason", 2} })
	writes.Queue(`
		INSERT INTO cart_history (store_id, cart_id, sequence, read, at, actor, trigger, changes, plan, snapshot, planned, read_at, result)
		SELECT $1, $2, $3, $4, now(), 'awda', 'job', $5, $6, $7, judged.* FROM (SELECT) one
		LEFT JOIN (VALUES (1, now(), 'active')) judged ON $6::bytea IS NOT NULL`,
		k.Store, k.Cart, e.sequence, e.read, changes, e.plan, e.snapshot)
}

func (p *peer) apply(ctx context.Context, job *river.Job[applyArgs]) error {
	store := job.Args.Store
	sealed, err := db.One(ctx, p.pool, pgx.RowTo[[]byte],
		`SELECT sealed_body FROM inbox_events WHERE store_id = $1 AND key = $2`, store, job.Args.Key)
	if err != nil {
		return err
	}
	body, err := p.keyring.Open(store, sealed)
	if err != nil {
		return err
	}
	event, err := p.webhooks.Decode(body)
	seen, ok := event.(shop.CartSeen)
	if !ok {
		return err
	}
	k, people := cartKey{store, seen.Cart.ID}, sliceutil.Strings(seen.Cart.Person.Identifiers(p.keyring, store))
	return p.change(ctx, verifyArgs(k), func(_ pgx.Tx, writes *pgx.Batch) error {
		writes.Queue(`
			INSERT INTO carts (store_id, id, state, reason, policy_version, identifiers, heard_at, observed_at, changed_at, last_activity,
				rollout_percent, holdout_percent, forgiven_attempts, log_length, read_count, snapshot_read, read_failures, swept, contradictions)
			VALUES ($1, $2, 'observed', '', 2, $3, now(), now(), now(), $4, 100, 0, 0, 1, 0, 0, 0, false, 0)
			ON CONFLICT (store_id, id) DO UPDATE SET last_activity = greatest(carts.last_activity, $4)`, store, k.Cart, people, seen.Cart.UpdatedAt)
		writes.Queue(`INSERT INTO cart_people SELECT $1, unnest($3::text[]), $2 ON CONFLICT DO NOTHING`, store, k.Cart, people)
		k.record(writes, entry{sequence: 1, states: []string{"observed"}})
		return nil
	})
}

// plan locks a cart and its person, loads what could stop it, and asks the policy.
func (p *peer) plan(ctx context.Context, tx pgx.Tx, k cartKey, cart shop.Cart) (decisionJSON []byte, err error) {
	people := sliceutil.Strings(cart.Person.Identifiers(p.keyring, k.Store))
	sms := []shop.Channel{shop.SMS}
	facts := policy.Facts{Zone: time.UTC, Cart: &cart, LastActivity: cart.UpdatedAt, Addressed: sms, Connected: sms}
	var reads pgx.Batch
	reads.Queue(`SET LOCAL plan_cache_mode = force_generic_plan`) // as Awda does; planning would take a third of the time
	reads.Queue(`SELECT pg_advisory_xact_lock(hashtextextended(person, 0)) FROM unnest($1::text[]) person`, people)
	reads.Queue(`SELECT FROM carts WHERE store_id = $1 AND id = $2 FOR UPDATE`, k.Store, k.Cart)
	reads.Queue(`
		SELECT EXISTS (SELECT FROM stops($1, $3)),
			EXISTS (`+db.ForEach("$3", `SELECT FROM order_people WHERE store_id = $1 AND identifier = wanted`)+`
				UNION ALL `+db.ForEach("$3", `SELECT FROM cart_people WHERE store_id = $1 AND identifier = wanted AND cart_id <> $2`)+`),
			ARRAY(`+db.ForEach("$3", `SELECT channel FROM consents_in_force WHERE store_id = $1 AND identifier = wanted AND status = 'granted'`)+`)`,
		k.Store, k.Cart, people).QueryRow(func(row pgx.Row) error { return row.Scan(&facts.OptedOut, &facts.Superseded, &facts.Consented) })
	if err := tx.SendBatch(ctx, &reads).Close(); err != nil {
		return nil, err
	}
	decision := p.policy.Plan(facts, time.Now())
	if decision.Verdict != policy.Send {
		return nil, fmt.Errorf("cart %s is not due: %s", k.Cart, decision.Reason)
	}
	return json.Marshal(struct {
		Decision policy.Decision `json:"decision"`
		Facts    policy.Facts    `json:"facts"`
	}{decision, facts})
}

func (p *peer) verify(ctx context.Context, job *river.Job[verifyArgs]) error {
	k := cartKey(job.Args)
	cart, err := p.salla.Cart(ctx, k.Store, k.Cart, shop.ForVerification)
	if err != nil {
		return err
	}
	return p.change(ctx, sendArgs{k, cart.Products()}, func(tx pgx.Tx, writes *pgx.Batch) error {
		decisionJSON, planErr := p.plan(ctx, tx, k, cart)
		snapshot, err := json.Marshal(workflow.Snapshot{Cart: cart})
		k.record(writes, entry{
			sequence: 2, read: 1, states: []string{"verified_abandoned", "eligible", "pending", "scheduled"},
			plan: pack.Plans.Pack(decisionJSON), snapshot: pack.Snapshots.Pack(snapshot),
		})
		writes.Queue(`
			UPDATE carts SET state = 'scheduled', arm = 'reminded', changed_at = now(), log_length = 5, read_count = 1, snapshot_read = 1
			WHERE store_id = $1 AND id = $2`, k.Store, k.Cart)
		writes.Queue(`INSERT INTO arms SELECT $1, unnest($2::text[]), ($2::text[])[1], 'reminded', 100, 0, now() ON CONFLICT DO NOTHING`,
			k.Store, sliceutil.Strings(cart.Person.Identifiers(p.keyring, k.Store)))
		writes.Queue(`
			INSERT INTO outbox (store_id, cart_id, policy_version, step, attempt, step_after, final_step, channel, status, reason, holds_step,
				unreachable, waived, stale, hinted, tries, delays, created_at)
			VALUES ($1, $2, 2, 1, 1, 0, true, 'sms', 'pending', '', true, false, false, false, false, 0, 0, now())`, k.Store, k.Cart)
		return errors.Join(planErr, err)
	})
}

// readProduct reads a product the first time that a store's cart has it, as Awda does within one run.
func (p *peer) readProduct(ctx context.Context, store shop.StoreID, id shop.ProductID) error {
	read, _ := p.products.LoadOrStore([2]string{string(store), string(id)}, sync.OnceValue(func() error {
		_, err := p.salla.Product(ctx, store, id, shop.ForEnrichment)
		return err
	}))
	return read.(func() error)() //nolint:forcetypeassert // nothing else is stored
}

func (p *peer) send(ctx context.Context, job *river.Job[sendArgs]) error {
	k := job.Args.cartKey
	for _, id := range job.Args.Products {
		if err := p.readProduct(ctx, k.Store, id); err != nil {
			return err
		}
	}
	cart, err := p.salla.Cart(ctx, k.Store, k.Cart, shop.ForGate)
	if err != nil {
		return err
	}
	orders, err := p.salla.Orders(ctx, k.Store, cart.Person, cart.UpdatedAt.Add(-24*time.Hour), shop.ForGate)
	if err != nil || len(orders) > 0 {
		return err
	}
	cartToken, stopToken := rand.Text()[:12], rand.Text()[:12]
	content := message.Render(message.Draft{
		Wording: p.policy.Steps[0].Messages[0], Cart: cart, Store: message.Storefront{Name: "Bench"},
		Links: message.URLs{Cart: "http://127.0.0.1/c/" + cartToken, Unsubscribe: "http://127.0.0.1/u/" + stopToken},
	})
	content.Reference = providers.NewReference()
	err = p.change(ctx, nil, func(tx pgx.Tx, writes *pgx.Batch) error {
		decisionJSON, planErr := p.plan(ctx, tx, k, cart)
		rendered, err := json.Marshal(content)
		k.record(writes, entry{sequence: 6, read: 2, states: []string{"sending"}, plan: pack.Plans.Pack(decisionJSON)})
		writes.Queue(`UPDATE carts SET log_length = 6, read_count = 2 WHERE store_id = $1 AND id = $2`, k.Store, k.Cart)
		writes.Queue(`INSERT INTO links VALUES ($1, $2, 1, $3, $4, 'sms', 'ar', $5)`,
			k.Store, k.Cart, p.keyring.Hash("", cartToken), p.keyring.Hash("", stopToken), p.keyring.Seal(k.Store, []byte(content.To)))
		writes.Queue(`UPDATE outbox SET status = 'sending', reference = $3, sealed_content = $4, permitted_at = now()
			WHERE store_id = $1 AND cart_id = $2`,
			k.Store, k.Cart, content.Reference, p.keyring.Packing(pack.Messages).Seal(k.Store, rendered))
		return errors.Join(planErr, err)
	})
	if err != nil {
		return err
	}
	result := p.stores[k.Store].sender.Send(ctx, content)
	return p.change(ctx, nil, func(_ pgx.Tx, writes *pgx.Batch) error {
		writes.Queue(`UPDATE carts SET state = 'dispatched', changed_at = now(), log_length = 8 WHERE store_id = $1 AND id = $2`, k.Store, k.Cart)
		writes.Queue(`UPDATE outbox SET status = 'sent', provider_id = $3, answered_at = now() WHERE store_id = $1 AND cart_id = $2`,
			k.Store, k.Cart, result.ProviderID)
		k.record(writes, entry{sequence: 7, read: 2, states: []string{"sent", "dispatched"}})
		return nil
	})
}
