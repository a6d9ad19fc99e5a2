package salla

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/workflow/shop"
)

const (
	maxReplyBytes = 4 << 20

	minThrottle     = time.Second
	defaultThrottle = time.Minute // Salla counts calls by the minute
	maxThrottle     = time.Hour
)

var (
	errNoToken      = errors.New("the store has no access token")
	errReplyTooLong = errors.New("the reply is too long")
	errNoSuccess    = errors.New("the reply does not report success")
)

// statusError is a refusal. It leaves out Salla's message, which may repeat the query.
type statusError struct {
	status    int
	fromSalla bool // it came in Salla's error envelope, so not from a proxy on the way
}

func (e statusError) Error() string { return "HTTP status " + strconv.Itoa(e.status) }

// call is the only way to the API. It returns the whole body of a successful reply.
func (c *Client) call(ctx context.Context, store shop.StoreID, path string, query url.Values) (gjson.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()

	token, err := c.tokens.AccessToken(ctx, store)
	if errors.Is(err, shop.ErrNotFound) { // passed on, it would say that the cart is gone
		return gjson.Result{}, errNoToken
	}
	if err != nil {
		return gjson.Result{}, fmt.Errorf("access token: %w", err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.base+path, nil)
	if err != nil {
		return gjson.Result{}, err
	}
	request.URL.RawQuery = query.Encode()
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Accept", "application/json")

	response, err := c.http.Do(request)
	if err != nil {
		return gjson.Result{}, withoutURL(err)
	}
	defer response.Body.Close()
	return readReply(response)
}

// withoutURL drops the request's URL, whose query may hold a phone or an email.
func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

func readReply(response *http.Response) (gjson.Result, error) {
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	switch {
	case response.StatusCode == http.StatusTooManyRequests:
		return gjson.Result{}, &shop.ThrottledError{Wait: throttleWait(response.Header)}
	case err != nil:
		return gjson.Result{}, err
	case len(body) > maxReplyBytes:
		return gjson.Result{}, errReplyTooLong
	}
	reply, isJSON := gjson.ParseBytes(body), json.Valid(body)
	switch {
	case response.StatusCode != http.StatusOK:
		fromSalla := isJSON && isFalse(reply.Get("success")) && reply.Get("error").IsObject()
		return gjson.Result{}, statusError{status: response.StatusCode, fromSalla: fromSalla}
	case !isJSON:
		return gjson.Result{}, errNotJSON
	case !isTrue(reply.Get("success")):
		return gjson.Result{}, errNoSuccess
	default:
		return reply, nil
	}
}

// throttleWait measures from the reply's own date where it has one, so that a
// difference between the two clocks does not count.
func throttleWait(header http.Header) time.Duration {
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	wait := defaultThrottle
	if seconds, err := strconv.ParseInt(header.Get("Retry-After"), 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if until, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		wait = until.Sub(now)
	} else if reset, err := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64); err == nil {
		wait = time.Unix(reset, 0).Sub(now)
	}
	return min(max(wait, minThrottle), maxThrottle)
}
