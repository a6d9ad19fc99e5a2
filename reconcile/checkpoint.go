package reconcile

import (
	"time"

	"github.com/awda/awda/shop"
)

// stage is the part of a sweep that its next step belongs to.
type stage string

// Orders come first, because they stop reminders.
const (
	starting        stage = ""
	listingOrders   stage = "listing_orders"
	repairingOrders stage = "repairing_orders"
	listingCarts    stage = "listing_carts"
	closingPass     stage = "closing_pass"
	repairingCarts  stage = "repairing_carts"
	finishing       stage = "finishing"
)

// checkpoint is how far a store's sweeps have come. It is stored as JSON.
type checkpoint struct {
	Sweep  progress  `json:"sweep,omitzero"`
	Orders orderWalk `json:"orders,omitzero"`
	Carts  cartPass  `json:"carts,omitzero"`

	FailedSweeps    int       `json:"failed_sweeps,omitempty"` // in a row
	LastPassEndedAt time.Time `json:"last_pass_ended_at,omitzero"`
}

// progress is the sweep under way.
type progress struct {
	ID    int64 `json:"id"`
	Stage stage `json:"stage"`

	Calls      int  `json:"calls"`
	CartPages  int  `json:"cart_pages"`
	OrderPages int  `json:"order_pages"`
	Repairs    int  `json:"repairs"` // in this stage
	FoundNew   bool `json:"found_new"`
	EndedPass  bool `json:"ended_pass"`

	Error shop.Explanation `json:"error,omitzero"`

	Listing orderListing `json:"listing,omitzero"`
}

// orderWalk goes through a store's orders from the newest back to Since, and may take several sweeps. It remembers its
// place as a date, because the list's pages will have expired by the next sweep.
type orderWalk struct {
	Since   time.Time `json:"since,omitzero"`
	Until   time.Time `json:"until,omitzero"` // the orders after it have been read; zero if none has
	BeganAt time.Time `json:"began_at,omitzero"`
	Stalls  int       `json:"stalls,omitempty"` // failed listings in a row that did not move Until
}

// orderListing is one query for the orders that a walk has yet to read, followed from page 1. It never outlasts its
// sweep.
type orderListing struct {
	OpenedAt time.Time `json:"opened_at,omitzero"`
	Done     int       `json:"done"`             // pages
	Pages    int       `json:"pages"`            // in the list, when it last said
	Reached  time.Time `json:"reached,omitzero"` // the orders after it have been read
}

// paging is a pass through the list of carts, which may take several sweeps.
type paging struct {
	BeganAt  time.Time `json:"began_at,omitzero"`
	Done     int       `json:"done"`     // pages
	Pages    int       `json:"pages"`    // in the list, when it last said
	Failures int       `json:"failures"` // of the next page, in a row
	Skipped  bool      `json:"skipped"`  // a page was passed over, so the pass is incomplete
}

type cartPass struct {
	paging
	Rows         int         `json:"rows"`
	RowWithoutID bool        `json:"nameless"` // a row's id could not be read
	Checked      shop.CartID `json:"checked"`  // the last open cart that closePass has checked
}

// next returns the pass that follows. It keeps the number of pages, since a pass whose first page keeps failing would
// otherwise not know that there are more.
func (p cartPass) next() cartPass { return cartPass{paging: paging{Pages: p.Pages}} }

// countFailure counts a failure of the next page. A page that keeps failing is passed over, so that it cannot hide the
// later pages for ever. It reports whether the page that it passed over was the last.
func (p *paging) countFailure() (ended bool) {
	const sweepsPerPage = 3
	if p.Failures++; p.Failures < sweepsPerPage {
		return false
	}
	p.Done, p.Failures, p.Skipped = p.Done+1, 0, true
	return p.Done >= p.Pages
}

// countPage counts a page that was read. If the page is empty although the list was known to be longer, the pass is
// marked incomplete, so that no cart is judged by its absence.
func (p *paging) countPage(rows, pages int, now time.Time) {
	if p.BeganAt.IsZero() {
		p.BeganAt = now
	}
	if rows == 0 && p.Pages > max(p.Done, 1) {
		p.Skipped = true
	}
	p.Done, p.Pages, p.Failures = p.Done+1, pages, 0
}
