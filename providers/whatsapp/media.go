package whatsapp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/httpapi"
)

// noSuchObject is the code of Meta's answer about a media id that has expired or is another number's.
const noSuchObject = "whatsapp 100"

// FetchMedia downloads a file that someone sent to the number. Its address lasts five minutes, so one that is not found
// is asked for once more.
func (s *sender) FetchMedia(ctx context.Context, id string, maxBytes int64) (providers.MediaFile, error) {
	if !idPattern.MatchString(id) {
		return providers.MediaFile{}, providers.ErrMediaGone
	}
	file, err := s.fetchMediaOnce(ctx, id, maxBytes)
	if errors.Is(err, httpapi.ErrNotFound) {
		file, err = s.fetchMediaOnce(ctx, id, maxBytes)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return providers.MediaFile{}, providers.ErrMediaTooLarge
	}
	if errors.Is(err, httpapi.ErrNotFound) {
		return providers.MediaFile{}, providers.ErrMediaGone
	}
	return file, err
}

// fetchMediaOnce takes the file's address from Meta's API and never from a callback, because the token is sent to it.
func (s *sender) fetchMediaOnce(ctx context.Context, id string, maxBytes int64) (providers.MediaFile, error) {
	media, failure := s.read(ctx, id, url.Values{"phone_number_id": {s.numberID}})
	switch {
	case failure.Code == noSuchObject:
		return providers.MediaFile{}, providers.ErrMediaGone
	case !media.Exists():
		return providers.MediaFile{}, callFailed("find a file", failure)
	case media.Get("file_size").Int() > maxBytes:
		return providers.MediaFile{}, providers.ErrMediaTooLarge
	}
	data, err := s.api.Download(ctx, media.Get("url").Str, maxBytes)
	if err != nil {
		return providers.MediaFile{}, fmt.Errorf("download a file: %w", err)
	}
	return providers.MediaFile{Type: media.Get("mime_type").Str, Data: data}, nil
}
