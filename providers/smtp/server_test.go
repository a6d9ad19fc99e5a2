package smtp

import (
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http/httptest"
	"net/netip"
	"net/textproto"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/testkit/assert"
)

// Besides replies, a script may hold these.
const (
	drop    = "drop"
	hang    = "hang"
	endless = "endless"
)

// script overrides a server's replies by verb. "" is the greeting, "." the final dot.
type script map[string]string

var usualReplies = script{
	"":         "220 ready",
	"EHLO":     "250-hello\r\n250-STARTTLS\r\n250 AUTH LOGIN PLAIN",
	"HELO":     "250 hello",
	"STARTTLS": "220 go on",
	"AUTH":     "235 welcome",
	"MAIL":     "250 ok",
	"RCPT":     "250 ok",
	"DATA":     "354 go on",
	".":        "250 queued",
	"QUIT":     "221 bye",
	"*":        "501 cancelled",
}

// server plays a script to one connection.
type server struct {
	script script
	tls    *tls.Config

	mu    sync.Mutex
	lines []string // a line read under TLS starts with "tls "
}

// serve returns a server and a sender that trusts its address and certificate.
func serve(t *testing.T, mode security, replies script) (*server, *sender) {
	t.Helper()
	issuer := httptest.NewTLSServer(nil) // for its certificate, which names 127.0.0.1
	issuer.Close()
	s := &server{script: replies, tls: &tls.Config{Certificates: issuer.TLS.Certificates}}

	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	assert.NoError(t, err)
	var serving sync.WaitGroup
	t.Cleanup(func() {
		listener.Close()
		serving.Wait()
	})
	serving.Go(func() {
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			s.converse(conn, mode == implicitTLS)
		}
	})

	opened, err := New(Config{
		Host: "127.0.0.1", Port: int(netip.MustParseAddrPort(listener.Addr().String()).Port()), TLS: string(mode),
		From: "carts@shop.example", Username: "user", Password: "pass", Trusted: fakeproviders.Networks(),
	})
	assert.NoError(t, err)
	sender := opened.(*sender)
	sender.tls.RootCAs = x509.NewCertPool()
	sender.tls.RootCAs.AddCert(issuer.Certificate())
	return s, sender
}

func (s *server) converse(conn net.Conn, implicit bool) {
	text, prefix := textproto.NewConn(conn), ""
	secure := func() { text, prefix = textproto.NewConn(tls.Server(conn, s.tls)), "tls " }
	if implicit {
		secure()
	}
	for verb := ""; ; {
		reply, scripted := s.script[verb]
		if !scripted {
			reply = usualReplies[verb]
		}
		switch reply {
		case drop:
			return
		case hang:
		case endless:
			for text.PrintfLine("250-%s", strings.Repeat("x", 900)) == nil {
				continue
			}
		default:
			_ = text.PrintfLine("%s", reply) // the next read fails too
		}
		if verb == "STARTTLS" && strings.HasPrefix(reply, "220") {
			secure()
		}

		var err error
		line := "."
		if strings.HasPrefix(reply, "354") {
			_, err = text.ReadDotBytes()
		} else {
			line, err = text.ReadLine()
		}
		if err != nil {
			return
		}
		s.mu.Lock()
		s.lines = append(s.lines, prefix+line)
		s.mu.Unlock()
		verb, _, _ = strings.Cut(line, " ")
	}
}

func (s *server) heard() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.lines)
}
