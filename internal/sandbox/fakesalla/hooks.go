package fakesalla

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
)

// Hook is a webhook subscription of any app. The stand-in posts nothing to it; see [Shop.Deliveries].
type Hook struct {
	ID      string
	Name    string
	Event   string
	URL     string
	Version int // 2 by default
	Rule    string
	Headers map[string]string
}

// DefaultEvents lists the events that a new shop offers.
func DefaultEvents() []string {
	return []string{
		"abandoned.cart", "abandoned.cart.update", "abandoned.cart.status.changed", "abandoned.cart.purchased",
		"order.created", "order.updated", "order.status.updated", "customer.updated", "product.created",
		"product.status.updated", "product.price.updated", "product.image.updated", "product.category.updated", "product.deleted",
	}
}

// OfferEvents sets the events that can be subscribed to.
func (s *Shop) OfferEvents(events ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.offered = slices.Clone(events)
}

// Hooks returns the subscriptions, oldest first.
func (s *Shop) Hooks() []Hook {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.hooks)
}

// PutHook adds or replaces a subscription, and returns it with its blanks filled in.
func (s *Shop) PutHook(hook Hook) Hook {
	hook = s.completeHook(hook)
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.hooks, func(h Hook) bool { return h.ID == hook.ID }); i >= 0 {
		s.hooks[i] = hook
	} else {
		s.hooks = append(s.hooks, hook)
	}
	return hook
}

// RemoveHook removes a subscription.
func (s *Shop) RemoveHook(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hooks = slices.DeleteFunc(s.hooks, func(hook Hook) bool { return hook.ID == id })
}

func (s *Shop) completeHook(hook Hook) Hook {
	if hook.ID == "" {
		hook.ID = s.salla.newID(hookIDs)
	}
	hook.Version = cmp.Or(hook.Version, 2)
	return hook
}

func (s *Shop) offeredEvents() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.offered
}

func (s *Shop) eventList(*http.Request) (Call, replyJSON) {
	type eventJSON struct {
		ID    int    `json:"id"`
		Event string `json:"event"`
	}
	rows := []eventJSON{}
	for i, event := range s.offeredEvents() {
		rows = append(rows, eventJSON{i + 1, event})
	}
	return Call{Kind: EventList}, success(rows)
}

func (s *Shop) hookList(r *http.Request) (Call, replyJSON) {
	query := r.URL.Query()
	return Call{Kind: HookList, Page: pageNumber(query)}, paged(s.Hooks(), query, Hook.wire)
}

// subscribe adds a hook, or changes the stated fields of the one with that event and URL.
func (s *Shop) subscribe(r *http.Request) (Call, replyJSON) {
	var asked struct {
		Name, Event, URL string
		Version          int
		Rule             json.RawMessage
		Headers          []struct{ Key, Value string }
	}
	body, err := io.ReadAll(r.Body)
	if err != nil || json.Unmarshal(body, &asked) != nil {
		return Call{Kind: Subscribe}, invalidFields()
	}
	call := Call{Kind: Subscribe, Event: asked.Event}
	if !slices.Contains(s.offeredEvents(), asked.Event) ||
		asked.URL == "" || strings.Contains(asked.URL, "localhost") || strings.Contains(asked.URL, "test.") {
		return call, invalidFields()
	}

	hook := Hook{Event: asked.Event, URL: asked.URL}
	for _, known := range s.Hooks() {
		if known.URL == hook.URL && (known.Event == hook.Event || s.quirks().OneHookPerURL) {
			hook, hook.Event = known, asked.Event
		}
	}
	hook.Name, hook.Version = cmp.Or(asked.Name, hook.Name), cmp.Or(asked.Version, hook.Version)
	if asked.Rule != nil {
		hook.Rule = ""
		if json.Unmarshal(asked.Rule, &hook.Rule) != nil {
			return call, invalidFields()
		}
	}
	if asked.Headers != nil {
		hook.Headers = map[string]string{}
	}
	for _, header := range asked.Headers {
		hook.Headers[header.Key] = header.Value
	}
	hook = s.completeHook(hook)
	reply := success(hook.wire())
	reply.commit = func() { s.PutHook(hook) }
	return call, reply
}

type hookJSON struct {
	ID      numeral           `json:"id"`
	Name    string            `json:"name"`
	Event   string            `json:"event"`
	URL     string            `json:"url"`
	Version int               `json:"version"`
	Rule    *string           `json:"rule"`
	Headers map[string]string `json:"headers"`
}

func (h Hook) wire() hookJSON {
	row := hookJSON{ID: numeral(h.ID), Name: h.Name, Event: h.Event, URL: h.URL, Version: h.Version, Headers: h.Headers}
	if h.Rule != "" {
		row.Rule = &h.Rule
	}
	return row
}
