package console

import (
	"time"

	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/shop"
)

// Translator gives the console's translations to the emails that Awda sends to merchants.
type Translator struct{}

// Say translates a key, filling its message from pairs of a name and a value.
func (Translator) Say(language shop.Language, key string, pairs ...any) string {
	return locales()[language].translate(key, pairs...)
}

// Term translates one value of a group, such as a kind of alert. A value without a translation is returned as it is.
func (Translator) Term(language shop.Language, group, value string) string {
	return visitIn(language).term(group, value)
}

// Explain translates an explanation into the store's language, with its times in the store's zone.
func (Translator) Explain(store shop.Store, now time.Time, explanation shop.Explanation) string {
	v := visitIn(store.Language)
	v.store, v.Now = store, func() time.Time { return now }
	return v.sayInText(explanation)
}

func visitIn(language shop.Language) *visit {
	return &visit{Session: access.Session{Preferences: access.Preferences{Language: language}}}
}
