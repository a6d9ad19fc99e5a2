package importfile

import (
	"bytes"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

var errNotWorkbook = shop.Refuse(FileField, errFileDamaged)

// readWorkbook reads the one sheet that holds a list.
func (r Reader) readWorkbook(ctx context.Context, content []byte) (_ rawList, err error) {
	if err := measureWorkbook(content); err != nil {
		return rawList{}, err
	}
	scratch, err := os.MkdirTemp("", "awda-import-")
	if err != nil {
		return rawList{}, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	// Raw values are read, because a cell's format may hide digits or the order of day and month.
	options := excelize.Options{RawCellValue: true, UnzipXMLSizeLimit: spillBytes, TmpDir: scratch}
	book, err := excelize.OpenReader(bytes.NewReader(content), options)
	if err != nil {
		return rawList{}, errNotWorkbook
	}
	defer book.Close()
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return rawList{}, errNotWorkbook
	}
	name, found, err := r.findSheet(book)
	if err != nil {
		return rawList{}, err
	}
	unparsed, err := r.readRows(ctx, sheet(book, name), found)
	unparsed.layout.Sheet, unparsed.workbook, unparsed.date1904 = name, true, properties.Date1904 != nil && *properties.Date1904
	return unparsed, err
}

func (r Reader) findSheet(book *excelize.File) (name string, found header, err error) {
	all := book.GetSheetList()
	if len(all) == 0 {
		return "", header{}, errNotWorkbook
	}
	names := sliceutil.WithoutFunc(all, func(name string) bool {
		if r.Sheet != "" {
			return !strings.EqualFold(name, r.Sheet)
		}
		visible, err := book.GetSheetVisible(name)
		return err != nil || !visible
	})
	if len(names) == 0 {
		return "", header{}, shop.Refuse("sheet", shop.ErrNotOneOf(quoted(all)))
	}
	var lists []string
	name = names[0]
	for _, candidate := range names {
		if h := r.findHeader(sheet(book, candidate)); h.found() {
			name, found, lists = candidate, h, append(lists, candidate)
		}
	}
	if len(lists) > 1 {
		return "", header{}, shop.Refuse("sheet", errSeveralSheets(quoted(lists)))
	}
	return name, found, nil
}

func sheet(book *excelize.File, name string) table {
	return func(yield func(row, error) bool) {
		rows, err := book.Rows(name)
		if err != nil {
			yield(row{}, errNotWorkbook)
			return
		}
		defer rows.Close()
		for number := 1; err == nil && rows.Next(); number++ {
			next := row{number: number}
			if next.cells, err = rows.Columns(); err == nil && !next.empty() && !yield(next, nil) {
				return
			}
		}
		if err != nil || rows.Error() != nil {
			yield(row{}, errNotWorkbook)
		}
	}
}
