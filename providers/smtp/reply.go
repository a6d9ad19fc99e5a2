package smtp

import (
	"fmt"
	"net/textproto"
	"regexp"
	"slices"
	"strings"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/email"
	"github.com/awda/awda/shop"
)

const (
	closingChannel         = 421
	authenticationRequired = 530
)

// A reply's code says little about whose fault it is: servers answer a bare 550 for a
// dead mailbox, their own hourly limit and a block list alike. So the words count too.
var (
	enhancedPattern = regexp.MustCompile(`^[245]\.\d{1,3}\.\d{1,3}\b`)
	addressPattern  = regexp.MustCompile(`\S+@\S+`)
	// Servers refuse to relay to an address that looks like a route, such as a%b@c.
	ordinaryAddress = regexp.MustCompile(`^\w[\w.+-]*@[a-z0-9.-]+$`)

	deadMailboxCodes = []string{"5.1.1", "5.1.2", "5.1.3", "5.1.6", "5.1.10", "5.2.1"}
	deadMailboxWords = regexp.MustCompile(`\b(no such|unknown|invalid|non-?existent) (local )?(user|mailbox|recipient)\b|` +
		`\b(user|mailbox|recipient|recipient address)( is| was)? (unknown|not found|does not exist|doesn't exist)\b|\bno mailbox\b`)
	// These are about one recipient or one message, and may pass.
	isolatedWords = regexp.MustCompile(`\bmail ?box\b.*\b(full|quota)\b|\b(recipient|user)('s| is)? over quota\b|` +
		`gr[ae]y-?list|\bmessage (size|too (big|large))\b|\breceiving mail\b`)
	quotaWords = regexp.MustCompile(`\bquota\b|\b(hourly|daily|monthly|sending|relay) (\w+ )?limits?\b|` +
		`\blimit (exceeded|reached)\b|\bper (hour|day)\b|\btoo many (messages|e?mails)\b`)
	rateWords   = regexp.MustCompile(`\b(rate|connections?)\b`)
	signInWords = regexp.MustCompile(`\bauthenticat\w+\b`)
	senderWords = regexp.MustCompile(`\bsender\b`)
	relayWords  = regexp.MustCompile(`\b(relay(ing)?|client host)\b`)
)

// reply is an answer of the server that is not a success.
type reply struct {
	at       stage
	to       shop.Address
	code     int
	enhanced string // such as "5.1.1", or empty
	words    string // in lower case
}

func readReply(at stage, answer *textproto.Error, to shop.Address) reply {
	// Addresses are removed, so that a word in the shopper's own address is not read as the server's explanation.
	words := strings.ReplaceAll(addressPattern.ReplaceAllString(strings.ToLower(answer.Msg), ""), to.Domain(), "")
	return reply{
		at: at, to: to, code: answer.Code, enhanced: enhancedPattern.FindString(answer.Msg),
		words: strings.Join(strings.Fields(words), " "),
	}
}

func (r reply) result() providers.Result {
	transient, permanent := r.code/100 == 4, r.code/100 == 5
	switch {
	case r.at == finalDot && !transient && !permanent:
		return r.as(providers.Unknown, "")
	case r.concernsOneMail() && permanent:
		return service.Isolated(providers.Rejected, r.status())
	case r.concernsOneMail():
		return service.Isolated(providers.Retry, r.status())
	case r.overLimit() && rateWords.MatchString(r.words):
		return service.RateLimited(r.status(), 0)
	case r.overLimit(): // whatever its code, a quota passes with time
		return r.as(providers.Retry, providers.QuotaExceeded)
	case r.code == closingChannel, transient && !r.knowsRecipient() && r.at != securing: // the delay applies to the whole account
		return service.RateLimited(r.status(), 0)
	case !permanent, r.at == greeting:
		return r.as(providers.Retry, "")
	}
	return r.permanentResult()
}

// permanentResult classifies a 5xx reply. When in doubt it fails only this message, because BadConfig pauses the channel
// for every shopper, and Unreachable bars this address for good.
func (r reply) permanentResult() providers.Result {
	switch fault := r.accountFault(); {
	case r.at == securing:
		return r.as(providers.BadConfig, providers.WrongTLSMode)
	case r.at == signingIn:
		return r.as(providers.BadCredential, "")
	case r.code == authenticationRequired && strings.Contains(r.words, "starttls"):
		return r.as(providers.BadConfig, providers.WrongTLSMode)
	case r.code == authenticationRequired:
		return r.as(providers.BadCredential, providers.SignInRequired)
	case r.at == atSender && !email.IsASCII(string(r.to)): // the refusal may be of SMTPUTF8 alone
		return service.Isolated(providers.Rejected, r.status())
	case r.at == atSender, r.at == recipient && fault != "":
		return r.as(providers.BadConfig, fault)
	case r.deadMailbox():
		return r.as(providers.Unreachable, "")
	}
	return r.as(providers.Rejected, "")
}

func (r reply) knowsRecipient() bool { return r.at == recipient || r.at == writing || r.at == finalDot }

// concernsOneMail reports whether the reply is about a full mailbox, greylisting or the mail's size.
func (r reply) concernsOneMail() bool {
	_, detail, _ := strings.Cut(r.enhanced, ".")
	return r.knowsRecipient() && !senderWords.MatchString(r.words) &&
		(detail == "2.2" || detail == "2.3" || detail == "3.4" || isolatedWords.MatchString(r.words))
}

func (r reply) overLimit() bool { return quotaWords.MatchString(r.words) }

// deadMailbox reports whether the code or the words say that the recipient's mailbox does not exist.
func (r reply) deadMailbox() bool {
	// A server that verifies the sender uses the same words about the sender's mailbox.
	if senderWords.MatchString(r.words) {
		return false
	}
	return slices.Contains(deadMailboxCodes, r.enhanced) || r.at == recipient && deadMailboxWords.MatchString(r.words)
}

// accountFault returns what the reply says is wrong with the account, or "".
func (r reply) accountFault() providers.Cause {
	policy := r.enhanced == "" || strings.HasPrefix(r.enhanced, "5.7.")
	switch {
	case r.enhanced == "5.1.7", r.enhanced == "5.1.8", strings.Contains(r.words, "sender address rejected"):
		return providers.SenderNotAllowed
	case !policy || !ordinaryAddress.MatchString(string(r.to)) || r.deadMailbox():
		return ""
	case signInWords.MatchString(r.words):
		return providers.SignInRequired
	case senderWords.MatchString(r.words):
		return providers.SenderNotAllowed
	case relayWords.MatchString(r.words):
		return providers.RelayDenied
	}
	return ""
}

func (r reply) status() string {
	return strings.TrimSpace(fmt.Sprintf("%s %d %s", r.at, r.code, r.enhanced))
}

func (r reply) as(outcome providers.Outcome, cause providers.Cause) providers.Result {
	return service.WithCause(outcome, r.status(), cause)
}
