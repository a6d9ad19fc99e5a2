package salla

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/shop"
)

// defaultPerPage is the length of a full page if Salla ignores per_page.
const defaultPerPage = 15

var errEmptyPage = badReply("the page is empty, though its pagination says otherwise")

// list is one of Salla's lists that come in pages.
type list[Row any] struct {
	request
	perPage int
	readRow func(gjson.Result) (Row, error)
	trim    func(*shop.Page[Row]) // optional; removes the rows that Salla's filters are too coarse to leave out
}

// page reads one page, counting from 1. An unreadable row is skipped.
func (l list[Row]) page(ctx context.Context, c *Client, store shop.StoreID, number int) (shop.Page[Row], error) {
	if number < 1 {
		return shop.Page[Row]{}, fmt.Errorf("there is no page %d", number)
	}
	r := l.request
	r.query = url.Values{"page": {strconv.Itoa(number)}, "per_page": {strconv.Itoa(l.perPage)}}
	maps.Copy(r.query, l.query)
	body, err := c.call(ctx, store, r)
	if err != nil {
		return shop.Page[Row]{}, err
	}

	data, paging := body.Get("data"), pagination{body.Get("pagination")}
	if current, ok := paging.count("currentPage", "current_page"); ok && current != number {
		return shop.Page[Row]{}, badReply("asked for page %d and got page %d", number, current)
	}
	if !data.IsArray() {
		return shop.Page[Row]{}, unreadableError("data")
	}
	rows := data.Array()
	if len(rows) == 0 && paging.promisesRows(number, l.perPage) {
		return shop.Page[Row]{}, errEmptyPage
	}
	page := shop.Page[Row]{Last: len(rows) == 0 || !paging.hasNext(number, len(rows))}
	page.Pages, _ = paging.pages()
	page.Total, _ = paging.count("total")
	for _, raw := range rows {
		row, err := l.readRow(raw)
		if err != nil {
			id, _ := readID[string](raw.Get("id"))
			problem := shop.Explain(err)
			problem.English = strings.ReplaceAll(problem.English, "\n", "; ")
			page.Skipped = append(page.Skipped, shop.SkippedRow{ID: id, Problem: problem})
			continue
		}
		page.Rows = append(page.Rows, row)
	}
	if l.trim != nil {
		l.trim(&page)
	}
	return page, nil
}

// pageOfPass is page for a caller that keeps nothing if a page fails, and so will begin again with the first.
func (l list[Row]) pageOfPass(ctx context.Context, c *Client, store shop.StoreID, number int) (shop.Page[Row], error) {
	page, err := l.page(ctx, c, store, number)
	if number > 1 {
		err = shop.CutShort(err)
	}
	return page, err
}

// all reads every row or fails. The list's cost is that of its first page, and
// each later one costs a call.
func (l list[Row]) all(ctx context.Context, c *Client, store shop.StoreID, maxPages int) ([]Row, error) {
	var (
		rows  []Row
		pages int // in the list, as its last page said
	)
	for number := 1; number <= maxPages; number++ {
		page, err := l.pageOfPass(ctx, c, store, number)
		if err != nil {
			return nil, err
		}
		if len(page.Skipped) > 0 {
			return nil, page.Skipped[0].Problem.AsError()
		}
		if page.Vanished(number, pages) {
			return nil, errEmptyPage
		}
		rows, pages = append(rows, page.Rows...), page.Pages
		if page.Last {
			return rows, nil
		}
		if l.trim == nil && pages > maxPages {
			break // it cannot end sooner, so no more calls are spent on it
		}
		l.cost.Calls = 1
	}
	return nil, badReply("the list goes on past page %d", maxPages)
}

// pagination is what a reply says about its list. Any part may be missing.
type pagination struct{ object gjson.Result }

// hasNext reports whether another page follows, by the most reliable sign that the reply gives.
func (p pagination) hasNext(page, rows int) bool {
	if pages, ok := p.pages(); ok {
		return page < pages
	}
	if p.linksToNext() {
		return true
	}
	if total, ok := p.count("total"); ok {
		return page*p.perPage(rows) < total
	}
	return rows >= defaultPerPage
}

// promisesRows reports whether the page should have rows. An empty list has one page.
func (p pagination) promisesRows(page, askedPerPage int) bool {
	count, _ := p.count("count")
	total, _ := p.count("total")
	pages, hasPages := p.pages()
	switch {
	case count > 0:
		return true
	case hasPages && page > max(pages, 1):
		return false
	default:
		return pages > 1 || p.linksToNext() || total > (page-1)*p.perPage(askedPerPage)
	}
}

// linksToNext reports whether the reply links to a next page. The link is never followed, since that would send the
// access token wherever it points.
func (p pagination) linksToNext() bool { return first(p.object, "next", "links.next").Exists() }

func (p pagination) pages() (int, bool) { return p.count("totalPages", "total_pages") }

func (p pagination) perPage(fallback int) int {
	stated, _ := p.count("perPage", "per_page")
	return cmp.Or(stated, fallback)
}

func (p pagination) count(fields ...string) (int, bool) {
	count, err := strconv.ParseUint(scalar(first(p.object, fields...)), 10, 31)
	if err != nil {
		return 0, false
	}
	return int(count), true
}
