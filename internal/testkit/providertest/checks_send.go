package providertest

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/providers"
)

var sendChecks = checks{
	"an accepted message arrives intact":     accepted,
	"a busy service sends nothing":           busy,
	"a bad recipient is unreachable":         badRecipient,
	"a revoked credential is reported":       revoked,
	"a server error is unknown":              serverError,
	"a drop after acceptance is unknown":     dropped,
	"a drop before acceptance is unknown":    lost,
	"a timeout sends no second message":      timedOut,
	"cancelling after acceptance is unknown": cancelled,
	"a refused connection is retry":          refusedConnection,
	"a context that is done sends nothing":   doneContext,
	"concurrent messages each arrive once":   concurrent,
	"a check sends nothing":                  checked,
}

func accepted(r *Rig) {
	message := r.Message(1)
	if r.Send(message, providers.Accepted).ProviderID == "" {
		r.Error("no provider id")
	}
	r.WantAttempts(1, 1)
	if got := r.Account.Attempts()[0]; !r.arrivedIntact(got, message) {
		r.Errorf("sent %+v, received %+v", message, got)
	}
}

func busy(r *Rig) {
	r.sendWithReply(fakeproviders.Busy, r.Message(1), providers.Retry)
	r.WantAttempts(1, 0)
	r.Send(r.Message(1), providers.Accepted)
	r.WantAttempts(2, 1)
}

func badRecipient(r *Rig) {
	r.sendWithReply(fakeproviders.BadRecipient, r.Message(1), providers.Unreachable)
	r.WantAttempts(1, 0)
}

func revoked(r *Rig) {
	r.Account.Revoke()
	r.Send(r.Message(1), providers.BadCredential)
	r.WantAttempts(1, 0)
}

func serverError(r *Rig) {
	r.sendWithReply(fakeproviders.ServerError, r.Message(1), providers.Unknown)
	r.WantAttempts(1, 0)
}

func dropped(r *Rig) {
	// It is on a reused connection that HTTP clients repeat a request.
	r.Send(r.Message(1), providers.Accepted)
	r.sendWithReply(fakeproviders.AcceptAndDrop, r.Message(2), providers.Unknown)
	r.WantAttempts(2, 2)
}

func lost(r *Rig) {
	r.Send(r.Message(1), providers.Accepted)
	r.sendWithReply(fakeproviders.LoseAndDrop, r.Message(2), providers.Unknown)
	r.WantAttempts(2, 1)
}

func timedOut(r *Rig) {
	if testing.Short() {
		r.Skip("it waits for a real timeout")
	}
	r.Send(r.Message(2), providers.Accepted) // leaves a connection to reuse
	r.Account.Script(r.Message(1).To, fakeproviders.Behaviour{Reply: fakeproviders.AcceptAndHang})
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	r.sendWithin(ctx, r.Message(1), providers.Unknown)
	r.WantAttempts(2, 2)
}

func cancelled(r *Rig) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	r.Account.Script(r.Message(1).To, fakeproviders.Behaviour{Reply: fakeproviders.AcceptAndHang, During: cancel})
	r.sendWithin(ctx, r.Message(1), providers.Unknown)
	r.WantAttempts(1, 1)
}

func refusedConnection(r *Rig) {
	if err := r.standIns.Close(); err != nil {
		r.Fatal(err)
	}
	r.Send(r.Message(1), providers.Retry)
}

func doneContext(r *Rig) {
	r.Send(r.Message(1), providers.Accepted) // leaves a connection ready
	ctx, cancel := context.WithCancel(r.Context())
	cancel()
	r.sendWithin(ctx, r.Message(2), providers.Retry)
	r.WantAttempts(1, 1)
}

func concurrent(r *Rig) {
	const shoppers = 32
	var sends sync.WaitGroup
	for n := range shoppers {
		sends.Go(func() { r.Send(r.Message(n), providers.Accepted) })
	}
	sends.Wait()
	r.WantAttempts(shoppers, shoppers)
	for n := range shoppers {
		if got := r.Account.Received(r.Message(n).To); len(got) != 1 || !r.arrivedIntact(got[0], r.Message(n)) {
			r.Errorf("shopper %d received %+v", n, got)
		}
	}
}

func checked(r *Rig) {
	check := func(want providers.Outcome) {
		r.Helper()
		r.checkResult(r.Sender.(providers.Checker).Check(r.Context()), r.Message(1), want)
	}
	check(providers.Accepted)
	r.WantAttempts(0, 0)
	r.Account.Revoke()
	check(providers.BadCredential)
	assert.NoError(r.T, r.standIns.Close())
	if got := r.Sender.(providers.Checker).Check(r.Context()); got.Outcome != providers.Retry && got.Outcome != providers.Unknown {
		r.Errorf("without a connection: got %+v", got)
	}
}
