package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/worldtest"
)

// copyCarts multiplies the rows that the engine made, over the last 30 days.
const copyCarts = `
	WITH copies AS (SELECT '-' || n AS suffix, n * interval '30 days' / $1 AS age FROM generate_series(1, $1 - 1) n),
	new_carts AS (
		INSERT INTO carts SELECT copy.* FROM carts c, copies, jsonb_populate_record(c, jsonb_build_object(
			'id', id || suffix, 'heard_at', heard_at - age, 'wake_at', NULL)) copy
	), new_reads AS (
		INSERT INTO cart_history (store_id, cart_id, read, sequence, at, read_at, trigger, result, snapshot)
		SELECT store_id, cart_id || suffix, number, 0, at, at, trigger, result, snapshot FROM cart_reads, copies
	), new_people AS (
		INSERT INTO cart_people SELECT store_id, identifier || suffix, cart_id || suffix FROM cart_people, copies
	)
	UPDATE state_totals SET carts = carts * $1`

func BenchmarkPages(b *testing.B) {
	const made = 20
	for _, size := range []int{4_000, 10_000, 100_000} {
		w := worldtest.New(b)
		s := w.LiveStore("Dar Alward", worldtest.Policy("", "1h"))
		var cart fakesalla.Cart
		for n := range made {
			shopper := s.NewShopper("Sara")
			if cart = s.Abandon(fakesalla.Cart{Shopper: shopper}); n%4 > 0 {
				s.Grant(shopper)
			}
		}
		w.Pass(2 * time.Hour)
		w.Deliver(s.CartPurchased(cart))
		w.Settle()
		w.Config.Poll = time.Hour
		w.Restart()
		if _, err := w.Pool.Exec(b.Context(), copyCarts, size/made); err != nil {
			b.Fatal(err)
		}
		if _, err := w.Pool.Exec(b.Context(), `VACUUM ANALYZE`); err != nil {
			b.Fatal(err)
		}
		owner := w.SignIn(s.Key("owner"), "ar")
		owner.Get(s.Page("")) // the first visit counts a large store's figures
		for _, page := range []struct {
			name string
			ask  func() world.Reply
		}{
			{"home", func() world.Reply { return owner.Get(s.Page("")) }},
			{"list", func() world.Reply { return owner.Get(s.Page("/carts")) }},
			{"filtered", func() world.Reply { return owner.Get(s.Page("/carts?reason=no_consent&until=2026-12-20")) }},
			{"search", func() world.Reply { return owner.Post(s.Page("/carts"), url.Values{"q": {cart.Shopper.Phone}}) }},
		} {
			b.Run(fmt.Sprint(page.name, "/", size), func(b *testing.B) {
				for b.Loop() {
					if reply := page.ask(); reply.Status != http.StatusOK {
						b.Fatal(reply.Status)
					}
				}
			})
		}
	}
}

// copyStore multiplies the one store, with its stored figures.
const copyStore = `
	WITH copies AS (SELECT '-' || n AS suffix FROM generate_series(1, $1 - 1) n),
	new_stores AS (
		INSERT INTO stores SELECT copy.* FROM stores s, copies, jsonb_populate_record(s, jsonb_build_object('id', id || suffix)) copy
	)
	INSERT INTO recent_figures SELECT store_id || suffix, counted_at, figures FROM recent_figures, copies`

func BenchmarkPagesOfAThousandStores(b *testing.B) {
	w := worldtest.New(b)
	s := w.LiveStore("Dar Alward", "")
	w.Config.Poll = time.Hour
	w.Restart()
	host := w.SignIn(w.Config.AdminToken, "ar")
	host.Get(s.Page(""))
	if _, err := w.Pool.Exec(b.Context(), copyStore, 1000); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if reply := host.Get("/fleet"); reply.Status != http.StatusOK {
			b.Fatal(reply.Status)
		}
	}
}
