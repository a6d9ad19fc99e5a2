// Package stopreply recognises a shopper's request for no more messages, in English and
// in Gulf and standard Arabic.
//
// A reply is split into clauses, and each word is replaced by its role. A request is a
// verb of stopping, or a negated verb of sending or wanting, with an object that is the
// messages, the shopper or nothing at all. The words before it must not negate it or turn
// it into a question. Whatever else the reply holds, a greeting or a reason, does not matter.
package stopreply

import (
	"slices"

	"github.com/awda/awda/internal/consent/words"
)

// IsStop reports whether a reply asks for no more messages.
func IsStop(text string) bool {
	var (
		clauses    []clause
		aboutGoods bool
	)
	for _, said := range words.Clauses(text) {
		c := clause{roles: rolesOf(said.Words), question: said.Question}
		clauses = append(clauses, c)
		aboutGoods = aboutGoods || slices.ContainsFunc(c.roles, func(r role) bool { return r.is(goods | cart | purchase) })
	}
	return slices.ContainsFunc(clauses, func(c clause) bool { return c.asksToStop(aboutGoods) })
}

type clause struct {
	roles    []role
	question bool
}

func (c clause) asksToStop(aboutGoods bool) bool {
	before := leadIn{opens: true}
	for i, r := range c.roles {
		if r.is(verbs) && !before.negated && !before.asking {
			after := objectIn(c.roles[i+1:], c.question && !before.polite)
			if !after.later && requests(r, before, after, aboutGoods) {
				return true
			}
		}
		before = before.then(r)
	}
	return false
}

// requests judges one verb by what comes before and after it.
func requests(verb role, before leadIn, after object, aboutGoods bool) bool {
	if before.purpose { // "reply STOP to unsubscribe"
		return false
	}
	bare := after.complete && !after.has(messages|offers|sending|contact|wanting)
	sends := after.complete && after.has(sending) && !after.has(it|now) // "don't send it" is about a parcel
	switch {
	case verb.is(leave):
		return !after.goods
	case verb.is(stop):
		opens := before.opens || before.last.is(messages|offers) && after.has(it) // "الرسايل وقفوها"
		// Only something that recurs can be stopped, so "stop sending" is a request even if its object is not understood.
		return after.namesMessages() || after.has(sending) && !after.has(it) && !after.goods ||
			opens && (bare || after.complete && after.has(contact))
	case verb.is(remove):
		// Alone, "cancel" is a carriers' keyword, but beside a word about an order it may mean the order.
		keyword := before.opens && !before.wish && bare && after.roles&^(now|courtesy) == 0 && !aboutGoods
		return after.namesMessages() || after.complete && after.has(contact|me) && !after.has(it) || keyword
	case verb.is(enough | noMore):
		alone := verb.is(noMore) && bare && !after.question && !aboutGoods
		return before.opens && !before.last.is(self) && (alone || after.complete && after.namesMessages())
	case verb.is(annoyed):
		return !after.question && (after.namesMessages() || bare && (before.last.is(messages) || !aboutGoods))
	case after.first.is(wanting): // "I don't want…"
		return after.namesMessages() || sends || after.complete && after.has(receiving) && after.has(me|you) && !after.has(it|now)
	default: // "don't text me", but not "you don't text me" or "I don't get messages"
		commands := (verb.is(dont) || before.polite) && !before.last.is(self|you)
		return commands && !after.has(receiving) && (after.namesMessages() || sends)
	}
}

// leadIn sums up the words of a clause that come before a verb.
type leadIn struct {
	last    role
	opens   bool // nothing but courtesy or a wish has come since the clause or a reason began or ended
	polite  bool // "can you…"
	wish    bool // "I want to…"
	negated bool // "don't stop", "I don't want to stop"
	asking  bool // "why did you…", "if I…"
	purpose bool // it is "to" after anything but a wish
}

func (l leadIn) then(next role) leadIn {
	switch {
	case next.is(courtesy | joining | purchase):
		l = leadIn{opens: true, polite: next.is(polite), asking: l.asking && next.is(purchase)}
	case next.is(asking):
		l.asking = true
	case next.is(dont | not):
		l.negated = true
	case next.is(polite | wanting):
		l.polite, l.wish = true, l.wish || next.is(wanting)
	case next.is(to):
		l.purpose = !l.polite
	case next.is(self):
		l.opens, l.negated, l.purpose = true, false, false
	case !next.is(you | now):
		l = leadIn{asking: l.asking}
	}
	l.last = next
	return l
}

// object is the words that a verb governs.
type object struct {
	first    role
	roles    role // all of them together
	complete bool // the clause ends after them, or goes on to a reason
	goods    bool // they lead up to an order or a product: "remove the message from the gift"
	question bool // they end a plain question: "no more?"
	later    bool // "stop tomorrow", "don't send until Sunday"
}

// longestObject keeps the work on a long reply in proportion to its length.
const longestObject = 16

// objectIn reads an object off the words that follow a verb. In a plain question,
// "offers" are the store's sale, and not messages about it.
func objectIn(rest []role, plainQuestion bool) (o object) {
	rest = rest[:min(len(rest), longestObject)]
	o.question = plainQuestion
	var previous role
	for i, r := range rest {
		if i == 0 {
			o.first = r
		}
		switch {
		case r.is(offers) && plainQuestion:
			o.goods = true
			return o
		case r.is(goods|cart) && i+1 < len(rest) && rest[i+1].is(messages): // "cart reminders"
		case r.is(goods | cart):
			topic := r.is(cart) || o.has(about) || o.has(me) && o.has(messages) // "stop texting me about my order"
			o.goods, o.complete = !topic || !o.has(messages|offers|sending), topic && o.has(about) && o.has(sending)
			return o
		case r.is(later):
			o.later = true
			return o
		case r.is(objectWords) && (i == 0 || !r.is(wanting)):
			o.roles |= r
		default:
			o.complete = r.is(joining|purchase|self|verbs|asking|wanting) || previous.is(courtesy)
			return o
		}
		previous = r
	}
	o.complete = true
	return o
}

func (o object) has(roles role) bool { return o.roles.is(roles) }

func (o object) namesMessages() bool { return o.has(messages|offers) && !o.goods }
