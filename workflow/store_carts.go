package workflow

import (
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// lockCartsSQL locks and returns the carts $2 and those of the people $3, in order.
var lockCartsSQL = db.ForEach(
	`ARRAY(SELECT unnest($2::text[]) UNION `+
		db.ForEach("$3", `SELECT cart_id FROM cart_people WHERE store_id = $1 AND identifier = wanted`)+` ORDER BY 1)`, `
		SELECT id, state, reason, policy_version, identifiers, heard_at, observed_at, changed_at,
			last_activity, status_changed_at, bought_at, coalesce(order_id, ''),
			coalesce(arm, ''), coalesce(draw, ''), rollout_percent, holdout_percent, forgiven_attempts, log_length,
			read_count, snapshot_read, read_failures, verify_at, wake_at, lease_until,
			read_at, verified_at, swept, contradictions, contradicted_at, coalesce(audience, ''), coalesce(likeness, 0), left_at,
			coalesce(customer_id, ''), borrowed, erased
		FROM carts WHERE store_id = $1 AND id = wanted
		FOR UPDATE`)

func scanCart(row pgx.CollectableRow) (*cart, error) {
	c := new(cart)
	err := row.Scan(&c.id, &c.state, &c.reason, &c.version, &c.people,
		db.ScanTime(&c.heardAt), db.ScanTime(&c.observedAt), db.ScanTime(&c.changedAt),
		db.ScanTime(&c.lastActivity), db.ScanTime(&c.statusChangedAt), db.ScanTime(&c.boughtAt), &c.order,
		&c.arm, &c.draw, &c.rollout, &c.holdout, &c.forgivenAttempts, &c.logLength,
		&c.readCount, &c.snapshotRead, &c.readFailures,
		db.ScanTime(&c.verifyAt), db.ScanTime(&c.wakeAt), db.ScanTime(&c.leaseUntil),
		db.ScanTime(&c.readAt), db.ScanTime(&c.verifiedAt), &c.swept, &c.contradictions, db.ScanTime(&c.contradictedAt),
		&c.audience, &c.likeness, db.ScanTime(&c.leftAt), &c.customer, &c.borrowed, &c.erased)
	c.stored, c.storedPeople = c.cartRow, slices.Clone(c.people)
	return c, err
}

const cartColumns = `
	id, state, reason, policy_version, heard_at, observed_at, changed_at,
	last_activity, status_changed_at, bought_at, order_id, arm, rollout_percent, holdout_percent,
	forgiven_attempts, log_length, read_count, snapshot_read, read_failures, verify_at, wake_at, lease_until, draw,
	read_at, verified_at, swept, contradictions, contradicted_at, audience, likeness, left_at, customer_id, erased`

var saveCartsSQL = `
	INSERT INTO carts (store_id, identifiers, borrowed, ` + cartColumns + `)
	SELECT $1, string_to_array(people, ' '), string_to_array(borrowed, ' '), ` + cartColumns + `
	FROM unnest($2::text[], $3::text[], $4::text[], $5::text[], $6::int[], $7::timestamptz[], $8::timestamptz[],
		$9::timestamptz[], $10::timestamptz[], $11::timestamptz[], $12::timestamptz[], $13::text[], $14::text[],
		$15::int[], $16::int[], $17::int[], $18::int[], $19::int[], $20::int[], $21::int[],
		$22::timestamptz[], $23::timestamptz[], $24::timestamptz[], $25::text[],
		$26::timestamptz[], $27::timestamptz[], $28::bool[], $29::int[], $30::timestamptz[],
		$31::text[], $32::bigint[], $33::timestamptz[], $34::text[], $35::bool[], $36::text[])
	AS t (people, ` + cartColumns + `, borrowed)
	ON CONFLICT (store_id, id) DO UPDATE SET ` + db.Overwrite("identifiers, borrowed, "+cartColumns)

func saveCarts(writes *pgx.Batch, store shop.StoreID, carts []*cart) {
	if len(carts) == 0 {
		return
	}
	writes.Queue(saveCartsSQL, store,
		sliceutil.Map(carts, func(c *cart) string { return db.Words(c.people) }),
		sliceutil.Map(carts, func(c *cart) string { return string(c.id) }),
		sliceutil.Map(carts, func(c *cart) string { return string(c.state) }),
		sliceutil.Map(carts, func(c *cart) string { return string(c.reason) }),
		sliceutil.Map(carts, func(c *cart) int { return c.version }),
		db.Times(carts, func(c *cart) time.Time { return c.heardAt }),
		db.Times(carts, func(c *cart) time.Time { return c.observedAt }),
		db.Times(carts, func(c *cart) time.Time { return c.changedAt }),
		db.Times(carts, func(c *cart) time.Time { return c.lastActivity }),
		db.Times(carts, func(c *cart) time.Time { return c.statusChangedAt }),
		db.Times(carts, func(c *cart) time.Time { return c.boughtAt }),
		sliceutil.Map(carts, func(c *cart) pgtype.Text { return db.Text(c.order) }),
		sliceutil.Map(carts, func(c *cart) pgtype.Text { return db.Text(c.arm) }),
		sliceutil.Map(carts, func(c *cart) int { return c.rollout }),
		sliceutil.Map(carts, func(c *cart) int { return c.holdout }),
		sliceutil.Map(carts, func(c *cart) int { return c.forgivenAttempts }),
		sliceutil.Map(carts, func(c *cart) int { return c.logLength }),
		sliceutil.Map(carts, func(c *cart) int { return c.readCount }),
		sliceutil.Map(carts, func(c *cart) int { return c.snapshotRead }),
		sliceutil.Map(carts, func(c *cart) int { return c.readFailures }),
		db.Times(carts, func(c *cart) time.Time { return c.verifyAt }),
		db.Times(carts, func(c *cart) time.Time { return c.wakeAt }),
		db.Times(carts, func(c *cart) time.Time { return c.leaseUntil }),
		sliceutil.Map(carts, func(c *cart) pgtype.Text { return db.Text(c.draw) }),
		db.Times(carts, func(c *cart) time.Time { return c.readAt }),
		db.Times(carts, func(c *cart) time.Time { return c.verifiedAt }),
		sliceutil.Map(carts, func(c *cart) bool { return c.swept }),
		sliceutil.Map(carts, func(c *cart) int { return c.contradictions }),
		db.Times(carts, func(c *cart) time.Time { return c.contradictedAt }),
		sliceutil.Map(carts, func(c *cart) pgtype.Text { return db.Text(c.audience) }),
		sliceutil.Map(carts, func(c *cart) pgtype.Int8 { return db.Int(c.likeness) }),
		db.Times(carts, func(c *cart) time.Time { return c.leftAt }),
		sliceutil.Map(carts, func(c *cart) pgtype.Text { return db.Text(c.customer) }),
		sliceutil.Map(carts, func(c *cart) bool { return c.erased }),
		sliceutil.Map(carts, func(c *cart) string { return db.Words(c.borrowed) }))
}
