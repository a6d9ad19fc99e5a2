package preview

import (
	"strings"
	"unicode/utf8"

	"github.com/awda/awda/providers"
)

const maxSenderName = 11

// senderWarnings says why Saudi networks may drop what a provider accepts.
func senderWarnings(sender providers.Sender) (warnings []string) {
	named, ok := sender.(providers.Named)
	if !ok || named.SenderName() == "" {
		return nil
	}
	name := named.SenderName()
	if brand, promotional := strings.CutSuffix(name, "-AD"); !promotional || brand == "" {
		warnings = append(warnings, "the sender name does not end in -AD, which Saudi networks require of marketing")
	}
	if utf8.RuneCountInString(name) > maxSenderName && !strings.HasPrefix(name, "+") {
		warnings = append(warnings, "the sender name is longer than 11 characters, counting -AD")
	}
	return warnings
}
