// Package importfile reads a merchant's list of subscribers from CSV or xlsx, as
// people and their tools save it. What could be read in two ways is refused.
package importfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/awda/awda/shop"
)

// Limits on a file. Empty rows and the first row do not count.
const (
	MaxRows  = 500_000
	MaxBytes = 50 << 20

	progressEvery = 10_000 // rows
)

// ErrTooLarge is wrapped by each refusal of a file that is past a limit.
var ErrTooLarge = errors.New("the file is too large")

// ErrTooManyBytes refuses a file that is longer than MaxBytes.
var ErrTooManyBytes = fmt.Errorf("%w: it is over %d MB; split it, or remove the columns that are not needed", ErrTooLarge, MaxBytes>>20)

var errTooManyRows = fmt.Errorf("%w: it has over 500,000 rows; split it", ErrTooLarge)

// FileField is the field that a refusal names if no option can solve
// the problem. Any other refusal names its option, in snake case.
const FileField = "file"

// NoColumn in place of a column's name says to use none.
const NoColumn = "none"

// Options says what a list is for, and settles what its file leaves open. A column
// is named by its header, or by its number from 1.
type Options struct {
	Channel      shop.Channel
	OptOuts      bool   // every row is an opt-out of every channel
	AllConsented bool   // the caller states that everyone on a list without statuses has consented
	Encoding     string // of text that has no byte-order mark and is not UTF-8
	Sheet        string
	Column       string // of the addresses
	StatusColumn string
	DateColumn   string
	DateOrder    DateOrder
}

// List is what a file says.
type List struct {
	Layout  Layout
	Entries []Entry  // one for each address, in the file's order
	Skipped []Remark // in the file's order
}

// Layout says how a file was understood. What it lacks is left empty.
type Layout struct {
	Sheet                            string
	HeaderRow                        int
	Column, StatusColumn, DateColumn string
}

// Entry is a row that can be recorded.
type Entry struct {
	Row       int // as a spreadsheet numbers it
	Address   shop.Address
	Status    Status
	At        time.Time // zero if the row has no date that is plainly its status's own
	WholeDay  bool      // the date has no time, and At is the start of its day
	DateFault Cause     // why the row's date was dropped, if it was
}

// Reader reads lists.
type Reader struct {
	Options
	Now       time.Time // no date may be later; its zone is that of dates that name none
	OnRead    func(rows int)
	OnChecked func(rows, total int)
}

// Read reads a whole file, or refuses it with shop.FieldErrors or ErrTooLarge.
func (r Reader) Read(ctx context.Context, file io.Reader) (List, error) {
	fallback, err := r.fallbackEncoding()
	if err != nil {
		return List{}, err
	}
	content, err := io.ReadAll(&upload{file: file})
	if err != nil {
		return List{}, err
	}
	// The file is read in two passes. Addresses are parsed only once it is known to be within the limits. Dates are
	// parsed only once all of them have been seen, since any one may show whether the day or the month comes first.
	raw, err := r.readRaw(ctx, content, fallback)
	if err != nil {
		return List{}, err
	}
	return r.parseEntries(ctx, raw)
}

// Check refuses, with shop.FieldErrors, options that no file could be read with.
func (o Options) Check() error {
	_, err := o.fallbackEncoding()
	return err
}

// fallbackEncoding checks the options, and returns the encoding that they name, if any.
func (o Options) fallbackEncoding() (encoding.Encoding, error) {
	switch {
	case !slices.Contains(shop.Channels(), o.Channel):
		return nil, shop.Refuse("channel", shop.ErrNotAChoice("sms, whatsapp or email"))
	case !slices.Contains([]DateOrder{"", DayFirst, MonthFirst, YearFirst}, o.DateOrder):
		return nil, shop.Refuse("date_order", shop.ErrNotAChoice("dmy, mdy or ymd"))
	case o.AllConsented && o.OptOuts:
		return nil, shop.Refuse("all_consented", errConsentedOptOuts)
	case o.Encoding == "":
		return nil, nil
	}
	named, err := htmlindex.Get(o.Encoding)
	if err != nil {
		return nil, shop.Refuse("encoding", errUnknownEncoding)
	}
	return named, nil
}

func (r Reader) readRaw(ctx context.Context, content []byte, fallback encoding.Encoding) (rawList, error) {
	const zipMark, compoundMark = "PK\x03\x04", "\xd0\xcf\x11\xe0"
	switch {
	case bytes.HasPrefix(content, []byte(zipMark)):
		return r.readWorkbook(ctx, content)
	case bytes.HasPrefix(content, []byte(compoundMark)):
		return rawList{}, shop.Refuse(FileField, errFileOldWorkbook)
	default:
		return r.readText(ctx, content, fallback)
	}
}
