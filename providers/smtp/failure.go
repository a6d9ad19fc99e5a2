package smtp

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/textproto"
	"regexp"
	"slices"
	"strings"

	"github.com/awda/awda/internal/netguard"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/email"
	"github.com/awda/awda/workflow/shop"
)

// stage is a part of the dialogue, named as it appears in a result's code.
type stage string

const (
	connecting stage = "connect"
	greeting   stage = "greeting"
	securing   stage = "tls"
	signingIn  stage = "auth"
	sender     stage = "mail"
	recipient  stage = "rcpt"
	writing    stage = "data"
	finalDot   stage = "final dot"
)

const (
	closingChannel         = 421
	authenticationRequired = 530
)

var (
	enhancedPattern = regexp.MustCompile(`^[245]\.\d{1,3}\.\d{1,3}\b`)
	// Servers refuse to relay to an address that looks like a route, such as a%b@c.
	ordinaryAddress = regexp.MustCompile(`^\w[\w.+-]*@[a-z0-9.-]+$`)
	blamesAccount   = regexp.MustCompile(`\b(relay(ing)?|sender|client host|authenticat\w+)\b`)
)

// failure is where and how a dialogue ended without acceptance.
type failure struct {
	stage stage
	err   error
}

// result never quotes the server's text, which may hold the address.
func (f *failure) result(to shop.Address) providers.Result {
	if answer, ok := errors.AsType[*textproto.Error](f.err); ok {
		r := reply{answer.Code, enhancedPattern.FindString(answer.Msg), answer.Msg}
		result := service.Result(r.outcome(f.stage, to), strings.TrimSpace(fmt.Sprintf("%s %d %s", f.stage, r.code, r.enhanced)))
		result.Crowded = r.crowded(f.stage)
		return result
	}
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](f.err)
	switch {
	case f.stage == finalDot:
		return service.Result(providers.Unknown, "final dot unanswered")
	case errors.Is(f.err, netguard.ErrForbidden):
		return service.Result(providers.BadConfig, "host not allowed")
	case errors.Is(f.err, errNoUTF8):
		return service.Result(providers.Unreachable, "address needs SMTPUTF8")
	case badCertificate:
		return service.Result(providers.Retry, "tls certificate not valid")
	}
	return service.Result(providers.Retry, string(f.stage)+" failed")
}

// reply is an answer other than the one hoped for.
type reply struct {
	code     int
	enhanced string // such as "5.1.1", or empty
	text     string
}

func (r reply) outcome(at stage, to shop.Address) providers.Outcome {
	transient, permanent := r.code/100 == 4, r.code/100 == 5
	switch {
	case at == finalDot && !transient && !permanent:
		return providers.Unknown
	case !permanent, at == greeting:
		return providers.Retry
	case at == securing:
		return providers.BadConfig
	case at == signingIn, r.code == authenticationRequired:
		return providers.BadCredential
	case at == sender && !email.IsASCII(string(to)): // the refusal may be of SMTPUTF8 alone
		return providers.Rejected
	case at == sender:
		return providers.BadConfig
	case slices.Contains([]string{"5.1.1", "5.1.2", "5.1.3", "5.1.6", "5.1.10", "5.2.1"}, r.enhanced):
		return providers.Unreachable
	case at == recipient:
		return r.recipientOutcome(to)
	}
	return providers.Rejected
}

// crowded reports whether the server puts off the account, not just this message:
// it hangs up, or says "later" before it knows the recipient.
func (r reply) crowded(at stage) bool {
	return r.code == closingChannel || r.code/100 == 4 && slices.Contains([]stage{greeting, signingIn, sender}, at)
}

// recipientOutcome tells apart the refusals of RCPT, where servers also report
// faults of the account. BadConfig pauses the channel for every shopper, so in
// doubt only this message fails.
func (r reply) recipientOutcome(to shop.Address) providers.Outcome {
	if r.enhanced == "5.1.7" || r.enhanced == "5.1.8" { // the sender's address
		return providers.BadConfig
	}
	// Words that the shopper chose must not count as the server's.
	words := strings.NewReplacer(string(to), "", to.Domain(), "").Replace(strings.ToLower(r.text))
	policy := r.enhanced == "" || strings.HasPrefix(r.enhanced, "5.7.")
	switch {
	case policy && blamesAccount.MatchString(words) && ordinaryAddress.MatchString(string(to)):
		return providers.BadConfig
	case r.enhanced == "" && slices.Contains([]int{501, 550, 551, 553}, r.code):
		return providers.Unreachable
	}
	return providers.Rejected
}
