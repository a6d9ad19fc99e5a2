package demo

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/shop"
)

// The functions in this file read an outcome from Awda or a stand-in, and put it into words for the story.

func (s *story) mode() string {
	return world.Decode[struct{ Mode string }](s.world, s.world.Must(http.MethodGet, s.store.Path(""), "")).Mode
}

func (s *story) state(cart fakesalla.Cart) string {
	view := s.store.View(cart)
	if view.Reason != "" {
		return fmt.Sprintf("%s (%s)", view.State, view.Reason)
	}
	return cmp.Or(view.State, "not found")
}

func (s *story) messages(cart fakesalla.Cart) string {
	var all []string
	for _, m := range s.store.View(cart).Messages {
		all = append(all, fmt.Sprintf("step %d by %s, %s", m.Step, m.Channel, m.Status))
	}
	return cmp.Or(strings.Join(all, "; "), "none")
}

func (s *story) firstTrigger(cart fakesalla.Cart) string {
	if history := s.store.View(cart).History; len(history) > 0 {
		return history[0].Trigger
	}
	return "nothing"
}

// received counts the SMS and emails that the providers took for a cart's shopper.
func (s *story) received(cart fakesalla.Cart) string {
	texts, emails := s.store.SMS.Received(shop.Address(cart.Shopper.Phone)), s.store.Email.Received(shop.Address(cart.Shopper.Email))
	return fmt.Sprintf("%d SMS, %s", len(texts), count(len(emails), "email"))
}

func (s *story) coupons() string {
	var all []string
	for _, c := range s.store.Coupons() {
		all = append(all, fmt.Sprintf("%s%% off, for %s", c.Amount, count(c.UsageLimit, "use")))
	}
	return cmp.Or(strings.Join(all, "; "), "none")
}

// offers says of each SMS to a cart's shopper whether it has a code that Salla knows.
func (s *story) offers(cart fakesalla.Cart) string {
	var all []string
	for _, message := range s.store.SMS.Received(shop.Address(cart.Shopper.Phone)) {
		if slices.ContainsFunc(s.store.Coupons(), func(c fakesalla.Coupon) bool { return strings.Contains(message.Text, c.Code) }) {
			all = append(all, "an SMS with the code")
		} else {
			all = append(all, "an SMS without")
		}
	}
	return cmp.Or(strings.Join(all, ", "), "nothing")
}

// reminder returns the first message that a cart's shopper got.
func (s *story) reminder(cart fakesalla.Cart) fakeproviders.Attempt {
	received := s.store.Received(cart.Shopper)
	if len(received) == 0 {
		s.world.Host.Fatalf("no reminder reached the shopper, and the cart is %s", s.state(cart))
	}
	return received[0]
}

func (s *story) statusInSalla(cart fakesalla.Cart) string {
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
