package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/awda/awda/shop"
)

// SubscriptionAPI manages the webhooks that are registered with a store. It has no way to change or remove one at
// another URL, so other apps' webhooks are safe. Without the scope, its calls fail with shop.ErrNoScope.
type SubscriptionAPI interface {
	// NeededEvents lists each event that Awda needs, by its spellings in order of preference.
	NeededEvents() [][]string
	// HelpfulEvents lists those that Awda subscribes to if it can, and otherwise does without.
	HelpfulEvents() []string
	OfferedEvents(ctx context.Context, store shop.StoreID) ([]string, error)
	Subscriptions(ctx context.Context, store shop.StoreID) ([]shop.Subscription, error)
	Subscribe(ctx context.Context, store shop.StoreID, event, url string) error
}

// Subscriptions is the result of comparing a store's webhooks with those needed.
// It is stored as JSON.
type Subscriptions struct {
	CheckedAt time.Time      `json:"checked_at"`
	NoScope   bool           `json:"no_scope,omitempty"` // the store does not let Awda see or make them
	Events    []Subscription `json:"events,omitempty"`
}

// Subscription is one event that Awda needs or is helped by.
type Subscription struct {
	Event    string            `json:"event"`
	Found    SubscriptionState `json:"found"`
	Optional bool              `json:"optional,omitempty" doc:"Awda can do without it, so its lack raises no alert."`
	Mended   bool              `json:"mended,omitempty"`
	Problem  shop.Explanation  `json:"problem,omitzero"` // why repairing it failed
}

// SubscriptionState says how the store's webhook for a needed event was set up when it was checked.
type SubscriptionState string

// The states of a subscription. All but the first count as drift.
const (
	InPlace       SubscriptionState = "in_place"
	Missing       SubscriptionState = "missing"
	Misconfigured SubscriptionState = "unsound" // an old version, or filtered by a rule
	NotOffered    SubscriptionState = "not_offered"
)

// Drift describes what is still wrong, and is zero if nothing is.
func (s Subscriptions) Drift() shop.Explanation {
	var wrong []shop.Explanation
	for _, e := range s.Events {
		if e.Found != InPlace && !e.Mended && !e.Optional {
			wrong = append(wrong, shop.JoinExplanations(", ", sayDrift(e.Event, e.Found), e.Problem))
		}
	}
	return shop.JoinExplanations("; ", wrong...)
}

// Vanished lists the events whose webhooks the store accepted, or had, and then did not list.
func (s Subscriptions) Vanished() (events []string) {
	for _, e := range s.Events {
		if e.Found == Missing && !e.Mended && e.Problem.IsZero() {
			events = append(events, e.Event)
		}
	}
	return events
}

// InspectSubscriptions compares a store's webhooks with those needed, and changes nothing.
func (r *Reconciler) InspectSubscriptions(ctx context.Context, store shop.StoreID) (Subscriptions, error) {
	outcome := Subscriptions{CheckedAt: r.config.Now()}
	offered, err := r.config.Subscriptions.OfferedEvents(ctx, store)
	var registered []shop.Subscription
	if err == nil {
		registered, err = r.config.Subscriptions.Subscriptions(ctx, store)
		err = shop.CutShort(err)
	}
	if outcome.NoScope = errors.Is(err, shop.ErrNoScope); outcome.NoScope {
		return outcome, nil
	}
	if err != nil {
		return Subscriptions{}, err
	}
	for _, spellings := range r.config.Subscriptions.NeededEvents() {
		outcome.Events = append(outcome.Events, r.inspectEvent(spellings, offered, registered))
	}
	for _, event := range r.config.Subscriptions.HelpfulEvents() {
		if e := r.inspectEvent([]string{event}, offered, registered); e.Found != NotOffered {
			e.Optional = true
			outcome.Events = append(outcome.Events, e)
		}
	}
	return outcome, nil
}

func (r *Reconciler) inspectEvent(spellings, offered []string, registered []shop.Subscription) Subscription {
	result := Subscription{Event: spellings[0], Found: NotOffered}
	if i := slices.IndexFunc(spellings, func(event string) bool { return slices.Contains(offered, event) }); i >= 0 {
		result = Subscription{Event: spellings[i], Found: Missing}
	}
	for _, webhook := range registered {
		switch {
		case webhook.URL != r.config.WebhookURL || !slices.Contains(spellings, webhook.Event):
		case webhook.Usable:
			return Subscription{Event: webhook.Event, Found: InPlace}
		default:
			result = Subscription{Event: webhook.Event, Found: Misconfigured}
		}
	}
	return result
}

// RepairSubscriptions registers what is missing or misconfigured, and records the result.
// If the store's quota runs out it fails with a *shop.ThrottledError, and may be
// called again.
func (r *Reconciler) RepairSubscriptions(ctx context.Context, store shop.StoreID) (Subscriptions, error) {
	outcome, err := r.InspectSubscriptions(ctx, store)
	if err == nil {
		err = shop.CutShort(r.subscribeMissing(ctx, store, &outcome))
	}
	if err != nil {
		return Subscriptions{}, err
	}
	return outcome, r.saveSubscriptions(ctx, store, outcome)
}

func (r *Reconciler) subscribeMissing(ctx context.Context, store shop.StoreID, outcome *Subscriptions) error {
	subscribed := false
	for i, e := range outcome.Events {
		if e.Found != Missing && e.Found != Misconfigured {
			continue
		}
		switch err := r.config.Subscriptions.Subscribe(ctx, store, e.Event, r.config.WebhookURL); {
		case err == nil:
			subscribed = true
		case errors.Is(err, shop.ErrNoScope) && !e.Optional:
			*outcome = Subscriptions{CheckedAt: outcome.CheckedAt, NoScope: true}
			return nil
		case errors.As(err, new(*shop.ThrottledError)):
			return err
		default:
			outcome.Events[i].Problem = shop.Explain(err)
		}
	}
	if !subscribed {
		return nil
	}
	// A platform may treat a second webhook at one URL as an update of the first. So the list is read again to learn what
	// is really in place.
	registered, err := r.config.Subscriptions.Subscriptions(ctx, store)
	if err != nil {
		return err
	}
	for i, e := range outcome.Events {
		inPlace := r.inspectEvent([]string{e.Event}, nil, registered).Found == InPlace
		outcome.Events[i].Mended = inPlace && e.Found != InPlace
		if !inPlace && e.Found == InPlace {
			outcome.Events[i].Found = Missing
		}
	}
	return nil
}
