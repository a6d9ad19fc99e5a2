package workflow

import (
	"database/sql"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// These return the carts $2 and those of the people $3, in order.
var (
	lockCartsSQL = db.ForEach(unitCartsSQL, selectCartSQL+` FOR UPDATE`)
	readCartsSQL = db.ForEach(unitCartsSQL, selectCartSQL)
)

var unitCartsSQL = `ARRAY(SELECT unnest($2::text[]) UNION ` +
	db.ForEach("$3", `SELECT cart_id FROM cart_people WHERE store_id = $1 AND identifier = wanted`) + ` ORDER BY 1)`

const selectCartSQL = `
		SELECT id, state, reason, policy_version, identifiers, heard_at, observed_at, changed_at,
			last_activity, status_changed_at, bought_at, coalesce(order_id, ''),
			coalesce(arm, ''), coalesce(draw, ''), rollout_percent, holdout_percent, forgiven_attempts, log_length,
			read_count, snapshot_read, read_failures, verify_at, wake_at, lease_until,
			read_at, verified_at, swept, contradictions, contradicted_at, earlier_orders, coalesce(likeness, 0), left_at,
			coalesce(customer_id, ''), borrowed, erased, coalesce(passed_steps::text, ''), coalesce(waits::text, ''), coalesce(watched, ''),
			spare, needed_at
		FROM carts WHERE store_id = $1 AND id = wanted`

func scanCart(row pgx.CollectableRow) (*cart, error) {
	c := new(cart)
	err := row.Scan(&c.id, &c.state, &c.reason, &c.version, &c.people,
		db.ScanTime(&c.heardAt), db.ScanTime(&c.observedAt), db.ScanTime(&c.changedAt),
		db.ScanTime(&c.lastActivity), db.ScanTime(&c.statusChangedAt), db.ScanTime(&c.boughtAt), &c.order,
		&c.arm, &c.draw, &c.rollout, &c.holdout, &c.forgivenAttempts, &c.logLength,
		&c.readCount, &c.snapshotRead, &c.readFailures,
		db.ScanTime(&c.verifyAt), db.ScanTime(&c.wakeAt), db.ScanTime(&c.leaseUntil),
		db.ScanTime(&c.readAt), db.ScanTime(&c.verifiedAt), &c.swept, &c.contradictions, db.ScanTime(&c.contradictedAt),
		&c.earlierOrders, &c.likeness, db.ScanTime(&c.leftAt), &c.customer, &c.borrowed, &c.erased, &c.passedSteps, &c.waits,
		&c.watched, &c.spare, db.ScanTime(&c.neededAt))
	c.stored, c.storedPeople = c.cartRow, slices.Clone(c.people)
	return c, err
}

var cartColumns = db.Columns[*cart]{
	db.TextColumn("id", func(c *cart) shop.CartID { return c.id }),
	db.TextColumn("state", func(c *cart) State { return c.state }),
	db.TextColumn("reason", func(c *cart) policy.Reason { return c.reason }),
	db.ColumnOf("policy_version", "int", func(c *cart) int { return c.version }),
	db.NullTextColumn("customer_id", func(c *cart) shop.CustomerID { return c.customer }),
	db.ColumnOf("erased", "bool", func(c *cart) bool { return c.erased }),
	db.TimeColumn("heard_at", func(c *cart) time.Time { return c.heardAt }),
	db.TimeColumn("observed_at", func(c *cart) time.Time { return c.observedAt }),
	db.TimeColumn("changed_at", func(c *cart) time.Time { return c.changedAt }),
	db.TimeColumn("last_activity", func(c *cart) time.Time { return c.lastActivity }),
	db.TimeColumn("status_changed_at", func(c *cart) time.Time { return c.statusChangedAt }),
	db.TimeColumn("bought_at", func(c *cart) time.Time { return c.boughtAt }),
	db.NullTextColumn("order_id", func(c *cart) shop.OrderID { return c.order }),
	db.NullTextColumn("arm", func(c *cart) policy.Arm { return c.arm }),
	db.NullTextColumn("draw", func(c *cart) policy.Arm { return c.draw }),
	db.ColumnOf("rollout_percent", "int", func(c *cart) int { return c.rollout }),
	db.ColumnOf("holdout_percent", "int", func(c *cart) int { return c.holdout }),
	db.ColumnOf("forgiven_attempts", "int", func(c *cart) int { return c.forgivenAttempts }),
	db.ColumnOf("log_length", "int", func(c *cart) int { return c.logLength }),
	db.ColumnOf("read_count", "int", func(c *cart) int { return c.readCount }),
	db.ColumnOf("snapshot_read", "int", func(c *cart) int { return c.snapshotRead }),
	db.ColumnOf("read_failures", "int", func(c *cart) int { return c.readFailures }),
	db.ColumnOf("passed_steps", "json", func(c *cart) []byte { return nilIfEmpty(c.passedSteps) }),
	db.ColumnOf("waits", "json", func(c *cart) []byte { return nilIfEmpty(c.waits) }),
	db.ColumnOf("earlier_orders", "int", func(c *cart) sql.Null[int] { return c.earlierOrders }),
	db.NullTextColumn("watched", func(c *cart) string { return c.watched }),
	db.NullIntColumn("likeness", func(c *cart) int64 { return c.likeness }),
	db.TimeColumn("left_at", func(c *cart) time.Time { return c.leftAt }),
	db.ColumnOf("swept", "bool", func(c *cart) bool { return c.swept }),
	db.ColumnOf("spare", "bool", func(c *cart) bool { return c.spare }),
	db.TimeColumn("needed_at", func(c *cart) time.Time { return c.neededAt }),
	db.ColumnOf("contradictions", "int", func(c *cart) int { return c.contradictions }),
	db.TimeColumn("contradicted_at", func(c *cart) time.Time { return c.contradictedAt }),
	db.TimeColumn("verified_at", func(c *cart) time.Time { return c.verifiedAt }),
	db.TimeColumn("verify_at", func(c *cart) time.Time { return c.verifyAt }),
	db.TimeColumn("read_at", func(c *cart) time.Time { return c.readAt }),
	db.TimeColumn("wake_at", func(c *cart) time.Time { return c.wakeAt }),
	db.TimeColumn("lease_until", func(c *cart) time.Time { return c.leaseUntil }),
}

// The two lists of identifiers travel as words, since unnest cannot give each row an array of its own.
var cartColumnsWithPeople = append(slices.Clip(cartColumns),
	db.TextColumn("people", func(c *cart) string { return db.Words(c.people) }),
	db.TextColumn("borrowed", func(c *cart) string { return db.Words(c.borrowed) }))

var saveCartsSQL = `
	INSERT INTO carts (store_id, identifiers, borrowed, ` + cartColumns.Names() + `)
	SELECT store_id, string_to_array(people, ' '), string_to_array(borrowed, ' '), ` + cartColumns.Names() + `
	FROM ` + cartColumnsWithPeople.StoreTable() + `
	ON CONFLICT (store_id, id) DO UPDATE SET ` + db.Overwrite("identifiers, borrowed, "+cartColumns.Names())

func saveCarts(writes *pgx.Batch, store shop.StoreID, carts []*cart) {
	if len(carts) > 0 {
		writes.Queue(saveCartsSQL, cartColumnsWithPeople.StoreArgs(carts, store)...)
	}
}

func nilIfEmpty(text string) []byte {
	if text == "" {
		return nil
	}
	return []byte(text)
}
