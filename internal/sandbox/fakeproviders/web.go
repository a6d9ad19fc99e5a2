package fakeproviders

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/shop"
)

var phonePattern = regexp.MustCompile(`^\+[1-9][0-9]{7,14}$`)

// object is a JSON object as a provider writes it.
type object map[string]any

func (o object) encode() []byte {
	encoded, err := json.Marshal(o)
	if err != nil {
		panic(err) // objects hold only text, numbers and other objects
	}
	return encoded
}

func (o object) write(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(o.encode()) // fails only if the client has left
}

// routes serves every web API on one origin, since no two share a path.
func (p *Providers) routes() http.Handler {
	routes := http.NewServeMux()
	p.routeUnifonic(routes)
	p.routeWhatsApp(routes)
	p.routeResend(routes)
	p.routeTwilio(routes)
	p.routeTaqnyat(routes)
	return routes
}

// URL returns the origin that serves the web API of every provider.
func (p *Providers) URL() string { return "http://" + p.web.Addr().String() }

// accountHandler serves a request whose credential names an account, which may
// have been revoked.
type accountHandler func(http.ResponseWriter, *http.Request, *Account)

// withBearer finds the account by its token, or else calls refuse.
func (p *Providers) withBearer(provider string, refuse func(http.ResponseWriter), handle accountHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		token, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		if account := p.account(provider, token); isBearer && account != nil {
			handle(w, r, account)
			return
		}
		refuse(w)
	}
}

// readJSON returns the request's body, which is empty unless it is JSON and says so.
func readJSON(r *http.Request) gjson.Result {
	body, err := io.ReadAll(r.Body)
	if err != nil || !json.Valid(body) || !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		return gjson.Result{}
	}
	return gjson.ParseBytes(body)
}

// hangOrDrop hangs or drops the connection if the reply says so, and then does not return.
// Any other reply is returned for the caller to write.
func hangOrDrop(r *http.Request, reply Reply) Reply {
	if reply.hangs() {
		<-r.Context().Done()
	}
	if reply.hangs() || reply.drops() {
		panic(http.ErrAbortHandler)
	}
	return reply
}

// digits returns a phone number without its +.
func digits(phone shop.Address) string { return strings.TrimPrefix(string(phone), "+") }

// pageOf returns the page at a cursor, and the next page's cursor if there is one.
func pageOf(all []object, cursor string, size int) (page []object, next string) {
	start, _ := strconv.Atoi(cursor) // none means the first page
	rest := all[min(max(start, 0), len(all)):]
	if len(rest) <= size {
		return rest, ""
	}
	return rest[:size], strconv.Itoa(start + size)
}
