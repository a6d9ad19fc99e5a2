package fakesalla

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/http"
)

// Webhook is a signed delivery that has not been made. It may be posted any
// number of times.
type Webhook struct {
	Body   []byte
	Header http.Header
}

// Sign signs any bytes with any secret, under Salla's Signature strategy.
func Sign(secret string, body []byte) Webhook {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return Webhook{Body: body, Header: http.Header{
		"Content-Type":              {"application/json"},
		"X-Salla-Security-Strategy": {"Signature"},
		"X-Salla-Signature":         {hex.EncodeToString(mac.Sum(nil))},
	}}
}

// Post delivers the webhook once, and returns the status of the answer.
func (w Webhook) Post(ctx context.Context, client *http.Client, url string) (int, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(w.Body))
	if err != nil {
		return 0, err
	}
	request.Header = w.Header.Clone()
	response, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return response.StatusCode, err
}
