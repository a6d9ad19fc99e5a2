package importfile

import (
	"context"
	"slices"
	"time"

	"github.com/awda/awda/shop"
)

// parseEntries parses a raw list's addresses and dates, and keeps one row for each address.
func (r Reader) parseEntries(ctx context.Context, unparsed rawList) (List, error) {
	order, err := detectDateOrder(unparsed.entries, r.DateOrder)
	if err != nil {
		return List{}, err
	}
	dates := dateParser{order: order, zone: r.Now.Location(), date1904: unparsed.date1904}
	list := List{Layout: unparsed.layout, Skipped: unparsed.skipped, Entries: make([]Entry, 0, unparsed.entries.count)}
	for done, raw := range unparsed.entries.each() {
		if err := ctx.Err(); err != nil {
			return List{}, err
		}
		if entry, cause := r.parseEntry(raw, dates, unparsed.workbook); cause == "" {
			list.Entries = append(list.Entries, entry)
		} else {
			list.Skipped = append(list.Skipped, Remark{Row: raw.row, Cause: cause})
		}
		if (done%progressEvery == 0 || done == unparsed.entries.count) && r.OnChecked != nil {
			r.OnChecked(done, unparsed.entries.count)
		}
	}
	list.dropRepeats()
	SortRemarks(list.Skipped)
	return list, nil
}

func (r Reader) parseEntry(c rawEntry, dates dateParser, workbook bool) (Entry, Cause) {
	address, cause := parseAddress(r.Channel, c.address, workbook)
	entry := Entry{Row: c.row, Address: address, Status: c.status}
	if cause == "" && c.status == Granted && address.Landline() {
		cause = Landline
	}
	if cause != "" || c.date == "" || !c.ownDate {
		return entry, cause
	}
	switch at, ok := dates.read(c.date); {
	case ok && !at.After(r.Now):
		// A spreadsheet gives midnight to a date that has no time.
		hour, minute, second := at.Clock()
		entry.At, entry.WholeDay = at.UTC(), hour+minute+second == 0
	case ok:
		entry.DateFault = FutureDate
	case readAnswer(c.date) != blank:
		entry.DateFault = BadDate
	}
	return entry, ""
}

// Latest returns the last moment that the entry's date can mean.
func (e Entry) Latest() time.Time {
	if e.WholeDay {
		return e.At.Add(24*time.Hour - time.Microsecond)
	}
	return e.At
}

func (l *List) dropRepeats() {
	counts := make(map[shop.Address]int32, len(l.Entries)) // the index of the entry that counts
	for i, entry := range l.Entries {
		if earlier, ok := counts[entry.Address]; !ok || entry.outweighs(l.Entries[earlier]) {
			counts[entry.Address] = int32(i)
		}
	}
	for i, entry := range l.Entries {
		if kept := l.Entries[counts[entry.Address]]; kept.Row != entry.Row {
			skip := Remark{Row: entry.Row, Cause: Repeated, OtherRow: kept.Row}
			if kept.Status != entry.Status {
				skip.Cause = Overruled
			}
			l.Skipped, l.Entries[i] = append(l.Skipped, skip), Entry{}
		}
	}
	l.Entries = slices.DeleteFunc(l.Entries, func(e Entry) bool { return e.Row == 0 })
}

// outweighs reports whether the entry should replace an earlier one for the same address. A refusal
// replaces a grant. Of two equal refusals the later one counts, and an undated one counts as the latest.
func (e Entry) outweighs(earlier Entry) bool {
	if e.Status != earlier.Status {
		return weight[e.Status] > weight[earlier.Status]
	}
	return e.Status != Granted && !earlier.At.IsZero() && (e.At.IsZero() || e.Latest().After(earlier.Latest()))
}
