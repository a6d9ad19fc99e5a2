package reconcile_test

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/awda/awda/reconcile"
	"github.com/awda/awda/shop"
)

// webhookList is a store's webhooks, kept in memory.
type webhookList []shop.Subscription

func (*webhookList) HelpfulEvents() []string { return nil }

func (*webhookList) NeededEvents() [][]string {
	return [][]string{{"cart.abandoned"}, {"cart.bought"}, {"order.created"}}
}

func (l *webhookList) OfferedEvents(context.Context, shop.StoreID) ([]string, error) {
	return slices.Concat(l.NeededEvents()...), nil
}

func (l *webhookList) Subscriptions(context.Context, shop.StoreID) ([]shop.Subscription, error) {
	return *l, nil
}

func (l *webhookList) Subscribe(_ context.Context, _ shop.StoreID, event, url string) error {
	*l = append(*l, shop.Subscription{Event: event, URL: url, Usable: true})
	return nil
}

// A webhook counts only if it leads to this installation and delivers events in the form that Awda reads.
func ExampleReconciler_InspectSubscriptions() {
	const ours = "https://awda.example/webhooks"
	reconciler := reconcile.New(reconcile.Config{WebhookURL: ours, Now: time.Now, Subscriptions: &webhookList{
		{Event: "cart.abandoned", URL: ours, Usable: true},
		{Event: "cart.bought", URL: ours, Usable: false},
		{Event: "order.created", URL: "https://another-app.example", Usable: true},
	}})

	found, err := reconciler.InspectSubscriptions(context.Background(), "dates")
	if err != nil {
		fmt.Println(err)
	}
	for _, subscription := range found.Events {
		fmt.Println(subscription.Event, subscription.Found)
	}
	// Output:
	// cart.abandoned in_place
	// cart.bought unsound
	// order.created missing
}
