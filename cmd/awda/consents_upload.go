package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/awda/awda/internal/api"
	"github.com/awda/awda/internal/consent"
)

// upload posts a file to the import route, and follows the answer to its end.
func upload(ctx context.Context, target, token string, file *os.File, shown *progress) (api.ImportReport, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, file)
	if err != nil {
		return api.ImportReport{}, err
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		request.ContentLength = info.Size()
	}
	// With Expect, a wrong token or too large a file is refused before the upload.
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/octet-stream"}, "Expect": {"100-continue"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return api.ImportReport{}, fmt.Errorf("no answer from Awda at %s, which must be running: %w", request.URL.Host, errors.Unwrap(err))
	}
	defer response.Body.Close()

	lines := json.NewDecoder(response.Body)
	if response.StatusCode != http.StatusOK {
		var problem huma.ErrorModel
		if lines.Decode(&problem) != nil || problem.Detail == "" {
			return api.ImportReport{}, fmt.Errorf("%s answered %s", request.URL.Host, response.Status)
		}
		return api.ImportReport{}, inFlags(&problem)
	}
	for {
		var line api.ImportLine
		switch err := lines.Decode(&line); {
		case err != nil:
			return api.ImportReport{}, fmt.Errorf("the answer broke off, with all of the list recorded or none; it is safe to import it again: %w", err)
		case line.Problem != nil:
			return api.ImportReport{}, inFlags(line.Problem)
		case line.Report != nil:
			return *line.Report, nil
		case line.Progress != nil:
			shown.show(consent.Progress(*line.Progress))
		}
	}
}

// inFlags words a refusal with the command's flags for the route's parameters.
func inFlags(problem *huma.ErrorModel) error {
	if len(problem.Errors) == 0 {
		return errors.New(problem.Detail)
	}
	causes := make([]error, len(problem.Errors))
	for i, detail := range problem.Errors {
		causes[i] = errors.New(detail.Message)
		if parameter, ok := strings.CutPrefix(detail.Location, "query."); ok {
			causes[i] = fmt.Errorf("--%s: %w", strings.ReplaceAll(parameter, "_", "-"), causes[i])
		}
	}
	return errors.Join(causes...)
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
