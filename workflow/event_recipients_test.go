package workflow_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

const (
	userID       = "SA.10000000000000000001"
	parentUserID = "SA.ENT.10000000000000000001"
)

var (
	username    = fakeproviders.Identity{User: userID, ParentUser: parentUserID}
	otherNumber = fakeproviders.Identity{Number: "966559999999"}
)

// remindOnWhatsApp sends the first of two reminders to a shopper whom WhatsApp knows by other ids.
func (f fixture) remindOnWhatsApp(identity fakeproviders.Identity, behaviours ...fakeproviders.Behaviour) fakesalla.Cart {
	f.t.Helper()
	cart := f.abandonOnWhatsApp()
	f.WhatsApp.SetIdentity(phoneOf(cart), identity)
	f.WhatsApp.Script(phoneOf(cart), behaviours...)
	f.w.Skip(time.Hour)
	return cart
}

func (f fixture) wantOptedOutByReply(cart fakesalla.Cart) {
	f.t.Helper()
	f.wantState(cart, "suppressed opted_out")
	if got := f.ledger(phoneOf(cart)); !got.OptedOut || !strings.Contains(fmt.Sprint(got.Records), "Replied: STOP") {
		f.t.Errorf("the ledger has %+v, want an opt-out by reply", got)
	}
	f.w.Pass(2 * day)
	f.wantSteps(cart, 1)
}

// Field case: STOP comes from an id that is not the number. It comes while the second step
// is at the gate, and stays in the inbox until the gate has decided.
func TestStopUnderWhatsAppsOwnID(t *testing.T) {
	t.Parallel()
	byReceipt := func(f fixture, cart fakesalla.Cart) { f.receipts(f.WhatsApp, f.lastTo(cart), fakeproviders.Delivered) }
	byAnswer := func(fixture, fakesalla.Cart) {}
	byMessage := func(f fixture, cart fakesalla.Cart) {
		f.CallBack(shop.WhatsApp, f.WhatsApp.WrittenBy(fakeproviders.Identity{Number: cart.Shopper.Phone[1:], User: userID}, "Hello"))
	}
	for name, c := range map[string]struct {
		known, from fakeproviders.Identity
		tie         func(fixture, fakesalla.Cart)
	}{
		"a receipt's user id":             {username, fakeproviders.Identity{User: userID}, byReceipt},
		"a receipt's parent user id":      {username, fakeproviders.Identity{User: "SA.2", ParentUser: parentUserID}, byReceipt},
		"a message's user id":             {fakeproviders.Identity{}, fakeproviders.Identity{User: userID}, byMessage},
		"the answer's other number":       {otherNumber, otherNumber, byAnswer},
		"the answer's number, undialable": {fakeproviders.Identity{Number: "99912345"}, fakeproviders.Identity{Number: "99912345"}, byAnswer},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUpWhatsApp(t)
			bystander, cart := f.abandonOnWhatsApp(), f.remindOnWhatsApp(c.known)
			c.tie(f, cart)
			f.Patch(`{"paused": true}`)
			f.w.Skip(day)

			releaseInbox := f.holdInbox()
			f.CallBack(shop.WhatsApp, f.WhatsApp.WrittenBy(c.from, "STOP"))
			f.Patch(`{"paused": false}`)
			f.awaitRefusal(cart)
			f.w.Await("the bystander's second step", func() bool { return len(f.Received(bystander.Shopper)) == 2 })
			releaseInbox()
			f.wantOptedOutByReply(cart)
		})
	}
}

func TestStopThatComesBeforeItsIDIsTied(t *testing.T) {
	t.Parallel()
	for name, identity := range map[string]fakeproviders.Identity{"user id": username, "other number": otherNumber} {
		t.Run(name, func(t *testing.T) {
			f := setUpWhatsApp(t)
			cart := f.remindOnWhatsApp(identity, acceptedUnheard)
			f.CallBack(shop.WhatsApp, f.WhatsApp.WrittenBy(identity, "STOP"))
			f.w.Pass(30 * time.Minute)
			f.receipts(f.WhatsApp, f.lastTo(cart), fakeproviders.Delivered)
			f.wantOptedOutByReply(cart)
		})
		t.Run(name+" in one callback", func(t *testing.T) {
			f := setUpWhatsApp(t)
			cart := f.remindOnWhatsApp(identity, acceptedUnheard)
			stop, receipt := f.WhatsApp.WrittenBy(identity, "STOP"), f.WhatsApp.Receipt(f.lastTo(cart), fakeproviders.Sent)
			f.CallBack(shop.WhatsApp, f.WhatsApp.Batch(stop, receipt))
			f.wantOptedOutByReply(cart)
		})
	}
}

