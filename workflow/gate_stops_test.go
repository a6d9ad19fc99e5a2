package workflow_test

import (
	"net/http"
	"testing"
	"time"
)

// An import takes no person's lock, and the inbox, which would apply it to the cart, is held.
func TestChannelBarredDuringAStalledPermit(t *testing.T) {
	f := setUp(t, oneStep(""), patientCalls)
	cart := f.abandon()
	releaseInbox, release := f.holdInbox(), f.stallPermit(time.Hour)
	f.w.Must(http.MethodPost, f.Path("/consents/imports?channel=sms"), "Phone,Status\n"+cart.Shopper.Phone+",no")
	release()
	f.awaitSecondLook(cart, f.SMS)
	releaseInbox()
	f.w.Pass(time.Hour)
	if f.SMS.Count() != 0 || f.Email.Count() != 1 {
		t.Errorf("%d SMS and %d emails went out, want the email alone", f.SMS.Count(), f.Email.Count())
	}
}
