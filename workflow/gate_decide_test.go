package workflow

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/awda/awda/outbox"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// gateScene is a scene whose cart has a due message, which a worker has claimed and read the store for.
type gateScene struct {
	*scene
	req     permitRequest
	stopped []shop.Identifier
}

func TestDecide(t *testing.T) {
	sending := outcome{state: Scheduled, status: outbox.Sending}
	pending := func(reason policy.Reason) outcome {
		return outcome{state: Scheduled, status: outbox.Pending, messageReason: reason}
	}
	stop := func(name shop.Identifier) func(*gateScene) {
		return func(s *gateScene) { s.stopped = []shop.Identifier{name} }
	}
	account := func(a shop.Account) func(*gateScene) {
		return func(s *gateScene) { s.store.Accounts[shop.SMS] = a }
	}
	phone, throttled := newScene().phone, &shop.ThrottledError{Wait: time.Minute}
	for name, tt := range map[string]struct {
		given func(*gateScene)
		want  outcome
	}{
		"nothing objects":                 {func(*gateScene) {}, sending},
		"someone else's stop":             {stop("another"), sending},
		"a stop of the phone on WhatsApp": {stop(phone.On(shop.WhatsApp)), sending},

		"a stop of the cart":         {stop(shop.CartID("1").Identifier()), pending(stopWaiting)},
		"a stop of the person":       {stop(phone), pending(stopWaiting)},
		"a stop of the phone on SMS": {stop(phone.On(shop.SMS)), pending(stopWaiting)},
		"a stop of the store":        {stop(shop.Everyone), pending(stopWaiting)},
		"a stop of the person's older cart": {func(s *gateScene) {
			s.stopped = []shop.Identifier{s.addCart("2", s.c.snapshot.Cart.Person, noon.AddDate(0, 0, -1)).id.Identifier()}
		}, pending(stopWaiting)},

		"the cart could not be read":   {func(s *gateScene) { s.req.read.err = errors.New("500") }, pending(readFailed)},
		"the orders could not be read": {func(s *gateScene) { s.req.ordersErr = errors.New("500") }, pending(readFailed)},
		"no quota for the read":        {func(s *gateScene) { s.req.read.err = throttled }, pending(noQuota)},
		"a guest's orders are unclear": {func(s *gateScene) {
			s.req.ordersErr = fmt.Errorf("%w: %w", errOrdersUnclear, throttled)
		}, pending(ordersUnclear)},
		"the read is old":          {func(s *gateScene) { s.req.read.answered = time.Now().Add(-2 * time.Hour) }, pending(readStale)},
		"too few orders were read": {func(s *gateScene) { s.req.ordersSince = s.c.lastActivity }, pending("")},
		"the read found an order": {
			func(s *gateScene) { s.order(time.Hour) }, outcome{Converted, policy.Ordered, outbox.Cancelled, policy.Ordered},
		},
		"the night has begun": {func(s *gateScene) {
			s.now, s.c.lastActivity = noon.Add(8*time.Hour), noon.Add(6*time.Hour)
		}, pending(policy.QuietHours)},
		"the day's cap is used":      {func(s *gateScene) { s.day = dayCount{sent: 5, limit: 5} }, pending(policy.DailyCap)},
		"the day's cap has one left": {func(s *gateScene) { s.day = dayCount{sent: 4, limit: 5} }, sending},

		"the store is paused":      {func(s *gateScene) { s.store.Paused = true }, pending("")},
		"the host has paused all":  {func(s *gateScene) { s.store.Hold = shop.HostHold }, pending("")},
		"the account was replaced": {account(shop.Account{ID: smsAccount + 1}), pending("")},
		"the account is paused":    {account(shop.Account{ID: smsAccount, Paused: true}), pending(channelPaused)},
		"a probe of a paused account": {func(s *gateScene) {
			s.store.Accounts[shop.SMS], s.req.claim.Probe = shop.Account{ID: smsAccount, Paused: true}, true
		}, sending},
		"a product that was not asked about": {func(s *gateScene) { s.req.refreshed = shop.Subjects{} }, pending("")},
		"an excluded category cannot be ruled out": {func(s *gateScene) {
			s.policy.Document.Exclude.Categories, s.req.refreshed.Ancestors = []shop.CategoryID{"7"}, true
		}, pending(detailsUnknown)},
		"the store went back to shadow": {
			func(s *gateScene) { s.store.Mode = shop.Shadow },
			outcome{state: Scheduled, status: outbox.Withheld, messageReason: policy.InShadow},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := &gateScene{scene: newScene()}
			s.advance(s.c)
			s.req = permitRequest{
				claim: outbox.Claim{Cart: s.c.id, Attempt: 1, Account: smsAccount},
				read:  cartRead{cart: s.c.snapshot.Cart, answered: time.Now()},
			}
			s.req.refreshed = SubjectsOf(s.c.snapshot.Cart)
			tt.given(s)
			if permitted := s.decide(s.req, s.stopped) != nil; permitted != (tt.want == sending) {
				t.Errorf("permitted is %t", permitted)
			}
			s.check(t, tt.want)
		})
	}
}