func TestStopHoldsWhileTheReceiptThatTiesItWaitsToo(t *testing.T) {
	f := setUpWhatsApp(t)
	cart := f.remindOnWhatsApp(username)
	releaseInbox := f.holdInbox()
	f.CallBack(shop.WhatsApp, f.WhatsApp.Receipt(f.lastTo(cart), fakeproviders.Sent), f.WhatsApp.WrittenBy(username, "STOP"))
	f.w.Clock.Skip(day)
	f.w.Await("the second step to be queued", func() bool { return len(f.View(cart).Messages) == 2 })
	f.awaitRefusal(cart)
	releaseInbox()
	f.wantOptedOutByReply(cart)
}

func TestMarketingStoppedUnderAUserID(t *testing.T) {
	f := setUpWhatsApp(t)
	cart := f.remindOnWhatsApp(username)
	f.receipts(f.WhatsApp, f.lastTo(cart), fakeproviders.Delivered)
	f.CallBack(shop.WhatsApp, f.WhatsApp.StoppedMarketing(phoneOf(cart)))
	f.wantState(cart, "suppressed opted_out")
}

func TestConsentAfterAnUntiedStopOverrulesIt(t *testing.T) {
	f := setUpWhatsApp(t)
	shopper := f.Consenting("Sara")
	f.CallBack(shop.WhatsApp, f.WhatsApp.WrittenBy(username, "STOP"))
	f.w.Skip(time.Hour)
	f.w.Must(http.MethodPost, f.Path("/consents"), fmt.Sprintf(
		`{"records": [{"address": %q, "channel": "whatsapp", "status": "granted", "source": "checkout", "evidence": "A box", "at": %q}]}`,
		shopper.Phone, f.w.Clock.Now().Format(time.RFC3339)))
	f.WhatsApp.SetIdentity(shop.Address(shopper.Phone), username)
	cart := f.abandonAs(shopper)
	f.w.Skip(time.Hour)
	f.receipts(f.WhatsApp, f.lastTo(cart), fakeproviders.Delivered)
	f.w.Pass(day)
	f.wantSteps(cart, 1, 2)
}

func TestIDsAreKeptHashedForRecipientsOnlyUntilTheyAreErased(t *testing.T) {
	f := setUpWhatsApp(t)
	cart := f.remindOnWhatsApp(username)
	f.receipts(f.WhatsApp, f.lastTo(cart), fakeproviders.Delivered, fakeproviders.Read)
	f.CallBack(shop.WhatsApp, f.WhatsApp.WrittenBy(username, "Is it in stock?"),
		f.WhatsApp.WrittenBy(fakeproviders.Identity{Number: "966559999999", User: "SA.stranger"}, "Hello"))
	f.w.Settle()
	kept := f.count(`SELECT count(*) FROM recipient_ids`)
	plain := f.count(`SELECT count(*) FROM recipient_ids r WHERE r::text LIKE '%SA.%'`)
	if replies := f.count(`SELECT count(*) FROM conversation_entries`); kept != 2 || plain != 0 || replies != 1 {
		t.Errorf("%d ids are kept, %d of them in clear, and %d replies; want 2, 0 and 1", kept, plain, replies)
	}
	people, err := db.Collect(t.Context(), f.w.Pool, pgx.RowTo[shop.Identifier], `SELECT identifier FROM cart_people`)
	if err != nil {
		t.Fatal(err)
	}
	listed, err := workflow.New(workflow.Config{Pool: f.w.Pool}).RecipientIDs(t.Context(), f.StoreID(), people...)
	if err != nil || len(listed) != 2 || listed[0].Kind != shop.RecipientParentUser || listed[1].Kind != shop.RecipientUser {
		t.Errorf("the shopper's ids are listed as %+v, %v", listed, err)
	}

	f.w.Must(http.MethodPost, f.Path("/shoppers/erase"), fmt.Sprintf(`{"address": %q}`, cart.Shopper.Phone))
	f.CallBack(shop.WhatsApp, f.WhatsApp.WrittenBy(fakeproviders.Identity{Number: cart.Shopper.Phone[1:], User: userID}, "Thanks"))
	if f.w.Settle(); f.count(`SELECT count(*) FROM recipient_ids`) != 0 {
		t.Error("an erased shopper's ids are kept")
	}
}
