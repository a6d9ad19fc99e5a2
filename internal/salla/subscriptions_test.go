package salla_test

import (
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

const hookURL = "https://awda.example.com/webhooks/salla"

func TestNeededEventsAreOfferedAndUnderstood(t *testing.T) {
	dates := connect(t)
	offered, err := dates.client.OfferedEvents(t.Context(), store)
	if err != nil {
		t.Fatal(err)
	}
	assert.Equal(t, "offered", offered, fakesalla.DefaultEvents())
	data := with(fullCart, `{"order":`+fullOrder+`}`)
	for _, spellings := range dates.client.NeededEvents() {
		if !slices.Contains(offered, spellings[0]) {
			t.Errorf("%s is not on offer", spellings[0])
		}
		for _, name := range spellings {
			decode[shop.Event](t, delivery(name, data))
		}
	}
}

func TestSubscribeAddsAndCorrects(t *testing.T) {
	const otherURL = "https://other.example.com/hook"
	dates := connect(t)
	var others []shop.Subscription
	for range 60 {
		dates.PutHook(fakesalla.Hook{Event: "abandoned.cart", URL: otherURL, Version: 1})
		others = append(others, shop.Subscription{Event: "abandoned.cart", URL: otherURL})
	}
	dates.PutHook(fakesalla.Hook{Event: "abandoned.cart", URL: hookURL, Rule: "total > 50"})
	dates.PutHook(fakesalla.Hook{Event: "order.created", URL: hookURL, Version: 1})
	dates.RemoveHook(dates.PutHook(fakesalla.Hook{Event: "order.status.updated", URL: hookURL}).ID)
	expect := func(sound bool, events ...string) {
		t.Helper()
		want := slices.Clone(others)
		for _, event := range events {
			want = append(want, shop.Subscription{Event: event, URL: hookURL, Usable: sound})
		}
		got, err := dates.client.Subscriptions(t.Context(), store)
		if err != nil {
			t.Fatal(err)
		}
		assert.Equal(t, "subscriptions", got, want)
	}
	events := []string{"abandoned.cart", "order.created", "order.status.updated"}
	expect(false, events[:2]...)
	for _, event := range events {
		if err := dates.client.Subscribe(t.Context(), store, event, hookURL); err != nil {
			t.Fatal(err)
		}
	}
	expect(true, events...)
}

func TestSubscribeSendsNoSecret(t *testing.T) {
	client := clientOf(t, new(books), func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.Equal(t, "type", r.Header.Get("Content-Type"), "application/json")
		assert.Equal(t, "body", string(body), `{"name":"Awda","event":"order.created","url":"`+hookURL+`","version":2,"rule":null,`+
			`"headers":[{"key":"Awda-Hook","value":"mark"}]}`)
		replying(200, succeeded(`{}`))(w, r)
	})
	if err := client.Subscribe(t.Context(), store, "order.created", hookURL); err != nil {
		t.Error(err)
	}
}

func TestSubscribeRefused(t *testing.T) {
	dates := connect(t)
	dates.OfferEvents("order.created")
	for event, url := range map[string]string{"order.created": "https://test.example.com", "abandoned.cart": hookURL} {
		if err := dates.client.Subscribe(t.Context(), store, event, url); err == nil || !strings.Contains(err.Error(), "must be public") {
			t.Errorf("%s at %s: got %v, want advice", event, url, err)
		}
	}
	dates.OnCall(func(fakesalla.Call) *fakesalla.Fault { return &fakesalla.Fault{} })
	if err := dates.client.Subscribe(t.Context(), store, "order.created", hookURL); err == nil {
		t.Error("a server error was taken for success")
	}
	dates.grant.Scopes = []string{"webhooks.read"}
	if err := dates.client.Subscribe(t.Context(), store, "order.created", hookURL); !errors.Is(err, shop.ErrNoScope) {
		t.Errorf("with leave only to read: %v", err)
	}
	assert.Equal(t, "hooks", len(dates.Hooks()), 0)
}

func TestWebhookListsAreWholeOrFail(t *testing.T) {
	for name, body := range map[string]string{
		"endless":       `{"success":true,"data":[{"event":"order.created"}],"pagination":{"next":"/more"}}`,
		"wrongly empty": `{"success":true,"data":[],"pagination":{"total":4}}`,
		"bad row":       succeeded(`[7]`),
		"no list":       succeeded(`null`),
	} {
		if got, err := clientOf(t, new(books), replying(200, body)).Subscriptions(t.Context(), store); err == nil {
			t.Errorf("%s: got %v, want an error", name, got)
		}
	}
	if got, err := clientOf(t, new(books), replying(200, succeeded(`null`))).OfferedEvents(t.Context(), store); err == nil {
		t.Errorf("got events %v, want an error", got)
	}
}
