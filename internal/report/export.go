package report

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/longwork"
	"github.com/awda/awda/internal/base/sheet"
	"github.com/awda/awda/shop"
)

const exportPage = 1000

// Table names what can be exported.
type Table string

// The tables.
const (
	Carts    Table = "carts"
	Messages Table = "messages"
	Orders   Table = "orders"

	UnpaidOrders    Table = "unpaid_orders"
	PaymentMessages Table = "payment_messages"
)

// Format is a kind of file.
type Format string

// The formats.
const (
	CSV          Format = "csv"
	SemicolonCSV Format = "csv-semicolon" // as Excel expects in some regions
	XLSX         Format = "xlsx"
)

// pager returns a table's next rows, and false once it has no more.
type pager func(*storeView) (rows [][]sheet.Cell, more bool, err error)

// Export is a file that is ready to be written.
type Export struct {
	Name, MediaType string

	reports *Reports
	store   shop.Store
	open    func(io.Writer) sheet.Writer
	pagers  []pager
}

// Export prepares one of a store's tables, or refuses with shop.FieldErrors.
func (r *Reports) Export(store shop.Store, table Table, format Format, query Query) (*Export, error) {
	period, err := r.Period(store, query)
	if err != nil {
		return nil, err
	}
	e := &Export{reports: r, store: store, MediaType: "text/csv; charset=utf-8"}
	var heading string
	switch table {
	case Carts:
		heading, e.pagers = cartHeading, []pager{cartPages(period)}
	case Messages:
		heading, e.pagers = "cart_id "+messageHeading, []pager{messagePages(period, shop.AbandonedCart)}
	case Orders:
		heading, e.pagers = orderHeading, []pager{orderPages(period), orderlessPages(period)}
	case UnpaidOrders:
		heading, e.pagers = unpaidHeading, []pager{unpaidPages(period)}
	case PaymentMessages:
		heading, e.pagers = "order_id "+messageHeading, []pager{messagePages(period, shop.UnpaidOrder)}
	default:
		return nil, shop.Refuse("table", shop.ErrNotAChoice("carts, messages, orders, unpaid_orders or payment_messages"))
	}
	extension := CSV
	switch format {
	case CSV:
		e.open = func(w io.Writer) sheet.Writer { return sheet.NewCSV(w, ',', strings.Fields(heading)) }
	case SemicolonCSV:
		e.open = func(w io.Writer) sheet.Writer { return sheet.NewCSV(w, ';', strings.Fields(heading)) }
	case XLSX:
		extension, e.MediaType = XLSX, sheet.XLSXType
		e.open = func(w io.Writer) sheet.Writer { return sheet.NewXLSX(w, strings.Fields(heading)) }
	default:
		return nil, shop.Refuse("format", shop.ErrNotAChoice("csv, csv-semicolon or xlsx"))
	}
	e.Name = fmt.Sprintf("%s-%s-%s-%s.%s", store.ID, table, period.From, period.To, extension)
	return e, nil
}

// Write writes the file, once. It holds no connection while it writes, so a slow
// reader costs the database nothing. If nothing can be read, nothing is written.
func (e *Export) Write(ctx context.Context, w io.Writer) error {
	job, err := e.reports.config.LongWork.Join(e.store.ID, longwork.Read)
	if err != nil {
		return err
	}
	defer job.Leave()
	out := e.open(w)
	for _, next := range e.pagers {
		for more := true; more; {
			var rows [][]sheet.Cell
			err := job.Run(ctx, func(pool *pgxpool.Pool) error {
				return e.reports.readSnapshot(ctx, pool, e.store, func(v *storeView) (err error) {
					rows, more, err = next(v)
					return err
				})
			})
			for i := 0; err == nil && i < len(rows); i++ {
				err = out.Write(rows[i])
			}
			if err != nil {
				return fmt.Errorf("export: %w", err)
			}
		}
	}
	return out.Close()
}
