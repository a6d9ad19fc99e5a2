package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/web/api"
)

// upload posts a file to the import route, and follows the answer to its end.
func (c importsClient) upload(ctx context.Context, query url.Values, file *os.File, shown *progress) (api.ImportReport, error) {
	request, err := c.request(ctx, http.MethodPost, "?"+query.Encode(), file)
	if err != nil {
		return api.ImportReport{}, err
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		request.ContentLength = info.Size()
	}
	request.Header.Set("Content-Type", "application/octet-stream")
	request.Header.Set("Expect", "100-continue") // a wrong token or too large a file is then refused before the upload
	answer, err := send(request)
	if err != nil {
		return api.ImportReport{}, err
	}
	defer answer.Close()

	lines := json.NewDecoder(answer)
	for {
		var line api.ImportLine
		switch err := lines.Decode(&line); {
		case err != nil:
			return api.ImportReport{}, fmt.Errorf(
				"the answer broke off, with all of the list recorded or none; \"awda consents imports\" shows which: %w", err)
		case line.Problem != nil:
			return api.ImportReport{}, inFlags(line.Problem)
		case line.Report != nil:
			return *line.Report, nil
		case line.Progress != nil:
			shown.show(consent.Progress(*line.Progress))
		}
	}
}

// progress prints a line a second, and one at the end of each stage.
type progress struct {
	out  io.Writer
	last time.Time
}

func (p *progress) show(at consent.Progress) {
	if at.Done != at.Total && time.Since(p.last) < time.Second {
		return
	}
	if p.last = time.Now(); at.Total == 0 {
		fmt.Fprintf(p.out, "%s: %d rows\n", at.Stage, at.Done)
	} else {
		fmt.Fprintf(p.out, "%s: %d of %d rows\n", at.Stage, at.Done, at.Total)
	}
}
