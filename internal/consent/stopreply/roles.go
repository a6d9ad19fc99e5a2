package stopreply

import (
	"slices"
	"strings"
	"sync"

	"github.com/hbollon/go-edlib"

	"github.com/awda/awda/internal/consent/words"
)

// role is what a word does in a request. A word may have several, and one that the
// vocabulary lacks has none.
type role uint32

const (
	leave   role = 1 << iota // a request in itself: unsubscribe
	stop                     // a request with no object, or with messages
	remove                   // a request with messages or the shopper's number
	enough                   // a request with messages only: no more
	noMore                   // a request with no object, unless it is asked
	annoyed                  // a complaint of the messages, which asks for their end: "sick of these texts"
	dont                     // forbids
	not                      // only denies

	messages // also verbs that can mean nothing else: texting
	offers   // messages, or the sale itself
	sending  // of messages, or of a parcel
	receiving
	wanting
	contact // the shopper's number or address
	me
	it
	now
	about
	to
	you
	filler

	courtesy
	polite   // opens a request: can you
	joining  // begins or ends a reason, where punctuation is missing
	purchase // a reason that speaks of an order: already paid
	self
	asking // opens a question or a condition
	later
	goods
	cart

	verbs       = leave | stop | remove | enough | noMore | annoyed | dont | not
	objectWords = messages | offers | sending | receiving | wanting | contact | me | it | now | about | to | you | filler | courtesy
)

func (r role) is(roles role) bool { return r&roles != 0 }

// longestPhrase is the most words that one entry of the vocabulary has.
const longestPhrase = 5

// collapseRepeats reduces a doubled letter to one, since people draw words out: "stoooop", "وقفووو".
func collapseRepeats(folded string) string { return string(slices.Compact([]rune(folded))) }

var vocabulary = sync.OnceValue(func() map[string]role {
	all := map[string]role{}
	for _, language := range []map[role]string{english, arabic} {
		for r, list := range language {
			for phrase := range strings.SplitSeq(list, ",") {
				all[collapseRepeats(words.Fold(phrase))] |= r
			}
		}
	}
	for r, list := range arabicVerbs {
		for stem := range strings.FieldsSeq(list) {
			for _, subject := range []string{"", "ي", "ين", "و", "وا", "ون"} {
				all[collapseRepeats(words.Fold(stem+subject))] |= r
			}
		}
	}
	return all
})

// rolesOf takes the longest phrase that the vocabulary has at each place.
func rolesOf(said []string) (roles []role) {
	for len(said) > 0 {
		found, length := phraseAt(said)
		roles, said = append(roles, found...), said[length:]
	}
	return roles
}

func phraseAt(said []string) (roles []role, length int) {
	for length = min(len(said), longestPhrase); length > 0; length-- {
		if roles = lookUp(collapseRepeats(strings.Join(said[:length], " "))); roles != nil {
			return roles, length
		}
	}
	return []role{misspelt(said[0])}, 1
}

// longWords are recognised even with one wrong letter. Shorter words are not, because one
// letter turns them into other words: "stop" into "shop", and "reminder" into "remainder".
var longWords = []string{"unsubscribe", "discontinue", "subscription", "notifications", "newsletter", "الاشتراك", "اشتراكي"}

// misspelt returns the role of the long word from which a word differs by one letter that
// is missing, added, changed or swapped with the next. Any other word has no role.
func misspelt(word string) role {
	for _, long := range longWords {
		// A letter is at most four bytes, so most words need no comparing.
		if max(len(word)-len(long), len(long)-len(word)) <= 4 && edlib.OSADamerauLevenshteinDistance(word, long) <= 1 {
			return lookUp(collapseRepeats(long))[0]
		}
	}
	return 0
}

// affix is a small word that Arabic writes as part of another.
type affix struct {
	text string
	role role
}

// The affixes are spelled as collapseRepeats leaves them. The empty
// ones come first, so that a word is tried whole before it is split.
var (
	conjunctions = []affix{{}, {"و", joining}, {"ف", joining}}
	prefixes     = []affix{{}, {"ال", 0}, {"بال", 0}, {"هال", 0}, {"ل", 0}, {"ب", 0}, {"لا", dont}, {"ما", not}}
	suffixes     = []affix{{}, {"كم", 0}, {"ك", 0}, {"ني", me}, {"ي", me}, {"نا", me}, {"لي", me}, {"لنا", me}, {"ها", it}, {"ه", it}}
)

// lookUp returns the roles of a phrase and of its affixes, in the order written, or nil.
func lookUp(phrase string) []role {
	for _, conjunction := range conjunctions {
		for _, prefix := range prefixes {
			rest, found := strings.CutPrefix(phrase, conjunction.text+prefix.text)
			if !found {
				continue
			}
			for _, suffix := range suffixes {
				stem, found := strings.CutSuffix(rest, suffix.text)
				// Only verbs and nouns take a suffix, or many unknown words would seem to hold a particle.
				if r := vocabulary()[stem]; found && r != 0 && (suffix.text == "" || r.is(takesSuffix)) {
					return slices.DeleteFunc([]role{conjunction.role, prefix.role, r, suffix.role}, func(r role) bool { return r == 0 })
				}
			}
		}
	}
	return nil
}

const takesSuffix = stop | remove | messages | offers | sending | receiving | wanting | goods | cart
