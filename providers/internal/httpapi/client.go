// Package httpapi calls a provider's API at most once, and says what a failed
// call proves.
package httpapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/results"
	"github.com/awda/awda/providers/internal/setting"
)

// Config says how one account reaches its API.
type Config struct {
	Service       results.Service
	Origin        string
	Client        *http.Client // nil means the default client
	Authorization string       // the header's value, if the API takes one
}

// Client is safe for concurrent use. Each call returns the reply, whatever its status. If there is no reply, it returns
// nil and a result that says whether the request can have arrived.
type Client struct {
	service results.Service
	origin  string
	header  http.Header
	http    http.Client
}

// New makes no outside call.
func New(cfg Config) (*Client, error) {
	if !setting.IsBaseURL(cfg.Origin) {
		return nil, fmt.Errorf("%s: the API's origin must be an http or https URL", cfg.Service)
	}
	c := &Client{
		service: cfg.Service,
		origin:  strings.TrimSuffix(cfg.Origin, "/"),
		header:  http.Header{"Accept": {"application/json"}, "User-Agent": {"Awda"}},
		http:    *cmp.Or(cfg.Client, http.DefaultClient),
	}
	if cfg.Authorization != "" {
		c.header.Set("Authorization", cfg.Authorization)
	}
	// A redirect could repeat the message, and would take the secret elsewhere.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c, nil
}

// Get makes a GET request. Never send a message with it, because net/http may repeat a GET.
func (c *Client) Get(ctx context.Context, path string, query url.Values) (*Reply, providers.Result) {
	if len(query) > 0 {
		path += "?" + query.Encode()
	}
	return c.call(ctx, http.MethodGet, path, nil, nil)
}

// PostForm posts a form once.
func (c *Client) PostForm(ctx context.Context, path string, form url.Values) (*Reply, providers.Result) {
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	return c.call(ctx, http.MethodPost, path, header, []byte(form.Encode()))
}

// PostJSON posts a value once, with any extra headers. Equal values give equal bytes.
func (c *Client) PostJSON(ctx context.Context, path string, extra http.Header, value any) (*Reply, providers.Result) {
	body, err := json.Marshal(value)
	if err != nil {
		return nil, c.service.Isolated(providers.Rejected, "malformed message")
	}
	header := http.Header{"Content-Type": {"application/json"}}
	maps.Copy(header, extra)
	return c.call(ctx, http.MethodPost, path, header, body)
}

// Post posts some bytes once. The header says what they are.
func (c *Client) Post(ctx context.Context, path string, header http.Header, body []byte) (*Reply, providers.Result) {
	return c.call(ctx, http.MethodPost, path, header, body)
}

func (c *Client) call(ctx context.Context, method, path string, header http.Header, body []byte) (*Reply, providers.Result) {
	if ctx.Err() != nil {
		return nil, c.service.Isolated(providers.Retry, "not started")
	}
	var sought, connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { sought.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	request, err := http.NewRequestWithContext(ctx, method, c.origin+path, bytes.NewReader(body))
	if err != nil {
		return nil, c.service.Result(providers.BadConfig, "origin")
	}
	request.GetBody = nil // net/http replays only a POST whose body it can rewind
	request.Header = c.header.Clone()
	maps.Copy(request.Header, header)

	response, err := c.http.Do(request)
	if err != nil {
		// The request certainly did not leave only if the transport tried to connect and never did. A custom transport may
		// report neither event, and then the outcome is unknown.
		if sought.Load() && !connected.Load() {
			return nil, c.service.Result(providers.Retry, "no connection")
		}
		return nil, c.service.Result(providers.Unknown, "no reply")
	}
	defer response.Body.Close()
	return read(response), providers.Result{}
}
