package workflow_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/awda/awda/shop"
)

// sighting is what one of Salla's events says of an order. An empty text is a field that the event leaves out.
type sighting struct {
	status, method string
	pending        bool
}

var standingCases = []struct {
	oldestFirst []sighting
	want        shop.Standing
}{
	{[]sighting{{}}, shop.PaymentNotShown},
	{[]sighting{{method: "mada"}}, shop.PaymentNotShown},
	{[]sighting{{status: "shipped"}}, shop.PaymentNotShown},
	{[]sighting{{status: "delivered"}}, shop.Paid},
	{[]sighting{{"awaiting_tailor", "mada", false}}, shop.PaymentNotShown},
	{[]sighting{{"delivered", "mada", true}}, shop.AwaitingPayment},
	{[]sighting{{"canceled", "mada", true}}, shop.Cancelled},

	{[]sighting{{status: "shipped"}, {method: "mada"}}, shop.Paid},
	{[]sighting{{method: "mada"}, {status: "shipped"}}, shop.Paid},
	{[]sighting{{"shipped", "mada", false}, {}}, shop.Paid},
	{[]sighting{{"shipped", "mada", false}, {method: "cod"}}, shop.PaymentNotShown},
	{[]sighting{{"shipped", "cod", false}, {method: "mada"}}, shop.Paid},
	{[]sighting{{"shipped", "mada", false}, {status: "awaiting_tailor"}}, shop.PaymentNotShown},
	{[]sighting{{"shipped", "mada", false}, {pending: true}}, shop.AwaitingPayment},
	{[]sighting{{"shipped", "mada", true}, {}}, shop.Paid},
	{[]sighting{{"payment_pending", "mada", true}, {}}, shop.AwaitingPayment},
	{[]sighting{{"payment_pending", "mada", true}, {status: "in_progress"}}, shop.Paid},
	{[]sighting{{status: "canceled"}, {method: "mada", pending: true}}, shop.Cancelled},
	{[]sighting{{"canceled", "cod", false}, {status: "completed"}}, shop.PaymentNotShown},
	{[]sighting{{"delivered", "cod", false}, {status: "restoring"}}, shop.Refunded},

	{[]sighting{{method: "mada", pending: true}, {status: "under_review"}, {}}, shop.Paid},
	{[]sighting{{"under_review", "tabby_installment", false}, {pending: true}, {status: "restored"}}, shop.Refunded},
}

// permutations returns every order of the numbers from 0 up to n.
func permutations(n int) (all [][]int) {
	if n == 0 {
		return [][]int{nil}
	}
	for _, shorter := range permutations(n - 1) {
		for i := range n {
			all = append(all, slices.Insert(slices.Clone(shorter), i, n-1))
		}
	}
	return all
}

func TestOrdersStandingFollowsFromItsSightingsInAnyOrderOfArrival(t *testing.T) {
	f := setUp(t, oneStep(""))
	placed := f.w.Clock.Now().Add(-time.Hour)
	for round := range 3 { // in each round, every order gets its next event
		for i, tt := range standingCases {
			for j, arrival := range permutations(len(tt.oldestFirst)) {
				if round >= len(arrival) {
					continue
				}
				s, at := tt.oldestFirst[arrival[round]], placed.Add(time.Duration(arrival[round])*time.Minute)
				f.w.Deliver(f.At(at).Event("order.updated", fmt.Appendf(nil,
					`{"id": 1%02d%d, "status": {"slug": %q}, "payment_method": %q, "is_pending_payment": %t}`, i, j, s.status, s.method, s.pending)))
			}
		}
		f.w.Settle()
	}
	for i, tt := range standingCases {
		for j, arrival := range permutations(len(tt.oldestFirst)) {
			var got shop.Standing
			err := f.w.Pool.QueryRow(t.Context(), `SELECT standing FROM orders WHERE id = $1`, fmt.Sprintf("1%02d%d", i, j)).Scan(&got)
			if err != nil || got != tt.want {
				t.Errorf("%v, arriving in the order %v: got %q (error: %v), want %q", tt.oldestFirst, arrival, got, err, tt.want)
			}
		}
	}
}
