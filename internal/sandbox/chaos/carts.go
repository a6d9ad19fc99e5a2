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

// fate is the one thing that is aimed at a cart.
type fate string

const (
	undisturbed       fate = ""
	repeated          fate = "repeated event"
	reordered         fate = "reordered events"
	dropped           fate = "dropped event"
	boughtFirst       fate = "purchase before its cart"
	stoppedAnyTime    fate = "stop at any time"
	stoppedDuringRead fate = "stop during the last read"
	stoppedAfterRead  fate = "stop between the last read and the permit"
	stalled           fate = "stalled permit"
	stoppedInStall    fate = "stop during a stalled permit"
	pausedInStall     fate = "pause during a stalled permit"
	stoppedAtCarrier  fate = "stop between the permit and the send"
	shopLimits        fate = "Salla's 429"
	shopFails         fate = "Salla's 5xx"
	shopHangs         fate = "Salla hangs"
	carrierBusy       fate = "provider is busy"
	carrierHangs      fate = "provider accepts and hangs"
	carrierDrops      fate = "provider accepts and drops"
	carrierLoses      fate = "provider loses and drops"
	earlyReceipts     fate = "receipts"
)

// In ten thousand carts. A 429 or a busy provider slows a whole store, so those are rare.
var fates = []struct {
	fate  fate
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
	{stoppedAtCarrier, 50},
	{shopLimits, 20},
	{shopFails, 150},
	{shopHangs, 50},
	{carrierBusy, 10},
	{carrierHangs, 60},
	{carrierDrops, 60},
	{carrierLoses, 40},
	{earlyReceipts, 500},
}

func drawFate(choices *rand.Rand) fate {
	n := choices.IntN(10_000)
	for _, f := range fates {
		if n -= f.share; n < 0 {
			return f.fate
		}
	}
	return undisturbed
}

// cart is what the stand-ins know of one. The shop goes on calling a stopped cart
// active, so only the acknowledged event can save its shopper.
type cart struct {
	fakesalla.Cart
	store *store
	fate  fate
	delay time.Duration // of its stop, if that comes at any time; its parity picks the kind
	fired atomic.Bool

	stopping sync.Mutex

	mu            sync.Mutex
	heard         bool // an event of it was acknowledged
	stoppedAt     time.Time
	lastRead      time.Time
	gateReads     []time.Time // when the gate's last question was answered
	sent          []int       // by step
	sentAt        []time.Time
	barred        bool // a stop or a pause was acknowledged while its permit was stalled, and still holds
	sentAfterStop bool
	stoppedLate   bool // before a send, but after its reads
}

func (k *cart) note(change func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	change()
}

// once reports whether its fate has yet to strike, and counts it.
func (k *cart) once() bool {
	first := !k.store.campaign.calm.Load() && !k.fired.Swap(true)
	if first {
		k.store.campaign.strike(string(k.fate))
	}
	return first
}

func (k *cart) optsOut() bool { return k.fate != boughtFirst && k.delay.Milliseconds()%2 == 1 }

// leave puts the cart in its shop, and returns the errand that tells Awda.
func (k *cart) leave() (errand func()) {
	s, c := k.store, k.store.campaign
	k.Cart = s.PutCart(k.Cart)
	s.mu.Lock()
	s.byName[string(k.ID)], s.byName[string(k.Shopper.ID)], s.byName[k.Shopper.Phone] = k, k, k
	s.mu.Unlock()
	event := s.CartAbandoned(k.Cart)
	return func() {
		switch {
		case k.fate == dropped && k.once():
			return
		case k.fate == reordered && k.once():
			c.post(s.At(k.UpdatedAt.Add(time.Second)).CartUpdated(k.Cart))
		case k.fate == boughtFirst && k.once():
			k.stop()
		case k.fate == repeated && k.once():
			c.errands.Go(func() { c.post(event) })
			defer c.post(event)
		case k.fate == stoppedAnyTime && k.once():
			defer k.stop()
			defer time.Sleep(k.delay)
		}
		heard := !c.post(event).IsZero()
		k.note(func() { k.heard = heard })
	}
}

func (k *cart) stop() {
	s, c := k.store, k.store.campaign
	var acknowledged time.Time
	if k.optsOut() {
		acknowledged = c.call(http.MethodPost, s.Path("/consents"), fmt.Sprintf(
			`{"records": [{"address": %q, "channel": "sms", "status": "revoked", "source": "phone", "evidence": "They asked"}]}`, k.Shopper.Phone))
	} else {
		acknowledged = c.post(s.CartPurchased(k.Cart))
	}
	k.note(func() { k.stoppedAt = acknowledged })
}

// stopBeforeAnswer holds back every read until the stop is acknowledged. A gate that
// has lost its claim may ask beside its successor, and a send does not say whose it is.
func (k *cart) stopBeforeAnswer() {
	k.stopping.Lock()
	defer k.stopping.Unlock()
	if k.once() {
		k.stop()
	}
}

// beforeRead aims at the gate's read, which is any but the first.
func (k *cart) beforeRead() *fakesalla.Fault {
	var first bool
	if k.note(func() { first = k.lastRead.IsZero() }); first {
		return nil
	}
	if k.fate == stoppedDuringRead {
		k.stopBeforeAnswer()
	}
	fault, aimed := map[fate]*fakesalla.Fault{
		shopLimits: {Status: http.StatusTooManyRequests, RetryAfter: time.Second},
		shopFails:  {Status: http.StatusBadGateway},
		shopHangs:  {Hang: true},
	}[k.fate]
	if !aimed || !k.once() {
		return nil
	}
	return fault
}

func (k *cart) atSend() fakeproviders.Behaviour {
	if k.fate == stoppedAtCarrier && k.once() {
		k.stop()
	}
	reply, aimed := map[fate]fakeproviders.Reply{
		carrierBusy: fakeproviders.Busy, carrierHangs: fakeproviders.AcceptAndHang, carrierDrops: fakeproviders.AcceptAndDrop, carrierLoses: fakeproviders.LoseAndDrop,
	}[k.fate]
	if !aimed || !k.once() {
		return fakeproviders.Behaviour{}
	}
	return fakeproviders.Behaviour{Reply: reply, Hidden: k.delay.Milliseconds()%2 == 1}
}
