package salla

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/shop"
)

// Visitor asks Salla whose dashboard gave out a token. It fails with
// shop.ErrNotFound if Salla refuses it.
func (c *Client) Visitor(ctx context.Context, token string) (_ shop.StoreID, _ shop.User, err error) {
	defer wrap(&err, "verify a dashboard's token")
	if c.appID == "" {
		return "", shop.User{}, errors.New("the app's id is not set")
	}
	body, err := json.Marshal(map[string]string{"token": token, "env": "prod", "iss": "merchant-dashboard", "subject": "embedded-page"})
	if err != nil {
		return "", shop.User{}, err
	}
	data, err := c.callService(ctx, http.MethodPost, c.origin+"/exchange-authority/v1/introspect", body,
		http.Header{"S-Source": {c.appID}, "Content-Type": {"application/json"}})
	if err != nil {
		return "", shop.User{}, err
	}
	merchant, user := scalar(data.Get("merchant_id")), scalar(data.Get("user_id"))
	if !isPlainID(merchant) || !isPlainID(user) {
		return "", shop.User{}, errors.New("the reply names no merchant or no user")
	}
	return storeID(merchant), shop.User{ID: user}, nil
}

// Installer returns the user whose grant Awda holds.
func (c *Client) Installer(ctx context.Context, store shop.StoreID) (_ shop.User, err error) {
	defer wrap(&err, "read user info")
	grant, err := c.tokens.Grant(ctx, store)
	if err != nil {
		return shop.User{}, err
	}
	header := http.Header{"Authorization": {"Bearer " + grant.AccessToken}}
	data, err := c.callService(ctx, http.MethodGet, c.accounts+"/oauth2/user/info", nil, header)
	if err == nil && storeID(scalar(data.Get("merchant.id"))) != store {
		err = errors.New("the reply is not about this store")
	}
	return shop.User{ID: scalar(data.Get("id")), Name: readName(data.Get("name"))}, err
}

// callService calls a service beside the merchant API, which has no quota and may leave
// out the "data" around its answer.
func (c *Client) callService(ctx context.Context, method, url string, body []byte, header http.Header) (gjson.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return gjson.Result{}, err
	}
	request.Header = header
	switch reply, err := c.exchange(request); {
	case err != nil:
		return gjson.Result{}, err
	case reply.status == http.StatusUnauthorized:
		return gjson.Result{}, shop.ErrNotFound
	case reply.status != http.StatusOK || reply.body.Get("success").Type == gjson.False:
		return gjson.Result{}, statusError{status: reply.status}
	case reply.body.Get("data").IsObject():
		return reply.body.Get("data"), nil
	default:
		return reply.body, reply.bodyErr
	}
}
