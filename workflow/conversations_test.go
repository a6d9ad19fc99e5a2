package workflow_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

func TestQuestionThatArrivesWhileTheNextStepIsAtTheGateHoldsIt(t *testing.T) {
	for name, applied := range map[string]bool{"it is applied": true, "it waits in the inbox": false} {
		t.Run(name, func(t *testing.T) {
			f := setUpWhatsApp(t)
			cart := f.abandonOnWhatsApp()
			f.w.Skip(time.Hour)
			await, answer := f.pauseAt(fakesalla.OrderList)
			f.w.Clock.Skip(day)
			await()
			releaseInbox := f.holdInbox()
			f.CallBack(shop.WhatsApp, f.WhatsApp.Replied(phoneOf(cart), "Is size 54 in stock?"))
			if applied {
				releaseInbox()
				f.w.Await("the hold", func() bool { return f.View(cart).WaitingFor == shop.WaitConversation })
			}
			answer()
			f.w.Await("the gate to decide", func() bool { return f.count(`SELECT count(claim) FROM outbox`) == 0 })
			releaseInbox()
			f.w.Skip(time.Hour)
			f.wantSteps(cart, 1)
			assert.Equal(t, "what it waits for", f.View(cart).WaitingFor, shop.WaitConversation)

			f.w.Must(http.MethodPost, f.Path("/conversations/1/close"), "")
			f.wantSteps(cart, 1, 2)
		})
	}
}

func TestQuestionDuringASlowPermitIsSeenByTheSecondLook(t *testing.T) {
	f := setUpWhatsApp(t)
	cart := f.abandonOnWhatsApp()
	f.w.Skip(time.Hour)
	release := f.stallPermit(day)
	f.CallBack(shop.WhatsApp, f.WhatsApp.Replied(phoneOf(cart), "Is size 54 in stock?"))
	release()
	f.w.Settle()
	f.w.Skip(time.Hour)
	f.wantSteps(cart, 1)
}
