package console

import (
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/shop"
)

// Translator lends the console's words to Awda's own email.
type Translator struct{}

// Say fills a message from pairs of a name and a value.
func (Translator) Say(language shop.Language, key string, pairs ...any) string {
	return locales()[language].translate(key, pairs...)
}

// Term names a value of an open set.
func (Translator) Term(language shop.Language, group, value string) string {
	return (&visit{Session: access.Session{Preferences: access.Preferences{Language: language}}}).term(group, value)
}
