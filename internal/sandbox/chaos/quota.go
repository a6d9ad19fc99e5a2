package main

import (
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/shop"
)

const (
	saleEvery        = 8 // one streak of carts in so many goes to a store that is short of quota, on top of its share
	silentBuyerEvery = 5 // of such a store's shoppers who meet no other fault

	callsPerCart = 1.5 // fewer than its carts would use
	leastQuota   = 60
	ampleQuota   = 1_000_000
)

// orderedInSilence is a fault of the stores that are short of quota: the shopper places an order, no event tells of it, and
// the cart stays active. Only a list of orders can prevent the reminder.
const orderedInSilence cartFault = "order with no event"

// isShort picks the stores that are short of quota. Its odd period gives them both channels and both policies.
func isShort(store int) bool { return store%49 == 3 }

// cutQuota leaves the store too few calls for its carts.
func (s *store) cutQuota() {
	minutes := 1 + float64(s.run.Carts)/float64(s.run.Rate)/60 // it begins with a minute's calls in hand
	s.SetQuota(max(leastQuota, int(callsPerCart*float64(len(s.carts))/minutes)))
}

// restoreQuota lets the store catch up, which on its own quota would take as long again as the run.
func (s *store) restoreQuota() {
	s.SetQuota(ampleQuota)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.disruptions[shop.WaitQuota] = append(s.disruptions[shop.WaitQuota], span{s.run.began, time.Now()})
}

// ordersAtTheGate reports whether a silent buyer orders while the gate reads her cart, and not at any time.
func (k *cart) ordersAtTheGate() bool { return k.delay.Milliseconds()%2 == 1 }

func (k *cart) orderInSilence() {
	k.store.PutOrder(fakesalla.Order{Shopper: k.Shopper})
	k.locked(func() { k.stoppedAt = time.Now() })
}
