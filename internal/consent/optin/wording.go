package optin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

var (
	errQuestionPlaceholders = shop.NewProblem2[string, string]("question_placeholders", "must have $store and $channels, each once")
	errQuestionBrace        = shop.NewProblem("question_brace", "has a brace outside its two placeholders")
	errQuestionChannels     = shop.NewProblem("question_channels", "must name at least one channel, each once")
)

const (
	storeName   = "{{store_name}}"
	channelList = "{{channels}}"

	maxQuestionRunes = 300
	maxNameRunes     = 100
)

// Wording is what a merchant may change about the question.
type Wording struct {
	Question policy.Localized `json:"question" doc:"In both languages, each with {{store_name}} and {{channels}}."`
	Channels []shop.Channel   `json:"channels" enum:"whatsapp,sms,email" doc:"Those that the question names, and that a yes grants."`
}

// Text is all that a shopper reads. A merchant cannot reword the two answers, so that saying no is always as easy as saying yes.
type Text struct {
	Question string `json:"question"`
	Note     string `json:"note"`
	Yes      string `json:"yes"`
	No       string `json:"no"`
}

type phrases struct {
	Text
	thisStore string
	privacy   string // the label of the link to the privacy notice
	comma, or string // between channels, and before the last
	channels  map[shop.Channel]string
}

// The Arabic makes the shopper the subject of no verb, since that would give her or him a gender.
var phrasesByLanguage = map[shop.Language]phrases{
	shop.Arabic: {
		Text: Text{
			Question: "هل يناسبك أن يذكّرك {{store_name}} بسلتك إن لم يكتمل طلبك، برسائل تسويقية عبر {{channels}}؟",
			Note:     "يمكنك إيقاف الرسائل في أي وقت.", Yes: "نعم، ذكّروني", No: "لا، شكرًا",
		},
		thisStore: "هذا المتجر", privacy: "إشعار الخصوصية", comma: " أو ", or: " أو ",
		channels: map[shop.Channel]string{shop.WhatsApp: "واتساب", shop.SMS: "الرسائل النصية", shop.Email: "البريد الإلكتروني"},
	},
	shop.English: {
		Text: Text{
			Question: "May {{store_name}} remind you of carts that you leave, with marketing messages by {{channels}}?",
			Note:     "You can stop the messages at any time.", Yes: "Yes, remind me", No: "No, thanks",
		},
		thisStore: "this store", privacy: "Privacy notice", comma: ", ", or: " or ",
		channels: map[shop.Channel]string{shop.WhatsApp: "WhatsApp", shop.SMS: "SMS", shop.Email: "email"},
	},
}

func (b phrases) list(channels []shop.Channel) string {
	names := sliceutil.Map(channels, func(c shop.Channel) string { return b.channels[c] })
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], b.comma) + b.or + names[last]
	}
	return strings.Join(names, "")
}

// PrivacyLabel returns the words of the card's link to the privacy notice.
func PrivacyLabel(language shop.Language) string { return phrasesByLanguage[language].privacy }

func defaultWording() Wording {
	return Wording{
		Question: policy.Localized{Arabic: phrasesByLanguage[shop.Arabic].Question, English: phrasesByLanguage[shop.English].Question},
		Channels: shop.Channels(),
	}
}

// Texts fills the wording in for a store, in each language.
func (w Wording) Texts(name string) map[shop.Language]Text {
	texts := map[shop.Language]Text{}
	for language, book := range phrasesByLanguage {
		text := book.Text
		text.Question = strings.NewReplacer(
			storeName, fmt.Sprintf("%.*s", maxNameRunes, cmp.Or(name, book.thisStore)), channelList, book.list(w.Channels),
		).Replace(w.Question.In(language))
		texts[language] = text
	}
	return texts
}

// Check refuses, with shop.FieldErrors, a wording that would not say who writes and how.
func (w Wording) Check() error {
	var problems shop.FieldErrors
	for _, language := range []shop.Language{shop.Arabic, shop.English} {
		if problem := checkQuestion(w.Question.In(language)); problem != nil {
			problems.Add("question."+string(language), problem)
		}
	}
	known := slices.DeleteFunc(shop.Channels(), func(c shop.Channel) bool { return !slices.Contains(w.Channels, c) })
	if len(known) == 0 || len(known) != len(w.Channels) {
		problems.Add("channels", errQuestionChannels)
	}
	return problems.Err()
}

func checkQuestion(question string) *shop.Problem {
	switch {
	case utf8.RuneCountInString(question) > maxQuestionRunes || strings.ContainsFunc(question, unicode.IsControl):
		return shop.ErrNotShortLine(maxQuestionRunes)
	case strings.Count(question, storeName) != 1 || strings.Count(question, channelList) != 1:
		return errQuestionPlaceholders(storeName, channelList)
	case strings.ContainsAny(strings.NewReplacer(storeName, "", channelList, "").Replace(question), "{}"):
		return errQuestionBrace
	}
	return nil
}
