package demo

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/policy"
)

// policyWithRemindersToPay is the default policy with the two ready steps for unpaid orders.
func policyWithRemindersToPay() string {
	steps, _ := json.Marshal(policy.ReadyUnpaidSteps()) // steps always encode
	return `{"unpaid_steps": ` + string(steps) + `}`
}

func unpaidOrder(s *story) {
	s.say("The merchant goes back to the default policy, and adds the two ready reminders to pay.")
	s.store.Publish(policyWithRemindersToPay())
	leave := func(method, how string) fakesalla.Order {
		shopper, name := s.shopper()
		s.store.Grant(shopper)
		s.say(fmt.Sprintf("%s orders, and leaves %s unfinished.", name, how))
		return s.store.LeaveUnpaid(fakesalla.Order{Shopper: shopper, PaymentMethod: method})
	}
	waiting, transferred := leave("tabby_installment", "an instalment plan"), leave("bank", "a bank transfer")

	s.world.Pass(20 * time.Minute)
	s.say("The second uploads a receipt. No webhook tells of it.")
	transferred.Receipt = true
	s.store.PutOrder(transferred)
	s.pass(time.Hour)
	s.expect("The order with the receipt", s.state(world.AsCart(transferred)), "suppressed (may_be_paid)")
	s.expect("Its shopper got", s.received(world.AsCart(transferred)), nothing)
	s.expect("The first shopper got", s.received(world.AsCart(waiting)), oneSMS)
	reminder := s.reminder(world.AsCart(waiting))
	s.out.quote(reminder.Text)

	follow := func() string {
		return s.world.Fetch(http.MethodGet, s.world.CartLink(reminder), "", "").Header.Get("Location")
	}
	s.say("They follow the link, and pay.")
	s.expect("The link leads to", follow(), waiting.PaymentURL())
	s.store.ChangeOrder(waiting.Paid())
	s.world.Settle()
	s.expect("Order", s.state(world.AsCart(waiting)), "converted (paid)")
	s.expect("The link now leads to", follow(), waiting.PageURL())
	s.suggestCall("The orders that waited for payment", s.store.Path("/unpaid-orders"))
}
