package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"text/tabwriter"
	"time"

	"github.com/awda/awda/internal/web/api"
)

type importsCommand struct{ importsClient }

func (c importsCommand) Run(ctx context.Context) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tAT\tCHANNEL\tGRANTED\tREVOKED\tDECLINED\tBOUNCED\tSKIPPED\tUNDO\tSOURCE")
	for cursor := new(""); cursor != nil; {
		var (
			answer bytes.Buffer
			page   api.ImportPage
		)
		if err := c.call(ctx, http.MethodGet, "?cursor="+url.QueryEscape(*cursor), &answer); err != nil {
			return err
		}
		if err := json.Unmarshal(answer.Bytes(), &page); err != nil {
			return fmt.Errorf("read the list of imports: %w", err)
		}
		for _, i := range page.Imports {
			fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\t%d\t%d\t%d\t%s\t%q\n", i.ID, i.At.Format(time.RFC3339), i.Channel,
				i.Granted, i.Revoked, i.Declined, i.Bounced, i.SkippedRows, undoState(i), i.Source)
		}
		cursor = page.NextCursor
	}
	return table.Flush()
}

func undoState(i api.PastImport) string {
	switch {
	case !i.UndoneAt.IsZero():
		return "undone"
	case i.GrantsOnly:
		return "grants only"
	default:
		return "possible"
	}
}

type skippedCommand struct {
	importsClient
	ID string `arg:"" help:"The import's id."`
}

func (c skippedCommand) Run(ctx context.Context) error {
	return c.call(ctx, http.MethodGet, "/"+url.PathEscape(c.ID)+"/skipped", os.Stdout)
}

type undoCommand struct {
	importsClient
	ID string `arg:"" help:"The import's id."`
}

func (c undoCommand) Run(ctx context.Context) error {
	if err := c.call(ctx, http.MethodDelete, "/"+url.PathEscape(c.ID), io.Discard); err != nil {
		return err
	}
	fmt.Printf("Import %s is undone.\n", c.ID)
	return nil
}
