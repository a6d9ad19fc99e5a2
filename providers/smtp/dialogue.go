package smtp

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	wire "github.com/wneessen/go-mail/smtp"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/email"
	"github.com/awda/awda/shop"
)

const (
	maxServerBytes = 1 << 20 // all that a server may say in one dialogue
	quitTimeout    = time.Second

	// checkRecipient stands in for a shopper during a check. Its domain is reserved, and takes no mail.
	checkRecipient shop.Address = "awda-check@example.org"
)

var errNoUTF8 = errors.New("the server takes only ASCII addresses")

// deliver returns nil if the server took the mail. It aborts only by dropping
// the connection, because closing the data writer would send the final dot.
func (s *sender) deliver(ctx context.Context, to shop.Address, content []byte) *failure {
	// Everything before the final dot gets half of the time. If it used all of it, the wait for the server's answer to the
	// dot would time out, and the outcome would be unknown.
	opening, cancel := firstHalf(ctx)
	defer cancel()
	conn, err := s.dialer.DialContext(opening, "tcp", s.address)
	if err != nil {
		return &failure{connecting, err}
	}
	defer conn.Close()
	drop := func() { _ = conn.Close() }
	endOpening := context.AfterFunc(opening, drop)

	client, failed := s.open(opening, conn)
	if failed != nil {
		return failed
	}
	data, failed := s.writeData(client, to, content)
	if failed != nil {
		return failed
	}
	if !endOpening() || ctx.Err() != nil {
		return &failure{writing, opening.Err()}
	}

	defer context.AfterFunc(ctx, drop)()
	if err := data.Close(); err != nil {
		return &failure{finalDot, err}
	}
	quit(client, conn)
	return nil
}

// dryRun returns nil if the server would take mail from the account.
func (s *sender) dryRun(ctx context.Context) *failure {
	conn, err := s.dialer.DialContext(ctx, "tcp", s.address)
	if err != nil {
		return &failure{connecting, err}
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	client, failed := s.open(ctx, conn)
	if failed != nil {
		return failed
	}
	defer quit(client, conn)
	return s.tryEnvelope(client)
}

func (s *sender) tryEnvelope(client *wire.Client) *failure {
	failed := s.envelope(client, checkRecipient)
	if failed == nil || failed.stage != recipient {
		return failed
	}
	switch result := failed.result(checkRecipient); {
	case result.Outcome == providers.Unreachable || result.Isolated:
		return nil // the server got as far as judging the address
	case result.BlamesAccount():
		return failed
	}
	// The server may be refusing only the made-up address. In that case it accepts the sender's own.
	if client.Rcpt("<"+s.from.Address+">") == nil {
		return nil
	}
	return failed
}

// quit ends the dialogue politely. The server's answer changes nothing.
func quit(client *wire.Client, conn net.Conn) {
	defer time.AfterFunc(quitTimeout, func() { _ = conn.Close() }).Stop()
	_ = client.Quit()
}

// open greets the server, secures the connection and signs in.
func (s *sender) open(ctx context.Context, conn net.Conn) (*wire.Client, *failure) {
	conn = limitedConn{conn, io.LimitReader(conn, maxServerBytes)}
	if s.security == implicitTLS {
		secured := tls.Client(conn, s.tls)
		if err := secured.HandshakeContext(ctx); err != nil {
			return nil, &failure{securing, err}
		}
		conn = secured
	}
	client, err := wire.NewClient(conn, s.host)
	if err != nil {
		return nil, &failure{greeting, err}
	}
	if err := client.Hello(s.domain()); err != nil {
		return nil, &failure{greeting, err}
	}
	if s.security == startTLS {
		if err := client.StartTLS(s.tls); err != nil {
			return nil, &failure{securing, err}
		}
	}
	if s.username != "" {
		if err := client.Auth(s.mechanism(client)); err != nil {
			return nil, &failure{signingIn, err}
		}
	}
	return client, nil
}

func (s *sender) mechanism(client *wire.Client) wire.Auth {
	_, list := client.Extension("AUTH")
	offered := strings.Fields(strings.ToUpper(list))
	cleartext := s.security == noTLS // the dialer then allows trusted networks only
	if slices.Contains(offered, "LOGIN") && !slices.Contains(offered, "PLAIN") {
		return wire.LoginAuth(s.username, s.password, s.host, cleartext)
	}
	return wire.PlainAuth("", s.username, s.password, s.host, cleartext)
}

// envelope names the sender and the recipient.
func (s *sender) envelope(client *wire.Client, to shop.Address) *failure {
	international := !email.IsASCII(string(to))
	if supported, _ := client.Extension("SMTPUTF8"); international && !supported {
		return &failure{recipient, errNoUTF8}
	}
	client.SkipSMTPUTF8(!international) // asking for SMTPUTF8 would require it of every later server too
	if err := client.Mail("<" + s.from.Address + ">"); err != nil {
		return &failure{atSender, err}
	}
	if err := client.Rcpt("<" + string(to) + ">"); err != nil {
		return &failure{recipient, err}
	}
	return nil
}

// writeData sends everything but the final dot.
func (s *sender) writeData(client *wire.Client, to shop.Address, content []byte) (io.Closer, *failure) {
	if failed := s.envelope(client, to); failed != nil {
		return nil, failed
	}
	data, err := client.Data()
	if err != nil {
		return nil, &failure{writing, err}
	}
	if _, err := data.Write(content); err != nil {
		return nil, &failure{writing, err}
	}
	return data, nil
}

func firstHalf(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithTimeout(ctx, time.Until(deadline)/2)
	}
	return context.WithCancel(ctx)
}

// limitedConn keeps an endless reply out of memory.
type limitedConn struct {
	net.Conn
	reader io.Reader
}

func (c limitedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
