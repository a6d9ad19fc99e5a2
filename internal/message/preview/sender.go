package preview

import (
	"strings"
	"unicode/utf8"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

const maxSenderName = 11

// senderWarnings says why Saudi networks may drop what a provider accepts.
func senderWarnings(sender providers.Sender) (warnings []*shop.Problem) {
	named, ok := sender.(providers.NamedSender)
	if !ok || named.SenderName() == "" {
		return nil
	}
	name := named.SenderName()
	if brand, promotional := strings.CutSuffix(name, "-AD"); !promotional || brand == "" {
		warnings = append(warnings, errSenderNameSuffix)
	}
	if utf8.RuneCountInString(name) > maxSenderName && !strings.HasPrefix(name, "+") {
		warnings = append(warnings, errSenderNameLength)
	}
	return warnings
}
