package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strconv"
	"strings"

	"github.com/awda/awda/internal/api"
)

type consentsCommand struct {
	Import importCommand `cmd:"" help:"Import a list of subscribers from CSV or xlsx, through a running Awda."`
}

// importCommand is a client of the API, since a running Awda has its embedded
// database to itself.
type importCommand struct {
	Store string   `arg:"" help:"A store such as salla-1000000001."`
	File  *os.File `arg:"" help:"The list, or - for standard input."`

	Channel  string `required:"" enum:"sms,whatsapp,email" help:"What its subscribers consented to: sms, whatsapp or email."`
	Source   string `placeholder:"TEXT" help:"Where the list comes from (default: import)."`
	Evidence string `placeholder:"TEXT" help:"How its consent was collected."`
	DryRun   bool   `help:"Only report what would be recorded."`
	OptOuts  bool   `help:"Every row is an opt-out."`

	Encoding     string `placeholder:"NAME" help:"Of text that is not UTF-8; windows-1256 for Arabic Excel."`
	Sheet        string `placeholder:"NAME" help:"Of a workbook in which several hold a list."`
	Column       string `placeholder:"COLUMN" help:"The addresses' header, or their column's number from 1."`
	StatusColumn string `placeholder:"COLUMN" help:"Likewise for the statuses, or none."`
	DateColumn   string `placeholder:"COLUMN" help:"Likewise for the dates, or none."`
	DateOrder    string `placeholder:"ORDER" help:"How to read 01/02/2026: dmy, mdy or ymd."`

	PublicURL  string `env:"AWDA_PUBLIC_URL" placeholder:"URL" help:"Where Awda is (default: from the listening address)."`
	Listen     string `env:"AWDA_LISTEN" default:"127.0.0.1:8080" help:"The address that Awda serves on."`
	AdminToken string `env:"AWDA_ADMIN_TOKEN" placeholder:"TOKEN" help:"The API's bearer token."`
}

func (c importCommand) Run(ctx context.Context) error {
	defer c.File.Close()
	if c.AdminToken == "" {
		return errors.New("AWDA_ADMIN_TOKEN: missing; with the embedded database, it is in the data directory's admin-token file")
	}
	report, err := upload(ctx, c.target(), c.AdminToken, c.File, &progress{out: os.Stderr})
	if err == nil {
		printReport(os.Stdout, report)
	}
	return err
}

func (c importCommand) target() string {
	query := url.Values{}
	for name, value := range map[string]string{
		"channel": c.Channel, "source": c.Source, "evidence": c.Evidence, "progress": "true",
		"dry_run": strconv.FormatBool(c.DryRun), "opt_outs": strconv.FormatBool(c.OptOuts), "encoding": c.Encoding, "sheet": c.Sheet,
		"column": c.Column, "status_column": c.StatusColumn, "date_column": c.DateColumn, "date_order": c.DateOrder,
	} {
		if value != "" {
			query.Set(name, value)
		}
	}
	base := cmp.Or(strings.TrimRight(c.PublicURL, "/"), "http://"+c.Listen)
	return base + "/api/v1/stores/" + url.PathEscape(c.Store) + "/consents/imports?" + query.Encode()
}

func printReport(out io.Writer, r api.ImportReport) {
	for _, skip := range r.Skipped {
		fmt.Fprintf(out, "row %d: %s\n", skip.Row, skip.Reason)
	}
	for _, part := range [][2]string{
		{"sheet", r.Layout.Sheet}, {"addresses", r.Layout.Column}, {"statuses", r.Layout.StatusColumn}, {"dates", r.Layout.DateColumn},
	} {
		if part[1] != "" {
			fmt.Fprintf(out, "%s: %q\n", part[0], part[1])
		}
	}
	fmt.Fprintf(out, "%d granted, %d revoked, %d bounced (%d of them already recorded); %d skipped\n",
		r.Granted, r.Revoked, r.Bounced, r.Unchanged, len(r.Skipped))
	if r.DryRun {
		fmt.Fprintln(out, "This was a dry run: nothing was recorded.")
	}
}
