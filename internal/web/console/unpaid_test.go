package console_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

func TestRemindersToPayAreSwitchedOnFollowedAndCounted(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("Dar Alward", "")
	b := signIn(t, w, w.Config.AdminToken)
	b.Resize(desktop)
	b.Go(w.URL() + s.Page("/policy/edit") + "?lang=en")
	b.Sees("#unpaid-steps", "Salla may send a payment reminder of its own")
	b.Click("#add-unpaid")
	b.Sees("#journey", "Order placed on")
	b.Sees(".wordings", "204817563")
	b.Audit("the editor with reminders to pay")
	b.Screenshot("job-unpaid-editor")
	b.Click("#save")
	b.Sees(".differences", "Reminders to pay · Step 2")
	b.Click("#publish")
	b.Sees("main", "can be paid until")

	paid, withReceipt := s.LeaveUnpaid(fakesalla.Order{Shopper: s.Consenting("Sara")}), s.LeaveUnpaid(fakesalla.Order{
		Shopper: s.Consenting("Hind"), PaymentMethod: "bank", Receipt: true,
	})
	doubtful := s.Consenting("Reem")
	s.SMS.Script(shop.Address(doubtful.Phone), fakeproviders.Behaviour{Reply: fakeproviders.AcceptAndDrop, Hidden: true})
	inReview := s.LeaveUnpaid(fakesalla.Order{Shopper: doubtful})
	w.Pass(2 * time.Hour)
	s.ChangeOrder(paid.Paid())
	w.Settle()

	saysNoCart := func(what string) {
		text := strings.ToLower(b.Text("main .columns"))
		assert.Equal(t, what+" speaks of a cart: "+text, strings.Contains(text, "cart"), false)
	}
	b.Click(menu("/carts/unpaid"))
	b.Sees("table", "May have been paid")
	b.Sees("table", withReceipt.Number()) // although it was stopped before any read
	b.Sees("[role=search]", "Order number")
	b.Screenshot("job-unpaid-list")
	b.Click(`[href$="/` + string(withReceipt.ID) + `"]`)
	b.Sees("#why", "The store has shown a receipt")
	saysNoCart("the page of an order with a receipt")
	b.Click(`.crumb a`)
	b.Fill("q", paid.Number())
	b.Click(`[role=search] .primary`)
	b.Click(`[href$="/` + string(paid.ID) + `"]`)
	b.Sees("#why", "the store confirmed that the order still waited for payment")
	saysNoCart("the page of a paid order")
	b.Screenshot("job-unpaid-order")

	b.Click(menu("/review"))
	b.Sees("main", "Order "+inReview.Number())
	b.Click(`[data-action="mark_sent"]`)
	b.Sees("main", "The message for order "+inReview.Number()+" is marked as sent")

	b.Click(menu("/reports"))
	b.Sees("#unpaid-recovered", "249.50")
	b.Sees("#unpaid-totals", "2 sent, and 1 recovered")
	b.Audit("Results with unpaid orders")
	b.Screenshot("job-unpaid-results")
	b.Go(w.URL() + s.Page(""))
	b.Sees("#unpaid-totals", "2 sent, and 1 recovered")
	unknown := w.SignIn(w.Config.AdminToken, "en").Get(s.Page("/carts/unpaid/7"))
	assert.Equal(t, "the page of an unknown order", unknown.Status, http.StatusNotFound)
}
