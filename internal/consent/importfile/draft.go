package importfile

import (
	"cmp"
	"context"

	"github.com/awda/awda/shop"
)

// draft is what a file's rows say, before their addresses and dates are parsed.
type draft struct {
	layout             Layout
	claims             claims
	skipped            []Remark
	workbook, date1904 bool
}

func (r Reader) collect(ctx context.Context, rows table, h header) (draft, error) {
	if !h.found() {
		return draft{}, r.explainNoHeader(rows)
	}
	c, err := r.chooseColumns(h, surveyValues(rows, h))
	if err != nil {
		return draft{}, err
	}
	d, seen := draft{layout: c.layout()}, 0
	var presumed presumption
	for next, err := range rows {
		if err != nil {
			return draft{}, err
		}
		if seen++; seen > MaxRows+1 {
			return draft{}, errTooManyRows
		}
		if seen%progressEvery == 0 && r.OnRead != nil {
			r.OnRead(seen)
		}
		if next.number <= h.number {
			continue
		}
		if err := ctx.Err(); err != nil {
			return draft{}, err
		}
		claim, cause := r.claim(c, next)
		if claim.status == Granted {
			if err := r.overlooks(c, next); err != nil {
				return draft{}, err
			}
		}
		presumed.note(r.Options, c, next, claim.status)
		if cause == "" {
			d.claims.add(claim)
		} else {
			d.skipped = append(d.skipped, Remark{Row: next.number, Cause: cause})
		}
	}
	return d, presumed.refusal()
}

func (o Options) explainNoHeader(rows table) error {
	for _, err := range rows {
		return cmp.Or(err, shop.Refuse("column", errNoAddressHeader(maxTitleRows, kindOfAddress(o.Channel))))
	}
	return shop.Refuse(FileField, errFileEmpty)
}
