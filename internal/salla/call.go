package salla

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/internal/salla/quota"
	"github.com/awda/awda/shop"
)

// recordTimeout bounds the recording of a call's outcome, which outlives its caller.
const recordTimeout = 5 * time.Second

// request is one call to the merchant API.
type request struct {
	method string // GET by default
	path   string
	query  url.Values
	body   []byte // JSON
	scope  scope
	cost   quota.Cost
}

func oneCall(purpose shop.Purpose) quota.Cost { return quota.Cost{Purpose: purpose, Calls: 1} }

// call is the only way to the API. It returns the whole body of a successful reply.
func (c *Client) call(ctx context.Context, store shop.StoreID, r request) (gjson.Result, error) {
	grant, err := c.tokens.Grant(ctx, store)
	if err != nil {
		return gjson.Result{}, ownError("access token", err)
	}
	if r.scope.isWithheldBy(grant) {
		return gjson.Result{}, r.scope.missing()
	}
	ticket, err := c.quota.Take(ctx, store, r.cost)
	if err != nil {
		return gjson.Result{}, ownError("quota", err)
	}

	reply, err := c.send(ctx, grant.AccessToken, r)
	outcome := reply.limits(c.now())
	abandoned := errors.Is(ctx.Err(), context.Canceled)
	outcome.Failed = reply.status >= http.StatusInternalServerError || err != nil && !abandoned

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	settleErr := ownError("settle quota", c.quota.Settle(ctx, ticket, outcome))
	switch why := reply.refusal(); {
	case reply.status == http.StatusTooManyRequests:
		err = &shop.ThrottledError{Wait: outcome.RetryAfter, Called: true}
	case why != "":
		err = c.refused(ctx, store, grant, r.scope, why)
	case err == nil:
		err = reply.failure()
	}
	if err := errors.Join(err, settleErr); err != nil {
		return gjson.Result{}, err
	}
	return reply.body, nil
}

func (c *Client) send(ctx context.Context, token string, r request) (reply, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	outgoing, err := http.NewRequestWithContext(ctx, cmp.Or(r.method, http.MethodGet), c.base+r.path, bytes.NewReader(r.body))
	if err != nil {
		return reply{}, err
	}
	outgoing.URL.RawQuery = r.query.Encode()
	outgoing.Header.Set("Authorization", "Bearer "+token)
	if r.body != nil {
		outgoing.Header.Set("Content-Type", "application/json")
	}
	return c.exchange(outgoing)
}

// refused records a refusal, unless Awda can work on without the call, and returns it as an error.
func (c *Client) refused(ctx context.Context, store shop.StoreID, grant shop.Grant, needed scope, why shop.Refusal) error {
	err := sayTokenRefused(why).AsError()
	if why == shop.ScopeMissing {
		err = needed.missing()
		if !needed.isEssential() {
			return err
		}
	}
	return errors.Join(err, ownError("record refusal", c.tokens.Refused(ctx, store, grant.AccessToken, why)))
}

// ownError labels a failure to read or write Awda's own records. It does not wrap shop.ErrNotFound, because the caller
// would take that to mean that Salla has no such cart.
func ownError(what string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, shop.ErrNotFound):
		return fmt.Errorf("%s: the store has none", what)
	default:
		return fmt.Errorf("%s: %w", what, err)
	}
}

// details reads the record with the given id under the request's path. It fails
// with shop.ErrNotFound only if Salla itself says that there is none.
func (c *Client) details(ctx context.Context, store shop.StoreID, id string, r request) (gjson.Result, error) {
	if !isPlainID(id) {
		return gjson.Result{}, errors.New("not a Salla id")
	}
	r.path += "/" + id
	body, err := c.call(ctx, store, r)
	if errors.Is(err, statusError{status: http.StatusNotFound, fromSalla: true}) {
		return gjson.Result{}, shop.ErrNotFound
	}
	if err != nil {
		return gjson.Result{}, err
	}
	data := body.Get("data")
	if scalar(data.Get("id")) != id {
		return gjson.Result{}, badReply("the reply is not about this id")
	}
	return data, nil
}
