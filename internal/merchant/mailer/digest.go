package mailer

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/shop"
)

// Digest is an email of figures. Its texts are in the store's language already.
type Digest struct {
	Title, Lead  string
	Table        Table
	Notes        []string
	Link, Action string
	Footer       string
}

// Table is some figures, each beside an earlier one.
type Table struct {
	Now, Before string // the columns' headings; Before is empty if there is nothing to compare with
	Rows        []Row
}

// Row is one figure.
type Row struct{ Label, Now, Before string }

// QueueDigest queues a digest for each address. The transaction should also record that it was sent.
func (s Service) QueueDigest(ctx context.Context, tx pgx.Tx, store shop.Store, d Digest, to []shop.Address) error {
	return s.enqueue(ctx, tx, store.ID, s.render(store.Language, content{
		Title: d.Title, Paragraphs: []string{d.Lead}, Table: d.Table, Notes: d.Notes, Link: d.Link, Action: d.Action, Footer: d.Footer,
	}), to...)
}

// text writes the table for a mail program that shows no HTML, a line for each row.
func (t Table) text() (text string) {
	for i, row := range t.Rows {
		if i > 0 {
			text += "\n"
		}
		if text += row.Label + ": " + row.Now; t.Before != "" {
			text += " (" + t.Before + ": " + row.Before + ")"
		}
	}
	return text
}
