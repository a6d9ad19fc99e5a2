package app

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"text/tabwriter"
	"time"

	"github.com/awda/awda/internal/web/api"
)

// List prints a store's imports as a table, newest first.
func (c ImportsClient) List(ctx context.Context, out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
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

// Skipped prints the rows that an import skipped or recorded without a date, as CSV.
func (c ImportsClient) Skipped(ctx context.Context, id string, out io.Writer) error {
	return c.call(ctx, http.MethodGet, "/"+url.PathEscape(id)+"/skipped", out)
}

// Undo takes back what an import recorded.
func (c ImportsClient) Undo(ctx context.Context, id string, out io.Writer) error {
	if err := c.call(ctx, http.MethodDelete, "/"+url.PathEscape(id), io.Discard); err != nil {
		return err
	}
	fmt.Fprintf(out, "Import %s is undone.\n", id)
	return nil
}
