package httpapi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// ErrNotFound says that there is nothing at a download's address.
var ErrNotFound = errors.New("not found")

// Download gets a file from an address that the API itself has given, with the account's credential. It follows no
// redirect, and refuses plain HTTP outside the API's own origin. A file of over maxBytes gives an [http.MaxBytesError].
// No error quotes the address, which may be signed.
func (c *Client) Download(ctx context.Context, address string, maxBytes int64) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, http.NoBody)
	if err != nil || request.URL.Scheme != "https" && !strings.HasPrefix(address, c.origin+"/") {
		return nil, errors.New("its address is not an https URL")
	}
	request.Header = c.header.Clone()
	request.Header.Del("Accept")
	response, err := c.http.Do(request)
	if err != nil {
		return nil, errors.New("no reply")
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return io.ReadAll(http.MaxBytesReader(nil, response.Body, maxBytes))
	case http.StatusNotFound:
		return nil, ErrNotFound
	}
	return nil, fmt.Errorf("status %d", response.StatusCode)
}
