package world

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"github.com/awda/awda/internal/sandbox/fakesalla"
)

// Reply is an HTTP response, read whole.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// Fetch makes a request to any URL, with a bearer token if one is given.
func (w *World) Fetch(method, url, token, body string) Reply {
	w.Host.Helper()
	header := http.Header{}
	if body != "" {
		header.Set("Content-Type", "application/json")
	}
	if token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	return w.Send(method, url, header, body)
}

// Send makes a request to any URL, with any headers.
func (w *World) Send(method, url string, header http.Header, body string) Reply {
	w.Host.Helper()
	request, err := http.NewRequestWithContext(w.Host.Context(), method, url, strings.NewReader(body))
	w.must(err)
	request.Header = header
	return w.do(request)
}

// do makes a request, and reads the whole response.
func (w *World) do(request *http.Request) Reply {
	w.Host.Helper()
	response, err := w.Client.Do(request)
	w.must(err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	w.must(err)
	return Reply{Status: response.StatusCode, Header: response.Header, Body: string(content)}
}

// Call calls a path under /api/v1 with the admin token, whatever it answers.
func (w *World) Call(method, path, body string) Reply {
	w.Host.Helper()
	return w.Fetch(method, w.URL()+"/api/v1"+path, w.Config.AdminToken, body)
}

// Must is Call for a request that has to succeed.
func (w *World) Must(method, path, body string) Reply {
	w.Host.Helper()
	reply := w.Call(method, path, body)
	if reply.Status >= http.StatusMultipleChoices {
		w.Host.Fatalf("%s %s: %d %s", method, path, reply.Status, reply.Body)
	}
	return reply
}

// Post posts a webhook to the first process, and returns the status of the answer.
func (w *World) Post(webhook fakesalla.Webhook) int {
	w.Host.Helper()
	status, err := webhook.Post(w.Host.Context(), w.Client, w.URL()+"/webhooks/salla")
	w.must(err)
	return status
}

// Deliver posts webhooks that have to be acknowledged.
func (w *World) Deliver(webhooks ...fakesalla.Webhook) {
	w.Host.Helper()
	for _, webhook := range webhooks {
		if status := w.Post(webhook); status != http.StatusOK {
			w.Host.Fatalf("the webhook %.80s got %d", webhook.Body, status)
		}
	}
}

// Decode reads a reply's JSON.
func Decode[T any](w *World, reply Reply) (value T) {
	w.Host.Helper()
	w.must(json.Unmarshal([]byte(reply.Body), &value))
	return value
}

func encode[T any](w *World, value T) string {
	w.Host.Helper()
	text, err := json.Marshal(value)
	w.must(err)
	return string(text)
}
