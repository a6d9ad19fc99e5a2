package picture

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"

	"github.com/awda/awda/internal/base/netguard"
	"github.com/awda/awda/providers"
)

const maxBytes = 10 << 20

// guardedClient returns a client for URLs that merchants have chosen. The guard checks each connection, and so each
// redirect too.
func guardedClient(trusted []netip.Prefix) *http.Client {
	const maxHeaderBytes = 64 << 10
	return &http.Client{Transport: &http.Transport{
		DialContext: netguard.Guard{Trusted: trusted}.Dialer().DialContext, DisableKeepAlives: true, MaxResponseHeaderBytes: maxHeaderBytes,
	}}
}

func fetch(ctx context.Context, client *http.Client, url string) ([]byte, *fault) {
	file, err := download(ctx, client, url)
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case err == nil:
		return file, nil
	case errors.Is(err, netguard.ErrForbidden):
		return nil, &fault{providers.PictureForbidden, err}
	case tooLarge:
		return nil, &fault{providers.PictureTooLarge, err}
	case ctx.Err() != nil:
		return nil, &fault{providers.PictureSlow, err}
	default:
		return nil, &fault{providers.PictureUnreachable, err}
	}
}

func download(ctx context.Context, client *http.Client, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "image/jpeg, image/png, image/webp") // or a CDN may choose AVIF
	request.Header.Set("User-Agent", "Mozilla/5.0 (compatible; Awda)")
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode != http.StatusOK:
		return nil, fmt.Errorf("status %d", response.StatusCode)
	case response.ContentLength > maxBytes:
		return nil, &http.MaxBytesError{Limit: maxBytes}
	}
	return io.ReadAll(http.MaxBytesReader(nil, response.Body, maxBytes))
}
