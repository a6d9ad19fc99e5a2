package importfile

import (
	"cmp"
	"context"

	"github.com/awda/awda/shop"
)

// rawList is what a file's rows say, before their addresses and dates are parsed.
type rawList struct {
	layout             Layout
	entries            rawEntries
	skipped            []Remark
	workbook, date1904 bool
}

func (r Reader) readRows(ctx context.Context, rows table, h header) (rawList, error) {
	if !h.found() {
		return rawList{}, r.explainNoHeader(rows)
	}
	c, err := r.chooseColumns(h, sampleColumns(rows, h))
	if err != nil {
		return rawList{}, err
	}
	unparsed, seen := rawList{layout: c.layout()}, 0
	var unstated unstatedConsent
	for next, err := range rows {
		if err != nil {
			return rawList{}, err
		}
		if seen++; seen > MaxRows+1 {
			return rawList{}, errTooManyRows
		}
		if seen%progressEvery == 0 && r.OnRead != nil {
			r.OnRead(seen)
		}
		if next.number <= h.number {
			continue
		}
		if err := ctx.Err(); err != nil {
			return rawList{}, err
		}
		raw, cause := r.readRow(c, next)
		if raw.status == Granted {
			if err := r.checkGrant(c, next); err != nil {
				return rawList{}, err
			}
		}
		unstated.note(r.Options, c, next, raw.status)
		if cause == "" {
			unparsed.entries.add(raw)
		} else {
			unparsed.skipped = append(unparsed.skipped, Remark{Row: next.number, Cause: cause})
		}
	}
	return unparsed, unstated.err()
}

func (o Options) explainNoHeader(rows table) error {
	for _, err := range rows {
		return cmp.Or(err, shop.Refuse("column", errNoAddressHeader(maxTitleRows, kindOfAddress(o.Channel))))
	}
	return shop.Refuse(FileField, errFileEmpty)
}
