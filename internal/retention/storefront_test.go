package retention_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

func TestErasureTakesOptInsAndRepliesAndALaterCartBringsNoneBack(t *testing.T) {
	w := worldtest.New(t)
	steps := `"steps": [{"after": "0s", "messages": [{"channel": "whatsapp", "text": {"ar": "سلتك بانتظارك."}}]}]`
	s := w.LiveStore("Store", worldtest.Policy(steps))
	s.Patch(`{"storefront_consent": true}`)
	s.ConnectWhatsApp()
	leaving, staying := s.NewShopper("Leaving"), s.NewShopper("Staying")
	for _, shopper := range []fakesalla.Shopper{leaving, staying} {
		s.GrantWhatsApp(shopper)
		s.Abandon(fakesalla.Cart{Shopper: shopper})
		s.Agree(s.NewCart(shopper))
		w.Settle()
		s.CallBack(shop.WhatsApp, s.WhatsApp.Replied(shop.Address(shopper.Phone), "I live on "+shopper.Name+" Street"))
	}
	rows := func() []int {
		w.Settle()
		return []int{worldtest.Rows(w, "opt_ins"), worldtest.Rows(w, "conversation_entries")}
	}
	assert.Equal(t, "opt-ins and replies", rows(), []int{4, 2})

	w.Must(http.MethodPost, s.Path("/shoppers/erase"), `{"address": "`+leaving.Phone+`"}`)
	assert.Equal(t, "after the erasure", rows(), []int{2, 1})
	assert.Equal(t, "where her reply is", tablesContaining(s, "Leaving Street"), nil)

	// Only the read shows whose it is.
	anonymous := s.PutCart(fakesalla.Cart{Shopper: leaving})
	w.Deliver(s.Event("abandoned.cart", json.RawMessage(`{"id": `+string(anonymous.ID)+`}`)))
	w.Settle()
	assert.Equal(t, "the later cart", s.View(anonymous).Reason, "opted_out")
	assert.Equal(t, "after a later cart", rows(), []int{2, 1})
	assert.Equal(t, "where her email address is", tablesContaining(s, leaving.Email), nil)
}

func TestUninstallTakesTheTokenOfAnUnfinishedSignup(t *testing.T) {
	w := worldtest.New(t)
	s, meta := w.LiveStore("Store", ""), w.Providers.Meta
	meta.FailOnce("register")
	dialogue, _ := json.Marshal(meta.SignUp(meta.OpenBusiness()))
	w.Must(http.MethodPost, s.Path("/whatsapp/signup"), string(dialogue))
	assert.Equal(t, "sign-ups", worldtest.Rows(w, "signups"), 1)
	w.Deliver(s.Uninstalled())
	w.Settle()
	assert.Equal(t, "after the uninstall", worldtest.Rows(w, "signups"), 0)
}
