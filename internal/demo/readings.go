package demo

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/awda/awda/internal/sandbox/carriers"
	"github.com/awda/awda/internal/sandbox/storefront"
	"github.com/awda/awda/internal/sandbox/world"
)

// Each reading asks Awda or a stand-in, and puts the answer into words.

func (s *story) mode() string {
	return world.Decode[struct{ Mode string }](s.world, s.world.Must(http.MethodGet, s.store.Path(""), "")).Mode
}

func (s *story) state(cart storefront.Cart) string {
	view := s.store.View(cart)
	if view.Reason != "" {
		return fmt.Sprintf("%s (%s)", view.State, view.Reason)
	}
	return cmp.Or(view.State, "not found")
}

func (s *story) messages(cart storefront.Cart) string {
	var all []string
	for _, m := range s.store.View(cart).Messages {
		all = append(all, fmt.Sprintf("step %d by %s, %s", m.Step, m.Channel, m.Status))
	}
	return cmp.Or(strings.Join(all, "; "), "none")
}

// received counts what the providers took for a cart's shopper.
func (s *story) received(cart storefront.Cart) string {
	var texts, emails int
	for _, message := range s.store.Received(cart.Shopper) {
		if string(message.To) == cart.Shopper.Email {
			emails++
		} else {
			texts++
		}
	}
	return fmt.Sprintf("%d SMS, %s", texts, count(emails, "email"))
}

// reminder returns the first message that a cart's shopper got.
func (s *story) reminder(cart storefront.Cart) carriers.Attempt {
	received := s.store.Received(cart.Shopper)
	if len(received) == 0 {
		s.world.Host.Fatalf("no reminder reached the shopper, and the cart is %s", s.state(cart))
	}
	return received[0]
}

func (s *story) statusInSalla(cart storefront.Cart) string {
	reply := s.world.Fetch(http.MethodGet, s.world.Salla.URL()+"/admin/v2/carts/abandoned/"+string(cart.ID), s.store.AccessToken(), "")
	return world.Decode[struct{ Data struct{ Status string } }](s.world, reply).Data.Status
}

func (s *story) metric(name string) string {
	reply := s.world.Fetch(http.MethodGet, s.world.URL()+"/metrics", s.world.Config.AdminToken, "")
	for line := range strings.SplitSeq(reply.Body, "\n") {
		if value, ok := strings.CutPrefix(line, name+" "); ok {
			return value
		}
	}
	return "not reported"
}

func httpStatus(code int) string { return fmt.Sprintf("%d %s", code, http.StatusText(code)) }
