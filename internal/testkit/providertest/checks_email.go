package providertest

import (
	"maps"
	"slices"
	"strings"

	"github.com/awda/awda/providers"
)

var emailChecks = checks{
	"mail offers one-click unsubscribing": oneClick,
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
	link, reference, address := r.Message(1), r.Message(1), r.Message(1)
	link.UnsubscribeURL += added
	reference.Reference += added
	address.To += ", x@example.com"
	r.Send(link, providers.Rejected)
	r.Send(reference, providers.Rejected)
	r.Send(address, providers.Unreachable)
	r.WantAttempts(len(texts), len(texts))
}
