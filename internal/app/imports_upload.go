package app

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"time"

	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/web/api"
)

// Import uploads a list with the route's parameters. It prints its progress as it goes, and then the report.
func (c ImportsClient) Import(ctx context.Context, query url.Values, file *os.File, out, progress io.Writer) error {
	report, err := c.upload(ctx, query, file, &progressPrinter{out: progress})
	if err == nil {
		printReport(out, report)
	}
	return err
}

// upload posts a file to the import route, and follows the answer to its end.
func (c ImportsClient) upload(ctx context.Context, query url.Values, file *os.File, shown *progressPrinter) (api.ImportReport, error) {
	request, err := c.request(ctx, http.MethodPost, "?"+query.Encode(), file)
	if err != nil {
		return api.ImportReport{}, err
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		request.ContentLength = info.Size()
	}
	request.Header.Set("Content-Type", "application/octet-stream")
	request.Header.Set("Expect", "100-continue") // a wrong token or too large a file is then refused before the upload
	answer, err := callAPI(request)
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
			return api.ImportReport{}, describeInFlags(line.Problem)
		case line.Report != nil:
			return *line.Report, nil
		case line.Progress != nil:
			shown.show(consent.Progress(*line.Progress))
		}
	}
}

// progressPrinter prints a line a second, and one at the end of each stage.
type progressPrinter struct {
	out  io.Writer
	last time.Time
}

func (p *progressPrinter) show(at consent.Progress) {
	if at.Done != at.Total && time.Since(p.last) < time.Second {
		return
	}
	if p.last = time.Now(); at.Total == 0 {
		fmt.Fprintf(p.out, "%s: %d rows\n", at.Stage, at.Done)
	} else {
		fmt.Fprintf(p.out, "%s: %d of %d rows\n", at.Stage, at.Done, at.Total)
	}
}

func printReport(out io.Writer, r api.ImportReport) {
	for _, remark := range slices.Concat(r.Skipped, r.Undated) {
		fmt.Fprintf(out, "row %d: %s\n", remark.Row, remark.Reason)
	}
	for _, part := range [][2]string{
		{"sheet", r.Layout.Sheet}, {"addresses", r.Layout.Column}, {"statuses", r.Layout.StatusColumn}, {"dates", r.Layout.DateColumn},
	} {
		if part[1] != "" {
			fmt.Fprintf(out, "%s: %q\n", part[0], part[1])
		}
	}
	fmt.Fprintf(out,
		"%d granted, %d revoked (%d for this channel alone), %d declined, %d bounced (%d of them already recorded); %d skipped\n",
		r.Granted, r.Revoked, r.Unsubscribed, r.Declined, r.Bounced, r.Unchanged, r.SkippedRows)
	if r.DryRun {
		fmt.Fprintf(out, "This was a dry run: nothing was recorded. To record exactly this, replace --dry-run with --preview=%s\n", r.Preview)
	} else {
		fmt.Fprintf(out, "This is import %s, which \"awda consents undo\" takes back.\n", r.ID)
	}
}
