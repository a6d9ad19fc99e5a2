package demo

import (
	"slices"
	"strings"
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/shop"
)

// phone is what the visitor's shopper has done with her phone since she left her cart.
type phone struct {
	written []bubble
	read    int // how many of the messages that she received
}

// bubble is a message on her phone.
type bubble struct {
	At              time.Time // by the wall clock
	Text            string
	Own, OnWhatsApp bool
}

// reply has the shopper write back on the channel that last reached her.
func (p *playground) reply(text string) {
	received := p.store.Received(p.cart.Shopper)
	if text = strings.TrimSpace(text); text == "" || len(received) == 0 {
		return
	}
	account := p.store.SMS
	if onWhatsApp(received[len(received)-1]) {
		account = p.store.WhatsApp
	}
	p.phone.written = append(p.phone.written, bubble{At: time.Now(), Text: text, Own: true})
	p.store.CallBack(account.Channel, account.Replied(shop.Address(p.cart.Shopper.Phone), text))
}

// readPhone returns what the phone shows, and has WhatsApp report that the new answers among it were read.
func (p *playground) readPhone() []bubble {
	bubbles, received := slices.Clone(p.phone.written), p.store.Received(p.cart.Shopper)
	for i, message := range received {
		bubbles = append(bubbles, bubble{At: message.At, Text: message.Text, OnWhatsApp: onWhatsApp(message)})
		if message.FreeText && i >= p.phone.read {
			confirmAnswer(p.store, message)
		}
	}
	p.phone.read = len(received)
	slices.SortFunc(bubbles, func(a, b bubble) int { return a.At.Compare(b.At) })
	return bubbles
}

func onWhatsApp(message fakeproviders.Attempt) bool {
	return message.FreeText || message.Template.Name != ""
}
