package importfile

import (
	"iter"
	"strings"
)

const claimsPerPage = 1024

// claim is what one row says.
type claim struct {
	row           int
	address, date string
	status        Status
	ownDate       bool // otherwise the date only helps to tell the order of day and month
}

// claims holds a file's claims in pages. One slice would be held twice each time
// that it grew, just when a large import is at its peak of memory.
type claims struct {
	pages [][]packedClaim
	count int
}

type packedClaim struct {
	row, dateStart int32
	text           string // the address and then the date
	status         Status
	ownDate        bool
}

func (all *claims) add(c claim) {
	if all.count%claimsPerPage == 0 {
		all.pages = append(all.pages, make([]packedClaim, 0, claimsPerPage))
	}
	page := &all.pages[len(all.pages)-1]
	// The copy lets go of the rest of the row.
	*page = append(*page, packedClaim{int32(c.row), int32(len(c.address)), strings.Clone(c.address + c.date), c.status, c.ownDate})
	all.count++
}

// each yields the claims in the file's order, counting from 1.
func (all *claims) each() iter.Seq2[int, claim] {
	return func(yield func(int, claim) bool) {
		for i := range all.count {
			p := all.pages[i/claimsPerPage][i%claimsPerPage]
			if !yield(i+1, claim{int(p.row), p.text[:p.dateStart], p.text[p.dateStart:], p.status, p.ownDate}) {
				return
			}
		}
	}
}
