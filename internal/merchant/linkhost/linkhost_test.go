package linkhost_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

// front is a merchant's host, which passes on to Awda the paths that begin with a prefix.
type front struct {
	*httptest.Server
	prefix   atomic.Value
	requests atomic.Int64
}

func newFront(t *testing.T, w *world.World, prefix string) *front {
	awda, _ := url.Parse(w.URL())
	f, proxy := new(front), httputil.NewSingleHostReverseProxy(awda)
	f.prefix.Store(prefix)
	f.Server = httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		f.requests.Add(1)
		if prefix, _ := f.prefix.Load().(string); strings.HasPrefix(r.URL.Path, prefix) {
			proxy.ServeHTTP(rw, r)
		} else {
			http.Redirect(rw, r, w.URL()+r.URL.Path, http.StatusFound)
		}
	}))
	t.Cleanup(f.Close)
	return f
}

func (f *front) host() string { return f.Listener.Addr().String() }

func set(s *world.Store, host string) world.Reply {
	return s.World.Call(http.MethodPut, s.Path("/link-host"), `{"host": "`+host+`"}`)
}

func refused(t *testing.T, reply world.Reply, problem string) {
	t.Helper()
	if reply.Status != http.StatusUnprocessableEntity || !strings.Contains(reply.Body, problem) {
		t.Errorf("got %d %s, want %q", reply.Status, reply.Body, problem)
	}
}

// origins returns where a new reminder's two links begin.
func origins(s *world.Store) [2]string {
	cart := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("سارة")})
	s.World.Settle()
	message := s.Received(cart.Shopper)[0]
	toCart, _, _ := strings.Cut(s.World.CartLink(message), "/c/")
	toStop, _, _ := strings.Cut(s.World.UnsubscribeLink(message), "/u/")
	return [2]string{toCart, toStop}
}

func TestHostIsUsedOnlyWhileItLeadsHere(t *testing.T) {
	w := worldtest.New(t)
	s, other := w.LiveStore("Ours", worldtest.Policy("", "0s")), w.LiveStore("Theirs", worldtest.Policy("", "0s"))
	f := newFront(t, w, "/c/")
	own, shared := [2]string{f.URL, f.URL}, [2]string{w.URL(), w.URL()}
	refused(t, set(s, f.host()), "does not lead to this installation")
	assert.Equal(t, "links before", origins(s), shared)

	f.prefix.Store("/")
	assert.Equal(t, "the answer", set(s, f.host()).Status, http.StatusOK)
	refused(t, set(other, f.host()), "another store")
	assert.Equal(t, "links", origins(s), own)
	assert.Equal(t, "another store's", origins(other), shared)

	f.prefix.Store("/nothing")
	w.Pass(6*time.Hour + 5*time.Minute)
	assert.Equal(t, "after one failure", origins(s), own)
	w.Pass(20 * time.Minute)
	assert.Equal(t, "after three", origins(s), shared)
	assert.Equal(t, "alerts", s.Alerts(), []string{"link_host_failing"})

	f.prefix.Store("/")
	w.Pass(11 * time.Minute)
	assert.Equal(t, "once mended", origins(s), own)
	assert.Equal(t, "alerts then", s.Alerts(), []string{})
	w.Must(http.MethodDelete, s.Path("/link-host"), "")
	assert.Equal(t, "once removed", origins(s), shared)
}

func TestHostServesOnlyItsOwnStoresLinks(t *testing.T) {
	w := worldtest.New(t)
	s, other := w.LiveStore("Ours", worldtest.Policy("", "0s")), w.LiveStore("Theirs", worldtest.Policy("", "0s"))
	f := newFront(t, w, "/")
	newLinks := func(s *world.Store) []string {
		cart := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("سارة")})
		w.Settle()
		message := s.Received(cart.Shopper)[0]
		return []string{w.CartLink(message), w.UnsubscribeLink(message)}
	}
	throughFront := func(links []string) (statuses []int) {
		for _, link := range links {
			statuses = append(statuses, w.Fetch(http.MethodGet, strings.Replace(link, w.URL(), f.URL, 1), "", "").Status)
		}
		return statuses
	}
	served, unknown := []int{http.StatusFound, http.StatusOK}, []int{http.StatusNotFound, http.StatusNotFound}
	refused(t, set(s, strings.TrimPrefix(w.URL(), "http://")), "all stores share")
	set(s, f.host())
	ours, theirs := newLinks(s), newLinks(other)
	assert.Equal(t, "its own", throughFront(ours), served)
	assert.Equal(t, "another store's", throughFront(theirs), unknown)
	assert.Equal(t, "its own, as a phone passes them on", throughFront([]string{ours[0] + "/", ours[1] + ").%E2%80%8F"}), served)
	assert.Equal(t, "another store's, likewise", throughFront([]string{theirs[0] + "/", theirs[1] + "/"}), unknown)
	assert.Equal(t, "an opt-out", w.Fetch(http.MethodPost, ours[1]+"/", "", "").Status, http.StatusOK)

	w.Must(http.MethodDelete, s.Path("/link-host"), "")
	assert.Equal(t, "taking it over", set(other, f.host()).Status, http.StatusOK)
	assert.Equal(t, "those that were sent with it before", throughFront(ours), served)
	assert.Equal(t, "its former store's new ones", throughFront(newLinks(s)), unknown)
}

func TestHostOutsideTheTrustedNetworksIsNeverCalled(t *testing.T) {
	w := worldtest.New(t, func(c *app.Config) { c.TrustedNetworks = nil })
	s, f := w.OpenStore("Ours"), newFront(t, w, "/")
	s.Install()
	refused(t, set(s, f.host()), "not allowed")
	for _, host := range []string{"", "shop", f.host() + "/path", "user@" + f.host(), f.host() + "?q"} {
		refused(t, set(s, host), "must be a host name")
	}
	assert.Equal(t, "requests", f.requests.Load(), 0)
}
