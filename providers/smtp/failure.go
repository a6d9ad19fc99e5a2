package smtp

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/textproto"

	"github.com/awda/awda/internal/base/netguard"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// stage is a part of the dialogue, named as it appears in a result's code.
type stage string

const (
	connecting stage = "connect"
	greeting   stage = "greeting"
	securing   stage = "tls"
	signingIn  stage = "auth"
	atSender   stage = "mail"
	recipient  stage = "rcpt"
	writing    stage = "data"
	finalDot   stage = "final dot"
)

// failure is where and how a dialogue ended without acceptance.
type failure struct {
	stage stage
	err   error
}

// result classifies the failure. It never quotes the server's text, which may hold the address.
func (f *failure) result(to shop.Address) providers.Result {
	if answer, ok := errors.AsType[*textproto.Error](f.err); ok {
		return readReply(f.stage, answer, to).result()
	}
	invalid, _ := errors.AsType[x509.CertificateInvalidError](f.err)
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](f.err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](f.err)
	switch at := string(f.stage); {
	case f.stage == finalDot:
		return service.Result(providers.Unknown, "final dot unanswered")
	case errors.Is(f.err, netguard.ErrForbidden):
		return service.Result(providers.BadConfig, "host not allowed")
	case errors.Is(f.err, errNoUTF8): // the mailbox may be alive, and another server may reach it
		return service.Isolated(providers.Rejected, "address needs SMTPUTF8")
	case badCertificate && invalid.Reason == x509.Expired:
		return service.WithCause(providers.BadConfig, at, providers.CertificateExpired)
	case badCertificate:
		return service.WithCause(providers.BadConfig, at, providers.CertificateInvalid)
	case notTLS:
		return service.WithCause(providers.BadConfig, at, providers.WrongTLSMode)
	case f.stage == greeting: // a port that waits for TLS is silent, but so is a busy server
		return service.WithCause(providers.Retry, "", providers.NoGreeting)
	default:
		return service.Result(providers.Retry, at+" failed")
	}
}
