// Package fakeproviders has a stand-in for each provider. The stand-ins listen on loopback,
// speak the real wire formats, and misbehave on request.
package fakeproviders

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/emersion/go-smtp"
)

// Providers is a stand-in for each provider, each with any number of accounts.
type Providers struct {
	Meta *MetaApp
	// Now is the clock of what people write, of WhatsApp's window and of its media. Set it before opening an account.
	Now func() time.Time

	web, mail  net.Listener
	webServer  *http.Server
	mailServer *smtp.Server
	serving    sync.WaitGroup
	close      func() error
	lastID     atomic.Int64

	mu       sync.RWMutex
	accounts map[credential]*Account
}

type credential struct{ provider, secret string }

// Start starts the stand-ins on free ports.
func Start() (*Providers, error) {
	web, err := listen()
	if err != nil {
		return nil, err
	}
	mail, err := listen()
	if err != nil {
		return nil, errors.Join(err, web.Close())
	}
	p := &Providers{Now: time.Now, web: web, mail: mail, accounts: map[credential]*Account{}}
	p.lastID.Store(1 << 60) // ids with more digits than a float holds
	p.Meta = newMetaApp(p)
	p.close = sync.OnceValue(p.shutDown)

	quiet := log.New(io.Discard, "", 0) // dropped connections are routine here
	p.webServer = &http.Server{Handler: p.routes(), ErrorLog: quiet}
	p.mailServer = smtp.NewServer(smtp.BackendFunc(p.newMailSession))
	p.mailServer.Domain = mailDomain
	p.mailServer.AllowInsecureAuth = true
	p.mailServer.EnableSMTPUTF8 = true
	p.mailServer.ErrorLog = quiet

	// Both return only once their listener is closed.
	p.serving.Go(func() { _ = p.webServer.Serve(web) })
	p.serving.Go(func() { _ = p.mailServer.Serve(mail) })
	return p, nil
}

// Close drops every connection and refuses new ones. Accounts stay readable.
// It may be called more than once.
func (p *Providers) Close() error { return p.close() }

// Networks returns what a sender must trust in order to reach the stand-ins.
func Networks() []netip.Prefix { return []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")} }

func (p *Providers) shutDown() error {
	err := errors.Join(p.webServer.Close(), p.mailServer.Close())
	_ = p.mail.Close() // the server misses it if it had not begun to serve
	p.serving.Wait()
	return err
}

func listen() (net.Listener, error) {
	return new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
}

// register adds an account, and returns the secret by which a sender signs in to it.
func (p *Providers) register(account *Account) string {
	account.lastID, account.now = &p.lastID, p.Now
	secret := rand.Text()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.accounts[credential{account.Provider, secret}] = account
	return secret
}

func (p *Providers) account(provider, secret string) *Account {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.accounts[credential{provider, secret}]
}
