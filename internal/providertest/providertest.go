// Package providertest is the contract that every provider must keep.
package providertest

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/carriers"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/workflow/shop"
)

// Provider connects the contract to one implementation.
type Provider struct {
	// Open opens an account with its stand-in.
	Open func(*carriers.Carriers) *carriers.Account
	// New makes a sender from the account's settings.
	New func(c *carriers.Carriers, settings json.RawMessage) (providers.Sender, error)
	// Secret names the setting that must never show in a result.
	Secret string
}

// Run checks the provider against its stand-in.
func Run(t *testing.T, provider Provider) {
	t.Helper()
	run := func(checks map[string]func(*rig)) {
		for name, check := range checks {
			t.Run(name, func(t *testing.T) { check(newRig(t, provider)) })
		}
	}
	run(map[string]func(*rig){
		"an accepted message arrives intact":     accepted,
		"busy is retry":                          busy,
		"a bad recipient is unreachable":         badRecipient,
		"a revoked credential is reported":       revoked,
		"a server error is unknown":              serverError,
		"a drop after acceptance is unknown":     dropped,
		"a timeout after acceptance is unknown":  timedOut,
		"cancelling after acceptance is unknown": cancelled,
		"a refused connection is retry":          refusedConnection,
		"a context that is done sends nothing":   doneContext,
		"concurrent messages each arrive once":   concurrent,
	})
	if _, ok := newRig(t, provider).sender.(providers.Finder); ok {
		run(map[string]func(*rig){
			"a lookup follows a message":     followed,
			"a failed lookup proves nothing": failedLookup,
		})
	}
}

// rig is one sender on one fresh account.
type rig struct {
	*testing.T
	carriers *carriers.Carriers
	account  *carriers.Account
	sender   providers.Sender
	secret   string
}

func newRig(t *testing.T, provider Provider) *rig {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	c, err := carriers.Start()
	must(err)
	t.Cleanup(func() { must(c.Close()) })
	r := &rig{T: t, carriers: c, account: provider.Open(c)}
	r.sender, err = provider.New(c, r.account.Settings())
	must(err)
	var settings map[string]json.RawMessage
	must(json.Unmarshal(r.account.Settings(), &settings))
	must(json.Unmarshal(settings[provider.Secret], &r.secret))
	return r
}

// message returns a message to the nth shopper.
func (r *rig) message(n int) providers.Message {
	to := fmt.Sprintf("+9665500%05d", n)
	if r.account.Channel == shop.Email {
		to = fmt.Sprintf("shopper%d@example.com", n)
	}
	return providers.Message{
		Reference:      fmt.Sprintf("9%017d", n),
		To:             shop.Address(to),
		Language:       shop.Arabic,
		StoreName:      "متجر التمور",
		Subject:        "نسيت شيئًا؟",
		Text:           "أهلًا نورة 🌴\n.\nسلتك بـ ١٢٠ ر.س + خصم 5% & شحن=0\nhttps://example.com/c/x?a=1&b=2",
		UnsubscribeURL: "https://example.com/u/x",
	}
}

func (r *rig) send(ctx context.Context, message providers.Message, want providers.Outcome) providers.Result {
	r.Helper()
	result := r.sender.Send(ctx, message)
	r.judge(result, message, want)
	if result.Code == "" && want != providers.Accepted {
		r.Errorf("%v came without a cause", result.Outcome)
	}
	return result
}

// sendMeeting sends a message that the carrier answers with reply.
func (r *rig) sendMeeting(reply carriers.Reply, message providers.Message, want providers.Outcome) {
	r.Helper()
	r.account.Script(message.To, carriers.Behaviour{Reply: reply})
	r.send(r.Context(), message, want)
}

func (r *rig) find(message providers.Message, want providers.Outcome) providers.Result {
	r.Helper()
	result := r.sender.(providers.Finder).Find(r.Context(), message)
	r.judge(result, message, want)
	return result
}

func (r *rig) judge(result providers.Result, message providers.Message, want providers.Outcome) {
	r.Helper()
	if result.Outcome != want {
		r.Errorf("got %v (%s), want %v", result.Outcome, result.Code, want)
	}
	for _, private := range []string{r.secret, strings.TrimPrefix(string(message.To), "+")} {
		if strings.Contains(result.Code+result.ProviderID, private) {
			r.Errorf("%+v reveals %q", result, private)
		}
	}
}

func (r *rig) saw(attempts, accepted int) {
	r.Helper()
	if got := len(r.account.Attempts()); got != attempts || r.account.Count() != accepted {
		r.Fatalf("the carrier saw %d attempts and accepted %d, want %d and %d", got, r.account.Count(), attempts, accepted)
	}
}

