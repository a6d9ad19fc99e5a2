package workflow_test

import (
	"bytes"
	"context"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

func TestRepeatedWebhookTakesEffectOnce(t *testing.T) {
	f := setUp(t, oneStep(""), worldtest.FullPool)
	f.w.AddProcess()
	cart := f.PutCart(fakesalla.Cart{Shopper: f.Consenting("Sara")})
	webhook := f.CartAbandoned(cart)
	var copies sync.WaitGroup
	for _, url := range slices.Repeat(f.w.URLs(), 10) {
		copies.Go(func() {
			if status, err := webhook.Post(t.Context(), f.w.Client, url+"/webhooks/salla"); status != http.StatusOK {
				t.Errorf("a copy got %d, %v", status, err)
			}
		})
	}
	copies.Wait()
	f.w.Pass(2 * time.Hour)
	f.w.Deliver(webhook)
	f.w.Pass(2 * time.Hour)
	f.wantSteps(cart, 1)
	if stored := f.count(`SELECT count(*) FROM inbox_events WHERE kind = 'abandoned.cart'`); stored != 1 {
		t.Errorf("%d copies are stored, want 1", stored)
	}
}

func TestSecondEventInTheSameSecondIsNotARepeat(t *testing.T) {
	f := setUp(t, oneStep(""))
	cart := f.abandon()
	events := f.At(f.w.Clock.Now())
	f.w.Deliver(events.CartStatusChanged(cart, "active"), events.CartStatusChanged(cart, "purchased"))
	f.wantState(cart, "converted purchased")
}

func TestBadSignatureChangesNothing(t *testing.T) {
	f := setUp(t, oneStep(""))
	cart := f.abandon()
	before := f.count(`SELECT count(*) FROM inbox_events`)
	genuine := f.CartPurchased(cart)
	for name, forged := range map[string]fakesalla.Webhook{
		"another secret": fakesalla.Sign("guess", genuine.Body),
		"a changed byte": {Body: append(bytes.Clone(genuine.Body), ' '), Header: genuine.Header},
		"no signature":   {Body: genuine.Body, Header: http.Header{}},
	} {
		if status := f.w.Post(forged); status != http.StatusUnauthorized {
			t.Errorf("%s got %d, want 401", name, status)
		}
	}
	f.wantState(cart, "scheduled")
	if stored := f.count(`SELECT count(*) FROM inbox_events`) - before; stored != 0 {
		t.Errorf("%d refused events are stored", stored)
	}
}

func TestRetryAfterOurAnswerWasLost(t *testing.T) {
	f := setUp(t, oneStep(""), worldtest.FullPool)
	cart := f.PutCart(fakesalla.Cart{Shopper: f.Consenting("Sara")})
	webhook := f.CartAbandoned(cart)
	f.w.Settle()

	// Salla hangs up while the commit is under way, so it never hears the 200.
	release := f.hold(`LOCK inbox_events`)
	call, hangUp := context.WithCancel(t.Context())
	unanswered := make(chan error)
	go func() {
		_, err := webhook.Post(call, f.w.Client, f.w.URL()+"/webhooks/salla")
		unanswered <- err
	}()
	f.w.Await("the commit to begin", func() bool {
		return f.count(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'
			AND query LIKE '%INSERT INTO inbox_events%'`) > 0
	})
	hangUp()
	if err := <-unanswered; err == nil {
		t.Fatal("the webhook was answered before its commit")
	}
	release()
	f.awaitState(cart, "scheduled")

	f.w.Pass(2 * time.Hour)
	f.w.Restart()
	f.w.Deliver(webhook)
	f.w.Pass(2 * time.Hour)
	f.wantSteps(cart, 1)
	f.wantMessages(cart, "1 sms sent")
}

func TestEventsInAnyOrderEndAlike(t *testing.T) {
	f := setUp(t, oneStep(""))
	stops := map[string]func(fakesalla.Cart) fakesalla.Webhook{
		"converted purchased":       f.CartPurchased,
		"suppressed status_changed": func(c fakesalla.Cart) fakesalla.Webhook { return f.CartStatusChanged(c, "active") },
		"converted ordered": func(c fakesalla.Cart) fakesalla.Webhook {
			order := fakesalla.Order{ID: shop.OrderID(c.ID), Shopper: c.Shopper, Total: "10", Currency: "SAR", PlacedAt: f.w.Clock.Now()}
			return f.OrderCreated(order)
		},
	}
	for want, stop := range stops {
		for _, order := range [][3]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
			cart := f.PutCart(fakesalla.Cart{Shopper: f.Consenting("Sara")})
			abandoned := f.CartAbandoned(cart)
			f.w.Clock.Skip(2 * time.Second)
			cart.UpdatedAt = f.w.Clock.Now()
			cart = f.PutCart(cart)
			updated := f.CartUpdated(cart)
			f.w.Clock.Skip(2 * time.Second)
			events := [3]fakesalla.Webhook{abandoned, updated, stop(cart)}
			for _, i := range order {
				f.w.Deliver(events[i])
				f.w.Settle()
			}
			f.wantState(cart, want)
		}
	}
	f.w.Pass(day)
	if sent := f.SMS.Count() + f.Email.Count(); sent != 0 {
		t.Errorf("%d reminders went out", sent)
	}
}
