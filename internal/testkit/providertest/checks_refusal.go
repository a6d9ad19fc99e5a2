package providertest

import (
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/providers"
)

var refusalChecks = checks{
	"an unlisted refusal is a refusal":              unlisted,
	"an account that refuses everything recovers":   recovered,
	"an empty balance is no fault of any shopper's": emptyBalance,
}

func unlisted(r *Rig) {
	message := r.Message(1)
	r.Account.Script(message.To, fakeproviders.Behaviour{Reply: fakeproviders.Unlisted})
	if result := r.Send(message, providers.Rejected); !result.Unexplained() {
		r.Errorf("%+v would not count toward a pause", result)
	}
	r.WantAttempts(1, 0)
}

func recovered(r *Rig) {
	const shoppers = 5
	r.Account.RefuseAll(fakeproviders.Unlisted)
	for n := range shoppers {
		r.Send(r.Message(n), providers.Rejected)
	}
	r.WantAttempts(shoppers, 0)
	r.Account.Recover()
	for n := range shoppers {
		message := r.Message(n)
		message.Reference = providers.NewReference()
		r.Send(message, providers.Accepted)
	}
	r.WantAttempts(2*shoppers, shoppers)
}

func emptyBalance(r *Rig) {
	r.Account.RefuseAll(fakeproviders.NoBalance)
	result := r.Sender.Send(r.Context(), r.Message(1))
	if !result.BlamesAccount() && (result.Outcome != providers.Retry || result.Isolated) {
		r.Errorf("got %+v, want a result that keeps the message for later", result)
	}
	r.Account.Recover()
	r.Send(r.Message(2), providers.Accepted)
	r.WantAttempts(2, 1)
}