func accepted(r *rig) {
	message := r.message(1)
	if r.send(r.Context(), message, providers.Accepted).ProviderID == "" {
		r.Error("no provider id")
	}
	r.saw(1, 1)
	got := r.account.Attempts()[0]
	if got.To != message.To || got.Text != message.Text || got.Reference != message.Reference {
		r.Errorf("sent %+v, received %+v", message, got)
	}
	if r.account.Channel == shop.Email && got.Subject != message.Subject {
		r.Errorf("subject %q, want %q", got.Subject, message.Subject)
	}
}

func busy(r *rig) {
	r.sendMeeting(carriers.Busy, r.message(1), providers.Retry)
	r.saw(1, 0)
	r.send(r.Context(), r.message(1), providers.Accepted)
	r.saw(2, 1)
}

func badRecipient(r *rig) {
	r.sendMeeting(carriers.BadRecipient, r.message(1), providers.Unreachable)
	r.saw(1, 0)
}

func revoked(r *rig) {
	r.account.Revoke()
	r.send(r.Context(), r.message(1), providers.BadCredential)
	r.saw(1, 0)
}

func serverError(r *rig) {
	r.sendMeeting(carriers.ServerError, r.message(1), providers.Unknown)
	r.saw(1, 0)
}

func dropped(r *rig) {
	// It is on a reused connection that HTTP clients repeat a request.
	r.send(r.Context(), r.message(1), providers.Accepted)
	r.sendMeeting(carriers.AcceptAndDrop, r.message(2), providers.Unknown)
	r.saw(2, 2)
}

func timedOut(r *rig) {
	r.account.Script(r.message(1).To, carriers.Behaviour{Reply: carriers.AcceptAndHang})
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	r.send(ctx, r.message(1), providers.Unknown)
	r.saw(1, 1)
}

func cancelled(r *rig) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	r.account.Script(r.message(1).To, carriers.Behaviour{Reply: carriers.AcceptAndHang, During: cancel})
	r.send(ctx, r.message(1), providers.Unknown)
	r.saw(1, 1)
}

func refusedConnection(r *rig) {
	if err := r.carriers.Close(); err != nil {
		r.Fatal(err)
	}
	r.send(r.Context(), r.message(1), providers.Retry)
}

func doneContext(r *rig) {
	r.send(r.Context(), r.message(1), providers.Accepted) // leaves a connection ready
	ctx, cancel := context.WithCancel(r.Context())
	cancel()
	r.send(ctx, r.message(2), providers.Retry)
	r.saw(1, 1)
}

func concurrent(r *rig) {
	const shoppers = 32
	var sends sync.WaitGroup
	for n := range shoppers {
		sends.Go(func() { r.send(r.Context(), r.message(n), providers.Accepted) })
	}
	sends.Wait()
	r.saw(shoppers, shoppers)
	for n := range shoppers {
		if got := r.account.Received(r.message(n).To); len(got) != 1 || got[0].Reference != r.message(n).Reference {
			r.Errorf("shopper %d received %+v", n, got)
		}
	}
}

func followed(r *rig) {
	message := r.message(1)
	r.find(message, providers.Unknown)
	r.account.OnAttempt(func(carriers.Attempt) carriers.Behaviour {
		return carriers.Behaviour{Reply: carriers.AcceptAndDrop, Hidden: true}
	})
	r.send(r.Context(), message, providers.Unknown)
	r.find(message, providers.Unknown)

	for status, want := range map[carriers.Status]providers.Outcome{
		carriers.Sent:      providers.Accepted,
		carriers.Delivered: providers.Delivered,
		carriers.Failed:    providers.Unreachable,
	} {
		r.account.Reveal(message.To, status)
		if got, id := r.find(message, want).ProviderID, r.account.Attempts()[0].ID; got != id {
			r.Errorf("provider id %q, want %q", got, id)
		}
	}
	r.find(r.message(2), providers.Unknown)
	r.saw(1, 1)
}

func failedLookup(r *rig) {
	r.send(r.Context(), r.message(1), providers.Accepted)
	r.account.Revoke()
	r.find(r.message(1), providers.Unknown)
	if got := r.account.Lookups(); got != 1 {
		r.Errorf("the carrier saw %d lookups, want 1", got)
	}
	if err := r.carriers.Close(); err != nil {
		r.Fatal(err)
	}
	r.find(r.message(1), providers.Unknown)
}
