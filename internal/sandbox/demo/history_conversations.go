package demo

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/awda/awda/internal/message/picture"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/shop"
)

const (
	deliveryQuestion = "السلام عليكم، توصلون لأبها؟"                   // "Do you deliver to Abha?"
	deliveryAnswer   = "وعليكم السلام، نعم نوصل لكل المدن خلال يومين." // "Yes, to every city within two days."
	sizeQuestion     = "عندكم من هذا حجم أكبر؟"                        // "Do you have this in a larger size?"
)

// converse gives the store two conversations. One shopper is answered and buys, and another still waits.
func (m *month) converse() {
	w := m.World
	var reminded []fakesalla.Cart // on WhatsApp, the newest first
	for _, v := range slices.Backward(m.open) {
		if slices.ContainsFunc(m.Received(v.Shopper), onWhatsApp) {
			reminded = append(reminded, v.Cart)
		}
	}
	if len(reminded) < 2 {
		w.Host.Fatalf("only %d open carts were reminded on WhatsApp", len(reminded))
	}
	write := func(cart fakesalla.Cart, content fakeproviders.Content) {
		m.CallBack(shop.WhatsApp, m.WhatsApp.Wrote(shop.Address(cart.Shopper.Phone), content))
		w.Settle()
	}
	answer := fmt.Sprintf(`{"text": %q}`, deliveryAnswer)
	w.Must(http.MethodPost, m.Path("/saved-replies"), answer)

	write(reminded[0], fakeproviders.Text(deliveryQuestion))
	w.Skip(4 * time.Minute)
	open := world.Decode[struct{ Conversations []struct{ ID string } }](w, w.Must(http.MethodGet, m.Path("/conversations"), ""))
	w.Must(http.MethodPost, m.Path("/conversations/"+open.Conversations[0].ID+"/messages"), answer)
	w.Settle()
	received := m.Received(reminded[0].Shopper)
	confirmAnswer(m.Store, received[len(received)-1])
	w.Skip(6 * time.Minute)
	m.checkOut(reminded[0])

	write(reminded[1], fakeproviders.File("image", "image/jpeg", picture.Example, sizeQuestion))
}

// confirmAnswer has WhatsApp report that an answer was sent and read.
func confirmAnswer(s *world.Store, answer fakeproviders.Attempt) {
	s.CallBack(shop.WhatsApp, s.WhatsApp.Receipt(answer, fakeproviders.Sent), s.WhatsApp.Receipt(answer, fakeproviders.Read))
}
