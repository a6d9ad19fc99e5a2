package picture

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/testrig"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

func TestMain(m *testing.M) { testrig.Main(m) }

const day = 24 * time.Hour

// rig is a host of pictures on loopback, and an account that numbers its uploads.
type rig struct {
	*testrig.Rig
	providers.Sender // never called

	host             *httptest.Server
	fetches, uploads atomic.Int64
	refusing         atomic.Bool
	release          chan struct{} // ends the wait of /slow
}

func newRig(t *testing.T) *rig {
	r := &rig{Rig: testrig.New(t), release: make(chan struct{})}
	r.host = httptest.NewServer(http.HandlerFunc(r.serve))
	t.Cleanup(r.host.Close)
	return r
}

func (r *rig) serve(w http.ResponseWriter, request *http.Request) {
	r.fetches.Add(1)
	w.Header().Set("Content-Type", "text/plain") // only the bytes count
	switch request.URL.Path {
	case "/missing":
		http.NotFound(w, request)
	case "/page":
		_, _ = fmt.Fprint(w, "<html></html>")
	case "/huge":
		_, _ = w.Write(make([]byte, maxBytes+1))
	case "/moved":
		http.Redirect(w, request, request.FormValue("to"), http.StatusFound)
	case "/slow":
		_ = http.NewResponseController(w).Flush()
		select {
		case <-r.release:
			_, _ = w.Write(drawing("coffee.webp"))
		case <-request.Context().Done():
		}
	default:
		_, _ = w.Write(drawing("coffee.webp"))
	}
}

func (r *rig) Account(context.Context, shop.StoreID, shop.AccountID) (outbox.Account, error) {
	return outbox.Account{Sender: r}, nil
}

func (r *rig) UploadPicture(context.Context, []byte) (string, error) {
	if r.refusing.Load() {
		return "", errors.New("refused")
	}
	return strconv.FormatInt(r.uploads.Add(1), 10), nil
}

// process returns the Uploads of one more process, which may dial only the rig's own address.
func (r *rig) process(timeout time.Duration) *Uploads {
	trusted := []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
	return New(Config{Pool: r.Pool, Accounts: r, Trusted: trusted, Timeout: timeout, Now: r.Now, Logger: r.Logger})
}

// get returns the media id or the fault that a message would find.
func (r *rig) get(u *Uploads, account shop.AccountID, path string) string {
	url := r.host.URL + path
	err := u.Prepare(r.Context(), Key{Store: "a", Account: account, URL: url})
	found, lookupErr := u.Lookup(r.Context(), r.Pool, "a", account, []string{url})
	if err := errors.Join(err, lookupErr); err != nil {
		return err.Error()
	}
	return found[url].ID + string(found[url].Missing)
}

func TestProcessesShareOneUploadAndRenewItInTime(t *testing.T) {
	r := newRig(t)
	processes := []*Uploads{r.process(time.Minute), r.process(time.Minute), r.process(time.Minute)}
	var messages sync.WaitGroup
	for i := range 30 {
		messages.Go(func() {
			if got := r.get(processes[i%3], 1, "/slow"); got != "1" {
				t.Errorf("message %d got %q, want the first upload", i, got)
			}
		})
	}
	assert.Eventually(t, "the fetch", func() bool { return r.fetches.Load() > 0 })
	close(r.release)
	messages.Wait()
	u := processes[0]
	assert.Equal(t, "another account's", r.get(u, 2, "/slow"), "2")

	for _, then := range []struct {
		after    time.Duration
		refusing bool
		want     string
	}{
		{24 * day, false, "1"},
		{2 * day, false, "3"},
		{26 * day, true, "3"}, // it could not be renewed, and still lasts
		{3 * day, true, "not_uploaded"},
		{time.Minute, false, "not_uploaded"},
		{10 * time.Minute, false, "4"},
	} {
		r.Advance(then.after)
		r.refusing.Store(then.refusing)
		assert.Equal(t, "on "+r.Now().String(), r.get(u, 1, "/slow"), then.want)
	}
}

// A message reads the clock before it asks the database, and another may begin the upload in between.
func TestAMessageWaitsForAnUploadThatBeganAfterItReadTheClock(t *testing.T) {
	r := newRig(t)
	first, second := r.process(time.Minute), r.process(time.Minute)
	var asked atomic.Int64
	second.config.Now = func() time.Time {
		asked.Add(1)
		return r.Now().Add(-time.Second)
	}
	got := make(chan string)
	go func() { got <- r.get(first, 1, "/slow") }()
	assert.Eventually(t, "the fetch", func() bool { return r.fetches.Load() > 0 })
	go func() { got <- r.get(second, 1, "/slow") }()
	assert.Eventually(t, "the second message to look twice", func() bool { return asked.Load() > 1 })
	close(r.release)
	assert.Equal(t, "their pictures", []string{<-got, <-got}, []string{"1", "1"})
}

func TestAnUploadIsTakenOverFromAProcessThatDied(t *testing.T) {
	r := newRig(t)
	u := r.process(time.Minute)
	assert.Must(u.claim(t.Context(), Key{Store: "a", Account: 1, URL: r.host.URL + "/coffee"}))
	r.Exec(`UPDATE pictures SET lease_until = now()`)
	assert.Equal(t, "the picture", r.get(u, 1, "/coffee"), "1")
}

func TestAFaultIsNamedAndRemembered(t *testing.T) {
	r := newRig(t)
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	assert.NoError(t, untrusted.Listener.Close())
	untrusted.Listener = assert.Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.2:0"))
	untrusted.Config.ConnState = func(net.Conn, http.ConnState) { t.Error("a private address was dialled") }
	untrusted.Start()
	defer untrusted.Close()

	patient := r.process(time.Minute)
	for path, want := range map[string]string{
		"/missing": "unreachable", "/page": "not_a_picture", "/huge": "too_large", "/moved?to=" + untrusted.URL: "private_address",
		"/moved?to=ftp://127.0.0.1/a.jpg": "unreachable", "/moved?to=/coffee": "1",
	} {
		assert.Equal(t, path, r.get(patient, 1, path), want)
		before := r.fetches.Load()
		assert.Equal(t, path+" again", r.get(patient, 1, path), want)
		assert.Equal(t, "fetches", r.fetches.Load(), before)
	}
	assert.Equal(t, "a body that never ends", r.get(r.process(50*time.Millisecond), 1, "/slow"), "too_slow")
}

func TestOnlySomeMessagesWaitForASlowPicture(t *testing.T) {
	r := newRig(t)
	u := r.process(time.Minute)
	assert.Equal(t, "a quick picture", r.get(u, 1, "/coffee"), "1")
	const extra = 5
	got := make(chan string)
	for range maxWaiting + extra {
		go func() { got <- r.get(u, 1, "/slow") }()
	}
	for range extra {
		assert.Equal(t, "one too many", <-got, "not_ready")
	}
	assert.Equal(t, "the quick picture meanwhile", r.get(u, 1, "/coffee"), "1")
	assert.Equal(t, "another account's meanwhile", r.get(u, 2, "/coffee"), "2")
	close(r.release)
	for range maxWaiting {
		assert.Equal(t, "one that waited", <-got, "3")
	}
}
