package world

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
)

// Visitor uses the console without a browser. Without a session, it is not signed in.
type Visitor struct {
	World   *World
	Session *http.Cookie
}

// Key makes an API key with a role in the store.
func (s *Store) Key(role string) string {
	s.World.Host.Helper()
	body := fmt.Sprintf(`{"name": "The %s", "role": %[1]q}`, role)
	return Decode[struct{ Key string }](s.World, s.World.Must(http.MethodPost, s.Path("/api-keys"), body)).Key
}

// Page returns the console's path of one of the store's pages.
func (s *Store) Page(rest string) string { return "/s/" + string(s.StoreID()) + rest }

// SignIn signs in with an API key or the admin token.
func (w *World) SignIn(key, language string) Visitor {
	w.Host.Helper()
	reply := Visitor{World: w}.Post("/sign-in", url.Values{"key": {key}, "lang": {language}})
	cookie, err := http.ParseSetCookie(reply.Header.Get("Set-Cookie"))
	if err != nil {
		w.Host.Fatalf("signing in gave %d and no cookie", reply.Status)
	}
	return Visitor{World: w, Session: cookie}
}

// Get asks for a page.
func (v Visitor) Get(path string) Reply {
	v.World.Host.Helper()
	return v.Send(http.MethodGet, path, nil, nil)
}

// Post sends a form.
func (v Visitor) Post(path string, form url.Values) Reply {
	v.World.Host.Helper()
	return v.Send(http.MethodPost, path, form, nil)
}

// Send makes a request with some further headers.
func (v Visitor) Send(method, path string, form url.Values, header http.Header) Reply {
	w := v.World
	w.Host.Helper()
	request, err := http.NewRequestWithContext(w.Host.Context(), method, w.URL()+path, strings.NewReader(form.Encode()))
	w.must(err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	maps.Copy(request.Header, header)
	if v.Session != nil {
		request.AddCookie(v.Session)
	}
	return w.do(request)
}
