package subscribers

import (
	"cmp"
	"fmt"
	"slices"
)

// Skip is a row that is not recorded.
type Skip struct {
	Row      int
	Cause    Cause
	OtherRow int // for Repeated and Overruled, the row that counts
}

// Cause says why a row is skipped.
type Cause string

// The causes.
const (
	NoAddress     Cause = "no_address"
	BadPhone      Cause = "bad_phone"
	BadEmail      Cause = "bad_email"
	Damaged       Cause = "damaged"
	NoStatus      Cause = "no_status"
	UnknownStatus Cause = "unknown_status"
	NotSubscribed Cause = "not_subscribed"
	OtherChannel  Cause = "other_channel"
	BadDate       Cause = "bad_date"
	FutureDate    Cause = "future_date"
	Repeated      Cause = "repeated"
	Overruled     Cause = "overruled"
	OptedOut      Cause = "opted_out" // only the ledger can tell
)

var reasons = map[Cause]string{
	NoAddress:     "the address is empty",
	BadPhone:      "not a phone number",
	BadEmail:      "not an email address",
	Damaged:       "damaged: a spreadsheet rounded the number, as in 9.66501E+11; export it again with the column as text",
	NoStatus:      "the status is empty",
	UnknownStatus: "the status is not a known word; write subscribed or unsubscribed",
	NotSubscribed: "the status is neither consent nor an opt-out",
	OtherChannel:  "the consent is for another channel",
	BadDate:       "the date cannot be read; write it as 2026-01-31",
	FutureDate:    "the date is in the future",
	Repeated:      "repeats the address of row %d",
	Overruled:     "row %d says that this address opted out or bounced",
	OptedOut:      "this address opted out, which an import never undoes",
}

// Reason says in English why the row is skipped, without quoting it.
func (s Skip) Reason() string {
	if s.OtherRow != 0 {
		return fmt.Sprintf(reasons[s.Cause], s.OtherRow)
	}
	return reasons[s.Cause]
}

// SortSkips puts skips in the file's order.
func SortSkips(skips []Skip) {
	slices.SortFunc(skips, func(a, b Skip) int { return cmp.Compare(a.Row, b.Row) })
}
