// Package fakeproviders stands in for the services that carry messages. They listen
// on loopback, speak the real wire formats, and misbehave on request.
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

	"github.com/emersion/go-smtp"
)

// Providers is a stand-in for each provider, each with any number of accounts.
type Providers struct {
	Meta *MetaApp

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
	c := &Providers{web: web, mail: mail, accounts: map[credential]*Account{}}
	c.lastID.Store(1 << 60) // ids with more digits than a float holds
	c.Meta = newMetaApp(c)
	c.close = sync.OnceValue(c.shutDown)

	quiet := log.New(io.Discard, "", 0) // dropped connections are routine here
	c.webServer = &http.Server{Handler: c.routes(), ErrorLog: quiet}
	c.mailServer = smtp.NewServer(smtp.BackendFunc(c.newMailSession))
	c.mailServer.Domain = mailDomain
	c.mailServer.AllowInsecureAuth = true
	c.mailServer.EnableSMTPUTF8 = true
	c.mailServer.ErrorLog = quiet

	// Both return only once their listener is closed.
	c.serving.Go(func() { _ = c.webServer.Serve(web) })
	c.serving.Go(func() { _ = c.mailServer.Serve(mail) })
	return c, nil
}

// Close drops every connection and refuses new ones. Accounts stay readable.
// It may be called more than once.
func (c *Providers) Close() error { return c.close() }

// Networks returns what a sender must trust in order to reach the stand-ins.
func Networks() []netip.Prefix { return []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")} }

func (c *Providers) shutDown() error {
	err := errors.Join(c.webServer.Close(), c.mailServer.Close())
	_ = c.mail.Close() // the server misses it if it had not begun to serve
	c.serving.Wait()
	return err
}

func listen() (net.Listener, error) {
	return new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
}

// register returns the new account's secret.
func (c *Providers) register(account *Account) string {
	account.lastID = &c.lastID
	secret := rand.Text()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.accounts[credential{account.Provider, secret}] = account
	return secret
}

func (c *Providers) account(provider, secret string) *Account {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.accounts[credential{provider, secret}]
}
