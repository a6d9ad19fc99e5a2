package providertest

import (
	"maps"
	"slices"
	"strings"

	"github.com/awda/awda/providers"
)

var emailChecks = checks{
	"mail offers one-click unsubscribing": oneClick,
	"replies go where the message says":   repliesTo,
	"text adds no header or recipient":    injected,
}

func oneClick(r *Rig) {
	message := r.Message(1)
	r.Send(message, providers.Accepted)
	r.WantAttempts(1, 1)
	headers := r.Account.Attempts()[0].Headers
	for name, want := range map[string]string{
		"List-Unsubscribe":      "<" + message.UnsubscribeURL + ">",
		"List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
		"Content-Language":      "ar",
	} {
		if got := headers.Get(name); got != want {
			r.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	if from, err := headers.AddressList("From"); err != nil || from[0].Name != message.StoreName {
		r.Errorf("From is %q: %v", headers.Get("From"), err)
	}
}

func repliesTo(r *Rig) {
	without, with := r.Message(1), r.Message(2)
	with.ReplyTo = "care@brand.example"
	r.Send(without, providers.Accepted)
	r.Send(with, providers.Accepted)
	r.WantAttempts(2, 2)
	attempts := r.Account.Attempts()
	if got, has := attempts[0].Headers["Reply-To"]; has {
		r.Errorf("a message without the address has Reply-To %q", got)
	}
	if got, err := attempts[1].Headers.AddressList("Reply-To"); err != nil || len(got) != 1 || got[0].Address != string(with.ReplyTo) {
		r.Errorf("Reply-To is %q: %v", attempts[1].Headers.Get("Reply-To"), err)
	}
}

func injected(r *Rig) {
	texts := []string{"plain", "a\r\nBcc: x@example.com", "نورة\nX-Added: 1\r\n\r\nbody", `a" <x@example.com>, "b\`, "a\x00\u0085b"}
	for n, text := range texts {
		message := r.Message(n)
		message.Subject, message.StoreName = text, text
		r.Send(message, providers.Accepted)
		r.WantAttempts(n+1, n+1)
		plain, got := r.Account.Attempts()[0], r.Account.Attempts()[n]
		from, err := got.Headers.AddressList("From")
		if err != nil || len(from) != 1 || !strings.HasPrefix(from[0].Address, "carts@") ||
			strings.ContainsAny(got.Subject+from[0].Name, "\r\n\x00\u0085") ||
			!slices.Equal(slices.Sorted(maps.Keys(got.Headers)), slices.Sorted(maps.Keys(plain.Headers))) {
			r.Errorf("%q arrived as %q with %q", text, got.Subject, got.Headers)
		}
	}

	const added = ">\r\nBcc: x@example.com"
	link, reference, address, replies := r.Message(1), r.Message(1), r.Message(1), r.Message(1)
	replies.ReplyTo = "care@brand.example" + added
	link.UnsubscribeURL += added
	reference.Reference += added
	address.To += ", x@example.com"
	r.Send(link, providers.Rejected)
	r.Send(reference, providers.Rejected)
	r.Send(replies, providers.Rejected)
	r.Send(address, providers.Unreachable)
	r.WantAttempts(len(texts), len(texts))
}
