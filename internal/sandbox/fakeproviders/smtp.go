package fakeproviders

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"net/netip"
	"net/textproto"
	"strings"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"github.com/awda/awda/shop"
)

const (
	smtpProvider = "smtp"
	mailDomain   = "sandbox.example"
	mailUser     = "merchant"
)

var (
	errSignInFirst = &smtp.SMTPError{Code: 530, EnhancedCode: smtp.EnhancedCode{5, 7, 0}, Message: "Authentication required"}
	errNotOwned    = &smtp.SMTPError{Code: 553, EnhancedCode: smtp.EnhancedCode{5, 7, 1}, Message: "Sender address rejected: not owned"}
	errBusy        = &smtp.SMTPError{Code: 451, EnhancedCode: smtp.EnhancedCode{4, 3, 2}, Message: "Try again later"}
	errOneAtATime  = &smtp.SMTPError{Code: 452, EnhancedCode: smtp.EnhancedCode{4, 5, 3}, Message: "Too many recipients"}
)

// OpenSMTP opens an email account. It has no TLS, so its sender must trust Networks.
func (p *Providers) OpenSMTP() *Account {
	account := newAccount(smtpProvider, shop.Email)
	server := netip.MustParseAddrPort(p.mail.Addr().String())
	account.settings = fmt.Appendf(nil, `{"host":%q,"port":%d,"tls":"none","from":%q,"username":%q,"password":%q}`,
		server.Addr(), server.Port(), "carts@"+mailDomain, mailUser, p.register(account))
	return account
}

type mailSession struct {
	standIns *Providers
	conn     net.Conn
	account  *Account
	from, to shop.Address
}

func (p *Providers) newMailSession(conn *smtp.Conn) (smtp.Session, error) {
	return &mailSession{standIns: p, conn: conn.Conn()}, nil
}

func (*mailSession) AuthMechanisms() []string { return []string{sasl.Plain} }

func (s *mailSession) Auth(mechanism string) (sasl.Server, error) {
	if mechanism != sasl.Plain {
		return nil, smtp.ErrAuthUnknownMechanism
	}
	return sasl.NewPlainServer(func(_, username, password string) error {
		account := s.standIns.account(smtpProvider, password)
		if account == nil || username != mailUser {
			return smtp.ErrAuthFailed
		}
		if account.revoked.Load() {
			account.refuse(Attempt{})
			return smtp.ErrAuthFailed
		}
		s.account = account
		return nil
	}), nil
}

func (s *mailSession) Mail(from string, _ *smtp.MailOptions) error {
	if s.account == nil {
		return errSignInFirst
	}
	s.from = shop.Address(from)
	return nil
}

func (s *mailSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	if !strings.EqualFold(s.from.Domain(), mailDomain) { // as Postfix does, it keeps this back until RCPT
		return errNotOwned
	}
	if s.to != "" {
		return errOneAtATime
	}
	s.to = shop.Address(to)
	return nil
}

func (s *mailSession) Data(r io.Reader) error {
	content, err := io.ReadAll(r)
	if err != nil {
		return err // without the final dot nothing was attempted
	}
	attempt, err := readMail(content)
	attempt.ID, attempt.To = s.account.newID(), s.to
	if err != nil {
		s.account.refuse(attempt)
		return err
	}
	switch s.account.receive(attempt) {
	case Accept:
		return nil
	case Busy:
		return errBusy
	case BadRecipient, OptedOut:
		return &smtp.SMTPError{Code: 550, EnhancedCode: smtp.EnhancedCode{5, 1, 1}, Message: "No mailbox " + string(s.to)}
	case Unlisted:
		return &smtp.SMTPError{Code: 550, EnhancedCode: smtp.NoEnhancedCode, Message: "Administrative prohibition"}
	case NoBalance:
		return &smtp.SMTPError{Code: 550, EnhancedCode: smtp.NoEnhancedCode, Message: "Hourly limit exceeded"}
	case AcceptAndHang, LoseAndHang:
		_, _ = io.Copy(io.Discard, s.conn) // until either side closes
	case ServerError, Restricted, AcceptAndDrop, LoseAndDrop:
	}
	return s.conn.Close()
}

func (s *mailSession) Reset() { s.to = "" }

func (*mailSession) Logout() error { return nil }

func readMail(content []byte) (Attempt, error) {
	parsed, err := mail.ReadMessage(bytes.NewReader(content))
	if err != nil {
		return Attempt{}, err
	}
	subject, err := new(mime.WordDecoder).DecodeHeader(parsed.Header.Get("Subject"))
	if err != nil {
		return Attempt{}, err
	}
	reference, _, _ := strings.Cut(strings.TrimPrefix(parsed.Header.Get("Message-ID"), "<"), "@")
	attempt := Attempt{Reference: reference, Subject: subject, Headers: parsed.Header}
	err = attempt.readPart(textproto.MIMEHeader(parsed.Header), parsed.Body)
	return attempt, errors.Join(err, checkReplyTo(parsed.Header))
}

// checkReplyTo refuses a Reply-To header that holds anything but addresses.
func checkReplyTo(header mail.Header) error {
	for _, addresses := range header["Reply-To"] {
		if _, err := mail.ParseAddressList(addresses); err != nil {
			return err
		}
	}
	return nil
}

// readPart takes the text or the HTML from a part, or from the parts within it.
func (a *Attempt) readPart(header textproto.MIMEHeader, body io.Reader) error {
	kind, parameters, _ := mime.ParseMediaType(header.Get("Content-Type")) // plain text, if it does not say
	if kind == "multipart/alternative" {
		return a.readParts(multipart.NewReader(body, parameters["boundary"]))
	}
	if strings.EqualFold(header.Get("Content-Transfer-Encoding"), "quoted-printable") {
		body = quotedprintable.NewReader(body)
	}
	content, err := io.ReadAll(body)
	text := strings.TrimSuffix(strings.ReplaceAll(string(content), "\r\n", "\n"), "\n") // SMTP ends the last line
	if kind == "text/html" {
		a.HTML = text
	} else {
		a.Text = text
	}
	return err
}

func (a *Attempt) readParts(parts *multipart.Reader) error {
	for {
		part, err := parts.NextRawPart()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := a.readPart(part.Header, part); err != nil {
			return err
		}
	}
}
