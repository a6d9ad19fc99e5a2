package workflow

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/shop"
)

func TestSightingsOfOneOrderInOneBatchAllCount(t *testing.T) {
	t.Parallel()
	pool := pgtest.Pool(t)
	created := shop.Order{ID: "5", PlacedAt: noon, PaymentMethod: "mada", Prepaid: true}
	accepted := shop.Order{ID: "5", PlacedAt: noon, Status: "in_progress", Progress: shop.OrderAccepted}
	orders := orderTable{seen: []orderSighting{{order: created, asOf: noon}, {order: accepted, asOf: noon.Add(time.Second)}}}

	var writes pgx.Batch
	orders.save(&writes, "store")
	if err := pool.SendBatch(t.Context(), &writes).Close(); err != nil {
		t.Fatal(err)
	}
	var standing shop.Standing
	if err := pool.QueryRow(t.Context(), `SELECT standing FROM orders`).Scan(&standing); err != nil || standing != shop.Paid {
		t.Errorf("the order's standing is %q (error: %v), want paid", standing, err)
	}
}
