package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
)

// cartFault is the one fault that is injected for a cart.
type cartFault string

const (
	noFault           cartFault = ""
	repeated          cartFault = "repeated event"
	reordered         cartFault = "reordered events"
	dropped           cartFault = "dropped event"
	boughtFirst       cartFault = "purchase before its cart"
	stoppedAnyTime    cartFault = "stop at any time"
	stoppedDuringRead cartFault = "stop during the last read"
	stoppedAfterRead  cartFault = "stop between the last read and the permit"
	stalled           cartFault = "stalled permit"
	stoppedInStall    cartFault = "stop during a stalled permit"
	pausedInStall     cartFault = "pause during a stalled permit"
	stoppedAtProvider cartFault = "stop between the permit and the send"
	sallaThrottles    cartFault = "Salla's 429"
	sallaFails        cartFault = "Salla's 5xx"
	sallaHangs        cartFault = "Salla hangs"
	providerBusy      cartFault = "provider is busy"
	providerHangs     cartFault = "provider accepts and hangs"
	providerDrops     cartFault = "provider accepts and drops"
	providerLoses     cartFault = "provider loses and drops"
	earlyReceipts     cartFault = "receipts"
)

// cartFaults says how many carts in ten thousand get each fault. A 429 or a busy provider slows a whole store, so those are rare.
var cartFaults = []struct {
	fault cartFault
	share int
}{
	{repeated, 800},
	{reordered, 400},
	{dropped, 200},
	{boughtFirst, 100},
	{stoppedAnyTime, 600},
	{stoppedDuringRead, 400},
	{stoppedAfterRead, 100},
	{stalled, 30},
	{stoppedInStall, 100},
	{pausedInStall, 20},
	{stoppedAtProvider, 50},
	{sallaThrottles, 20},
	{sallaFails, 150},
	{sallaHangs, 50},
	{providerBusy, 10},
	{providerHangs, 60},
	{providerDrops, 60},
	{providerLoses, 40},
	{earlyReceipts, 500},
}

func drawFault(random *rand.Rand) cartFault {
	n := random.IntN(10_000)
	for _, f := range cartFaults {
		if n -= f.share; n < 0 {
			return f.fault
		}
	}
	return noFault
}

// cart is a cart with what the stand-ins have seen of it. The fake Salla goes on calling a
// stopped cart active, so only the acknowledged event can prevent its reminder.
type cart struct {
	fakesalla.Cart
	order *fakesalla.Order // if the cart stands for an unpaid one
	store *store
	fault cartFault
	delay time.Duration // before a stoppedAnyTime stop; its parity also picks between two kinds of a fault
	fired atomic.Bool

	stopping sync.Mutex

	mu            sync.Mutex
	acknowledged  bool // an event of it was acknowledged
	stoppedAt     time.Time
	seen          sightings
	sent          []int // by step
	sentAt        []time.Time
	mustNotSend   bool // a stop or a pause was acknowledged while its permit was stalled, and still holds
	sentAfterStop bool
	stoppedLate   bool // before a send, but after its reads
}

func (k *cart) locked(change func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	change()
}

// injectOnce reports whether the cart's fault should be injected now. That is true only the first time, and is counted.
func (k *cart) injectOnce() bool {
	first := !k.store.run.faultsOff.Load() && !k.fired.Swap(true)
	if first {
		k.store.run.countFault(string(k.fault))
	}
	if cause, ok := storeWide[k.fault]; ok && first {
		k.store.noteDisruption(cause, callTimeout)
	}
	return first
}

func (k *cart) optsOut() bool {
	return k.fault != boughtFirst && !k.silent() && k.delay.Milliseconds()%2 == 1
}

// silent reports whether the cart's stop is a purchase of which no event tells.
func (k *cart) silent() bool { return k.fault == paidInSilence || k.fault == orderedInSilence }

// dueAt returns the earliest time for one of the cart's steps, counted from zero.
func (k *cart) dueAt(step int) time.Time {
	return k.UpdatedAt.Add(firstStepAfter + time.Duration(step)*betweenSteps)
}

