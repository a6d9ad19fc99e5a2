package main

import (
	"context"
	"net/url"
	"os"
	"strconv"

	"github.com/awda/awda/internal/app"
)

type consentsCommand struct {
	Import  importCommand  `cmd:"" help:"Import a list of subscribers from CSV or xlsx, through a running Awda."`
	Imports importsCommand `cmd:"" help:"List a store's imports, newest first."`
	Skipped skippedCommand `cmd:"" help:"Print the rows that an import skipped or recorded undated, as CSV."`
	Undo    undoCommand    `cmd:"" help:"Take back what an import recorded."`
}

type importCommand struct {
	app.ImportsClient
	File *os.File `arg:"" help:"The list, or - for standard input."`

	Channel      string `required:"" enum:"sms,whatsapp,email" help:"What its subscribers consented to: sms, whatsapp or email."`
	Source       string `placeholder:"TEXT" help:"Where the list comes from (default: import)."`
	Evidence     string `placeholder:"TEXT" help:"How its consent was collected."`
	DryRun       bool   `help:"Only report what would be recorded."`
	OptOuts      bool   `help:"Every row is an opt-out of every channel."`
	AllConsented bool   `help:"State that everyone on a list without statuses has consented."`
	Preview      string `placeholder:"CODE" help:"The code that a dry run printed. Any other file or options are then refused."`

	Encoding     string `placeholder:"NAME" help:"Of text that is not UTF-8; windows-1256 for Arabic Excel."`
	Sheet        string `placeholder:"NAME" help:"Of a workbook in which several hold a list."`
	Column       string `placeholder:"COLUMN" help:"The addresses' header, or their column's number from 1."`
	StatusColumn string `placeholder:"COLUMN" help:"Likewise for the statuses, or none."`
	DateColumn   string `placeholder:"COLUMN" help:"Likewise for the dates, or none."`
	DateOrder    string `placeholder:"ORDER" help:"How to read 01/02/2026: dmy, mdy or ymd."`
}

func (c importCommand) Run(ctx context.Context) error {
	defer c.File.Close()
	return c.Import(ctx, c.query(), c.File, os.Stdout, os.Stderr)
}

func (c importCommand) query() url.Values {
	query := url.Values{}
	for name, value := range map[string]string{
		"channel": c.Channel, "source": c.Source, "evidence": c.Evidence, "progress": "true",
		"dry_run": strconv.FormatBool(c.DryRun), "opt_outs": strconv.FormatBool(c.OptOuts), "encoding": c.Encoding, "sheet": c.Sheet,
		"all_consented": strconv.FormatBool(c.AllConsented), "preview": c.Preview,
		"column": c.Column, "status_column": c.StatusColumn, "date_column": c.DateColumn, "date_order": c.DateOrder,
	} {
		if value != "" {
			query.Set(name, value)
		}
	}
	return query
}

type importsCommand struct{ app.ImportsClient }

func (c importsCommand) Run(ctx context.Context) error { return c.List(ctx, os.Stdout) }

type skippedCommand struct {
	app.ImportsClient
	ID string `arg:"" help:"The import's id."`
}

func (c skippedCommand) Run(ctx context.Context) error { return c.Skipped(ctx, c.ID, os.Stdout) }

type undoCommand struct {
	app.ImportsClient
	ID string `arg:"" help:"The import's id."`
}

func (c undoCommand) Run(ctx context.Context) error { return c.Undo(ctx, c.ID, os.Stdout) }
