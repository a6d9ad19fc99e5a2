package unifonic

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/awda/awda/providers"
)

const maxReplyBytes = 1 << 20

// call posts a form once. It returns the data of a clear success, or else nil
// and what the failure proves.
func call[Data any](ctx context.Context, s *Sender, path string, form url.Values) (*Data, providers.Result) {
	if ctx.Err() != nil {
		return nil, result(providers.Retry, "not started")
	}
	form.Set("AppSid", s.appSID)
	form.Set("responseType", "JSON")

	var sought, connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { sought.Store(true) },
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.origin+path, strings.NewReader(form.Encode()))
	if err != nil {
		return nil, result(providers.BadConfig, "origin")
	}
	request.GetBody = nil // net/http replays only a request whose body it can rewind
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Accept", "application/json")

	response, err := s.client.Do(request)
	if err != nil {
		// A transport that reports neither event has proved nothing.
		if sought.Load() && !connected.Load() {
			return nil, result(providers.Retry, "no connection")
		}
		return nil, result(providers.Unknown, "no reply")
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, refusal(response)
	}

	var reply envelope[Data]
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxReplyBytes))
	if err != nil || json.Unmarshal(body, &reply) != nil {
		return nil, result(providers.Unknown, "unreadable reply")
	}
	if !reply.succeeded() {
		return nil, result(providers.Unknown, "200 without success")
	}
	return &reply.Data, providers.Result{}
}