// abandon puts the cart in its store, and returns the function that delivers its webhooks.
func (k *cart) abandon() (deliver func()) {
	s, c := k.store, k.store.run
	event, update := k.put()
	s.mu.Lock()
	s.byName[string(k.ID)], s.byName[string(k.Shopper.ID)], s.byName[k.Shopper.Phone] = k, k, k
	s.mu.Unlock()
	return func() {
		switch {
		case k.fault == dropped && k.injectOnce():
			return
		case k.fault == reordered && k.injectOnce():
			c.post(update)
		case k.fault == boughtFirst && k.injectOnce():
			k.stop()
		case k.fault == repeated && k.injectOnce():
			c.deliveries.Go(func() { c.post(event) })
			defer c.post(event)
		case k.fault == stoppedAnyTime && k.injectOnce():
			defer k.stop()
			defer time.Sleep(k.delay)
		case k.fault == orderedInSilence && !k.ordersAtTheGate() && k.injectOnce():
			defer k.orderInSilence()
			defer time.Sleep(time.Second + k.delay) // dates are whole seconds, and the order's must follow the cart's
		}
		acknowledged := !c.post(event).IsZero()
		k.locked(func() { k.acknowledged = acknowledged })
	}
}

func (k *cart) stop() {
	s, c := k.store, k.store.run
	var acknowledged time.Time
	if k.optsOut() {
		acknowledged = c.call(http.MethodPost, s.Path("/consents"), fmt.Sprintf(
			`{"records": [{"address": %q, "channel": "sms", "status": "revoked", "source": "phone", "evidence": "They asked"}]}`, k.Shopper.Phone))
	} else {
		acknowledged = c.post(k.purchase())
	}
	k.locked(func() { k.stoppedAt = acknowledged })
}

// stopBeforeAnswer stops the cart, and holds back every read of it until the stop is
// acknowledged. All reads must wait, because a worker that has lost its claim may be reading
// beside the one that took over, and a send does not show which of them made it.
func (k *cart) stopBeforeAnswer() {
	k.stopping.Lock()
	defer k.stopping.Unlock()
	if k.injectOnce() {
		k.stop()
	}
}

// beforeRead injects the cart's fault into a read of it. A first read is left alone as the verification, unless the
// store is short of quota and the cart is due: that read may be the gate's only one.
func (k *cart) beforeRead() *fakesalla.Fault {
	var first bool
	k.locked(func() { first = len(k.seen.reads) == 0 })
	if k.fault == paidInSilence && k.injectOnce() {
		k.payInSilence()
	}
	switch mayBeLast := k.store.short && time.Now().After(k.dueAt(0)); {
	case mayBeLast:
		k.beforeLastRead()
		if k.fault == orderedInSilence && k.injectOnce() {
			k.orderInSilence()
		}
	case first:
		return nil
	}
	if k.fault == stoppedDuringRead {
		k.stopBeforeAnswer()
	}
	fault, planned := map[cartFault]*fakesalla.Fault{
		sallaThrottles: {Status: http.StatusTooManyRequests, RetryAfter: time.Second},
		sallaFails:     {Status: http.StatusBadGateway},
		sallaHangs:     {Hang: true},
	}[k.fault]
	if !planned || !k.injectOnce() {
		return nil
	}
	return fault
}

// beforeLastRead injects the cart's fault into a read that its permit may follow at once.
func (k *cart) beforeLastRead() {
	if k.fault == stoppedAfterRead {
		k.stopBeforeAnswer()
	}
	if k.fault == stalled || k.fault == stoppedInStall || k.fault == pausedInStall {
		k.stallPermit()
	}
}

func (k *cart) providerBehaviour() fakeproviders.Behaviour {
	if k.fault == stoppedAtProvider && k.injectOnce() {
		k.stop()
	}
	reply, planned := map[cartFault]fakeproviders.Reply{
		providerBusy: fakeproviders.Busy, providerHangs: fakeproviders.AcceptAndHang,
		providerDrops: fakeproviders.AcceptAndDrop, providerLoses: fakeproviders.LoseAndDrop,
	}[k.fault]
	if !planned || !k.injectOnce() {
		return fakeproviders.Behaviour{}
	}
	return fakeproviders.Behaviour{Reply: reply, Hidden: k.delay.Milliseconds()%2 == 1}
}
