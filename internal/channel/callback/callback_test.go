package callback_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/channel/callback"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// sent is a store with one account, which has just sent its first reminder.
type sent struct {
	*world.Store
	t       *testing.T
	account *fakeproviders.Account
	url     string
	cart    fakesalla.Cart
	message fakeproviders.Attempt
}

func send(t *testing.T, open func(*fakeproviders.Providers) *fakeproviders.Account) sent {
	t.Helper()
	t.Parallel()
	return sendIn(t, worldtest.New(t), open)
}

func sendIn(t *testing.T, w *world.World, open func(*fakeproviders.Providers) *fakeproviders.Account) sent {
	t.Helper()
	s := sent{Store: w.OpenStore("Oud House"), t: t, account: open(w.Providers)}
	s.Install()
	s.Connect(s.account)
	w.Settle()
	s.account.ApproveAll() // of WhatsApp's texts, which the next poll finds
	s.Patch(`{"mode": "live"}`)
	shopper := s.Consenting("Sara")
	s.GrantWhatsApp(shopper)
	s.cart = s.Abandon(fakesalla.Cart{Shopper: shopper})
	w.Pass(time.Hour + time.Minute)
	s.wantStatus("sent")
	s.url, s.message = s.CallbackURL(s.account.Channel), s.account.Attempts()[0]
	return s
}

func (s sent) delivered() fakeproviders.Callback {
	return s.account.Receipt(s.message, fakeproviders.Delivered)
}

func (s sent) post(callback fakeproviders.Callback, want int) {
	s.t.Helper()
	if got := s.World.PostCallback(s.url, callback); got != want {
		s.t.Fatalf("the callback got %d, want %d", got, want)
	}
}

func (s sent) wantStatus(want string) {
	s.t.Helper()
	s.World.Settle()
	if got := s.View(s.cart).Messages; len(got) != 1 || got[0].Status != want {
		s.t.Fatalf("the messages are %+v, want one that is %s", got, want)
	}
}

func (s sent) wantStored(want int) {
	s.t.Helper()
	var got int
	err := s.World.Pool.QueryRow(s.t.Context(), `SELECT count(*) FROM inbox_events WHERE source = $1`, callback.DecoderName).Scan(&got)
	if err != nil || got != want {
		s.t.Fatalf("the inbox has %d notices (%v), want %d", got, err, want)
	}
}

func TestOnlyASignedCallbackCounts(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func(*fakeproviders.Providers) *fakeproviders.Account{
		"whatsapp": (*fakeproviders.Providers).OpenWhatsApp, "twilio": (*fakeproviders.Providers).OpenTwilio,
		"resend": (*fakeproviders.Providers).OpenResend,
	} {
		t.Run(name, func(t *testing.T) {
			s := send(t, open)
			s.post(s.delivered().Forged(), http.StatusUnauthorized)
			s.wantStored(0)

			s.post(s.delivered(), http.StatusOK)
			s.post(s.delivered(), http.StatusOK)
			s.wantStored(1)
			s.wantStatus("delivered")
		})
	}
}

func TestBodyIsLimitedTo3MiB(t *testing.T) {
	s := send(t, (*fakeproviders.Providers).OpenUnifonic)
	for size, want := range map[int]int{3 << 20: http.StatusOK, 3<<20 + 1: http.StatusRequestEntityTooLarge} {
		if got := s.World.Fetch(http.MethodPost, s.url, "", strings.Repeat(" ", size)).Status; got != want {
			t.Errorf("%d bytes got %d, want %d", size, got, want)
		}
	}
	s.wantStored(0)
}

func TestUnknownTokenIsNotFound(t *testing.T) {
	s := send(t, (*fakeproviders.Providers).OpenWhatsApp)
	for _, token := range []string{strings.Repeat("A", 26), "short", "%00" + strings.Repeat("A", 26)} {
		s.url = s.World.URL() + callback.Route + token
		s.post(s.delivered(), http.StatusNotFound)
		if got := s.World.Fetch(http.MethodGet, s.url, "", "").Status; got != http.StatusNotFound {
			t.Errorf("GET with %q got %d", token, got)
		}
	}
	s.wantStored(0)
}

