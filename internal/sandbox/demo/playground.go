package demo

import (
	"context"
	"crypto/rand"
	_ "embed" // for the page
	"errors"
	"html/template"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/shop"
)

// "The playground's store".
const playgroundStore = "متجر ساحة التجربة"

//go:embed playground.html
var playgroundSource string

var playgroundPage = template.Must(template.New("").Parse(playgroundSource))

// playground is a page on which a visitor plays the shopper, Salla and the provider. It is a
// server of its own, so that the engine has no code for it.
type playground struct {
	host    *world.Runner
	shown   *world.Store // the one that the console opens on
	store   *world.Store
	session *http.Cookie
	base    string // unguessable, since it signs its visitors in

	mu                sync.Mutex        // one move at a time
	product           fakesalla.Product // the one that every cart holds
	cart              fakesalla.Cart
	order             fakesalla.Order // if cart stands for an unpaid one
	browsing          fakesalla.Cart  // on the shop's page
	phone             phone
	dropping, hanging bool
}

func newPlayground(host *world.Runner, shown *world.Store) *playground {
	w := shown.World
	store := w.LiveStore(playgroundStore, policyWithRemindersToPay())
	store.SMS = w.Providers.OpenTwilio() // since it carries replies
	store.Connect(store.SMS)
	store.ConnectWhatsApp()
	store.Patch(`{"storefront_consent": true}`)
	return &playground{
		host: host, shown: shown, store: store, session: w.SignIn(w.Config.AdminToken, "ar").Session,
		product: store.PutProduct(fakesalla.Product{
			ID: fakesalla.DefaultProduct, Name: wares[0].name, ImageURL: w.Salla.PictureURL(wares[0].picture),
		}),
		base: "/" + rand.Text()[:12] + "/",
	}
}

// serve serves the playground until the context ends. It listens on Awda's own host name: a browser
// shares cookies between a host's ports, so the playground can sign its visitor in to the console.
func (p *playground) serve(ctx context.Context, listening func(url string)) error {
	awda, err := url.Parse(p.store.World.URL())
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(awda.Hostname(), "0"))
	if err != nil {
		return err
	}
	server := &http.Server{Handler: p.routes(awda), ReadHeaderTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })() // it fails only if it is closed already
	listening("http://" + listener.Addr().String() + p.base)
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	p.mu.Lock() // wait for a move that is under way
	defer p.mu.Unlock()
	return nil
}

func (p *playground) routes(awda *url.URL) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+p.base+"{$}", p.show)
	mux.HandleFunc("POST "+p.base+"{$}", p.play)
	mux.HandleFunc("GET "+p.base+"shop", p.showShop)
	mux.Handle("GET "+p.base+"console",
		http.RedirectHandler(p.shown.Dashboard(awda.String(), fakesalla.Installer, "ar", "light"), http.StatusSeeOther))
	mux.HandleFunc("GET "+p.base+"host", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, p.session)
		http.Redirect(w, r, awda.String()+p.shown.Page(""), http.StatusSeeOther)
	})
	mux.Handle("/", httputil.NewSingleHostReverseProxy(awda)) // for the console's styles, and its page of the cart
	return mux
}

func (p *playground) show(w http.ResponseWriter, _ *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	http.SetCookie(w, p.session)
	page := struct {
		Clock, CartPage, Answering string
		Playing, Bought, SoldOut   bool
		Dropping, Hanging, Unseen  bool
		Messages                   []bubble
	}{
		Clock: p.store.World.Clock.Now().In(riyadh).Format("2006-01-02 15:04"), CartPage: p.store.Page("/carts/" + string(p.cart.ID)),
		Playing: p.cart.ID != "", Bought: p.cart.Status == shop.CartPurchased, Dropping: p.dropping, Hanging: p.hanging,
		SoldOut: p.product.Status != "", Answering: p.store.World.URL() + p.store.Page("/conversations"),
	}
	if order := p.cart.ID.Order(); order != "" {
		page.CartPage = p.store.Page("/carts/unpaid/" + string(order))
	}
	if page.Playing {
		if err := p.host.Run(func() { page.Messages, page.Unseen = p.readPhone(), p.store.View(p.cart).State == "" }); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
	}
	_ = playgroundPage.Execute(w, page) // a failure means that the browser has gone
}

func (p *playground) play(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.host.Run(func() { p.move(r.FormValue("move"), r.FormValue("text")) }); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	http.Redirect(w, r, p.base, http.StatusSeeOther)
}

func (p *playground) move(name, text string) {
	w, s, before := p.store.World, p.store, p.attempts()
	if p.hanging {
		p.onAttempt(func(fakeproviders.Attempt) fakeproviders.Behaviour {
			return fakeproviders.Behaviour{Reply: fakeproviders.AcceptAndHang, Hidden: true}
		})
	}
	switch name {
	case "abandon":
		p.abandon(fakesalla.Cart{Shopper: s.Consenting(shopperName)})
	case "whatsapp":
		shopper := s.Consenting(shopperName)
		s.GrantWhatsApp(shopper)
		p.abandon(fakesalla.Cart{Shopper: shopper})
	case "order":
		p.leaveUnpaid()
	case "reply":
		p.reply(text)
	case "leave":
		p.leaveShop()
	case "buy":
		p.buy()
	case "stock":
		p.product.Status = map[string]string{"": "out", "out": ""}[p.product.Status]
		p.deliver(s.ProductEvent("product.status.updated", s.PutProduct(p.product)))
	case "drop":
		p.dropping = !p.dropping
	case "hang":
		p.hanging = !p.hanging
	case "sweep":
		s.Sweep()
	case "hour", "day":
		w.Pass(map[string]time.Duration{"hour": time.Hour, "day": day}[name])
	}
	w.Settle()
	p.onAttempt(nil)
	p.hanging = p.hanging && p.attempts() == before
}

func (p *playground) abandon(cart fakesalla.Cart) {
	p.cart, p.phone = p.store.PutCart(cart), phone{}
	p.deliver(p.store.CartAbandoned(p.cart))
}

func (p *playground) leaveUnpaid() {
	p.order = p.store.PutOrder(fakesalla.Order{Shopper: p.store.Consenting(shopperName)}.Unpaid())
	p.cart, p.phone = world.AsCart(p.order), phone{}
	p.cart.Status = shop.CartActive
	p.deliver(p.store.OrderCreated(p.order))
}

// buy buys the cart, or pays for the order that it stands for.
func (p *playground) buy() {
	switch {
	case p.cart.Status != shop.CartActive:
		return
	case p.cart.ID.Kind() == shop.UnpaidOrder:
		p.deliver(p.store.OrderStatusUpdated(p.store.PutOrder(p.order.Paid())))
	default:
		p.deliver(buy(p.store, p.cart)...)
	}
	p.cart.Status = shop.CartPurchased
}

func (p *playground) attempts() int {
	return len(p.store.SMS.Attempts()) + len(p.store.WhatsApp.Attempts())
}

func (p *playground) onAttempt(hook func(fakeproviders.Attempt) fakeproviders.Behaviour) {
	p.store.SMS.OnAttempt(hook)
	p.store.WhatsApp.OnAttempt(hook)
}

// deliver delivers a move's webhooks, unless the visitor has chosen to drop them.
func (p *playground) deliver(events ...fakesalla.Webhook) {
	if !p.dropping {
		p.store.World.Deliver(events...)
	}
	p.dropping = false
}
