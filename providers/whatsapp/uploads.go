package whatsapp

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"strconv"
	"strings"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/httpapi"
)

const (
	jpegType = "image/jpeg"
	jpegName = "picture.jpg"
)

// UploadPicture gives the number a picture to send.
func (s *sender) UploadPicture(ctx context.Context, jpeg []byte) (string, error) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	if err := writeMediaForm(form, jpeg); err != nil {
		return "", err
	}
	reply, failure := s.api.Post(ctx, versionPath+s.numberID+"/media", http.Header{"Content-Type": {form.FormDataContentType()}}, body.Bytes())
	if reply != nil {
		if id := reply.Body.Get("id").String(); reply.OK() && idPattern.MatchString(id) {
			return id, nil
		}
		failure = errorResult(reply)
	}
	return "", callFailed("upload a picture", failure)
}

func writeMediaForm(form *multipart.Writer, jpeg []byte) error {
	if err := errors.Join(form.WriteField("messaging_product", "whatsapp"), form.WriteField("type", jpegType)); err != nil {
		return err
	}
	file, err := form.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {multipart.FileContentDisposition("file", jpegName)}, "Content-Type": {jpegType},
	})
	if err != nil {
		return err
	}
	_, err = file.Write(jpeg)
	return errors.Join(err, form.Close())
}

// uploadExample gives the token's app the picture that a template's reviewers see. The last reply has its handle in
// "h". Meta does not say how long a handle lasts, so each submission gets its own.
func (s *sender) uploadExample(ctx context.Context, jpeg []byte) (*httpapi.Reply, providers.Result) {
	app, _ := s.read(ctx, "app", nil) // without its id, Meta is left to work the app out
	file := url.Values{"file_name": {jpegName}, "file_length": {strconv.Itoa(len(jpeg))}, "file_type": {jpegType}}
	path := versionPath + url.PathEscape(cmp.Or(app.Get("id").String(), "app")) + "/uploads?" + file.Encode()
	reply, failure := s.api.Post(ctx, path, nil, nil)
	if reply == nil || !reply.OK() || !strings.HasPrefix(reply.Body.Get("id").Str, "upload:") {
		return reply, failure
	}
	// The id ends in a query of its own, so it must not be escaped.
	header := http.Header{"Content-Type": {"application/octet-stream"}, "file_offset": {"0"}}
	return s.api.Post(ctx, versionPath+reply.Body.Get("id").Str, header, jpeg)
}
