package importfile

import (
	"iter"
	"strings"
)

const entriesPerPage = 1024

// rawEntry is what one row says, before its address and date are parsed.
type rawEntry struct {
	row           int
	address, date string
	status        Status
	ownDate       bool // otherwise the date only helps to tell the order of day and month
}

// rawEntries keeps a file's rows in pages. A single slice would be copied
// each time that it grew, just when a large import is using the most memory.
type rawEntries struct {
	pages [][]packedEntry
	count int
}

type packedEntry struct {
	row, dateStart int32
	text           string // the address and then the date
	status         Status
	ownDate        bool
}

func (all *rawEntries) add(c rawEntry) {
	if all.count%entriesPerPage == 0 {
		all.pages = append(all.pages, make([]packedEntry, 0, entriesPerPage))
	}
	page := &all.pages[len(all.pages)-1]
	// The text is cloned, so that the rest of the row can be freed.
	*page = append(*page, packedEntry{int32(c.row), int32(len(c.address)), strings.Clone(c.address + c.date), c.status, c.ownDate})
	all.count++
}

// each yields the entries in the file's order, counting from 1.
func (all *rawEntries) each() iter.Seq2[int, rawEntry] {
	return func(yield func(int, rawEntry) bool) {
		for i := range all.count {
			p := all.pages[i/entriesPerPage][i%entriesPerPage]
			if !yield(i+1, rawEntry{int(p.row), p.text[:p.dateStart], p.text[p.dateStart:], p.status, p.ownDate}) {
				return
			}
		}
	}
}