func TestWhatsAppHandshake(t *testing.T) {
	s := send(t, (*fakeproviders.Providers).OpenWhatsApp)
	var settings struct {
		VerifyToken string `json:"verify_token"`
	}
	if err := json.Unmarshal(s.account.Settings(), &settings); err != nil {
		t.Fatal(err)
	}
	const challenge = "<b>1158201444</b>"
	greet := func(at, token string) world.Reply {
		query := url.Values{"hub.mode": {"subscribe"}, "hub.verify_token": {token}, "hub.challenge": {challenge}}
		return s.World.Fetch(http.MethodGet, at+"?"+query.Encode(), "", "")
	}
	reply := greet(s.url, settings.VerifyToken)
	if reply.Status != http.StatusOK || reply.Body != challenge || !strings.HasPrefix(reply.Header.Get("Content-Type"), "text/plain") {
		t.Errorf("got %+v, want the challenge as plain text", reply)
	}
	s.Connect(s.SMS)
	for _, reply := range []world.Reply{greet(s.url, "wrong"), greet(s.url, ""), greet(s.CallbackURL(shop.SMS), settings.VerifyToken)} {
		if reply.Status != http.StatusForbidden || strings.Contains(reply.Body, challenge) {
			t.Errorf("got %+v, want a refusal", reply)
		}
	}
}

func TestReplacedAccountIsStillHeard(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		first func(*fakeproviders.Providers) *fakeproviders.Account
		next  func(sent) *fakeproviders.Account
	}{
		"by itself":           {(*fakeproviders.Providers).OpenWhatsApp, func(s sent) *fakeproviders.Account { return s.account }},
		"by another account":  {(*fakeproviders.Providers).OpenWhatsApp, func(s sent) *fakeproviders.Account { return s.WhatsApp }},
		"by another provider": {(*fakeproviders.Providers).OpenTwilio, func(s sent) *fakeproviders.Account { return s.SMS }},
		"by another number of its app": {
			(*fakeproviders.Providers).OpenWhatsApp, func(s sent) *fakeproviders.Account { return s.World.Providers.OpenWhatsAppBeside(s.account) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := send(t, c.first)
			s.Connect(c.next(s))
			s.post(s.delivered(), http.StatusOK)
			s.wantStatus("delivered")
			s.post(s.account.Replied(s.message.To, "STOP"), http.StatusOK)
			s.World.Settle()
			if reason := s.View(s.cart).Reason; reason != "opted_out" {
				t.Errorf("after a STOP to the old account the cart's reason is %q", reason)
			}
			s.wantStored(2)
		})
	}
}

func TestReplacedAccountCannotSpeakForItsSuccessor(t *testing.T) {
	s := send(t, (*fakeproviders.Providers).OpenWhatsApp)
	s.ConnectWhatsApp()
	shopper := s.NewShopper("Huda")
	s.GrantWhatsApp(shopper)
	s.cart = s.Abandon(fakesalla.Cart{Shopper: shopper})
	s.World.Pass(time.Hour + time.Minute)
	s.post(s.account.Receipt(s.Received(shopper)[0], fakeproviders.Failed), http.StatusOK)
	s.wantStatus("sent")

	s.World.Skip(31 * 24 * time.Hour)
	s.post(s.delivered(), http.StatusUnauthorized)
}

func TestCallbackStaysInItsStore(t *testing.T) {
	ours := send(t, (*fakeproviders.Providers).OpenWhatsApp)
	theirs := sendIn(t, ours.World, (*fakeproviders.Providers).OpenWhatsApp)
	theirs.post(ours.delivered(), http.StatusUnauthorized)
	theirs.post(theirs.account.Receipt(ours.message, fakeproviders.Failed), http.StatusOK)
	theirs.post(theirs.account.Replied(ours.message.To, "STOP"), http.StatusOK)
	ours.wantStatus("sent")
	theirs.wantStatus("sent")
	if state := ours.View(ours.cart).State; state != "dispatched" {
		t.Errorf("the cart is %s", state)
	}
}

func TestUnreadableUpdateCostsItsBatchNothing(t *testing.T) {
	s := send(t, (*fakeproviders.Providers).OpenWhatsApp)
	nameless := s.account.Receipt(fakeproviders.Attempt{}, fakeproviders.Delivered)
	s.post(s.account.Batch(nameless, s.delivered()), http.StatusOK)
	s.wantStatus("delivered")
	if got := s.DeadLetters(); !slices.Equal(got, []string{"whatsapp.unreadable"}) {
		t.Errorf("the dead letters are %q", got)
	}
}
