package world

import (
	"encoding/json"
	"net/http"
	"regexp"
	"time"

	"github.com/awda/awda/internal/cartview"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// CartView is a cart as Awda's API shows it. It is zero for an unknown cart.
type CartView struct {
	State, Reason string
	PolicyVersion int `json:"policy_version"`
	Arm, Order    string
	Messages      []MessageView
	History       []ChangeView
	Clicks        []ClickView

	WaitingFor shop.WaitCause `json:"waiting_for"`
	LostTo     shop.WaitCause `json:"lost_to"`
	Waits      []workflow.Wait
	Passed     []cartview.PassedStep `json:"passed_steps"`
}

// ClickView is a visit to a message's cart link.
type ClickView struct {
	Attempt   int
	Suspicion string
}

// MessageView is one of a cart's messages.
type MessageView struct {
	Step                    int
	Channel, Status, Reason string
	Outcome                 string
	Stale                   bool
	History                 []ChangeView
}

// ChangeView is an entry of a history.
type ChangeView struct {
	At                   time.Time
	From, To, Reason     string
	Actor, Trigger, Note string
	PolicyVersion        int `json:"policy_version"`
	Read                 int
	Facts                json.RawMessage
}

// View asks Awda about a cart.
func (s *Store) View(cart fakesalla.Cart) CartView {
	s.World.Host.Helper()
	reply := s.World.Call(http.MethodGet, s.pathOf(cart.ID), "")
	if reply.Status == http.StatusNotFound {
		return CartView{}
	}
	if reply.Status != http.StatusOK {
		s.World.Host.Fatalf("cart %s: %d %s", cart.ID, reply.Status, reply.Body)
	}
	return Decode[CartView](s.World, reply)
}

var linkPattern = regexp.MustCompile(`https?://\S+?(/[cu]/)\w+`)

// CartLink returns the link that leads from a message back to the cart.
func (w *World) CartLink(message fakeproviders.Attempt) string {
	w.Host.Helper()
	if token := message.Template.ButtonToken; token != "" {
		return w.URL() + "/c/" + token
	}
	return w.link(message, "/c/")
}

// UnsubscribeLink returns the link by which a message's recipient opts out.
func (w *World) UnsubscribeLink(message fakeproviders.Attempt) string {
	w.Host.Helper()
	return w.link(message, "/u/")
}

func (w *World) link(message fakeproviders.Attempt, route string) string {
	w.Host.Helper()
	for _, match := range linkPattern.FindAllStringSubmatch(message.Text, -1) {
		if match[1] == route {
			return match[0]
		}
	}
	w.Host.Fatalf("no %s link in %q", route, message.Text)
	return ""
}
