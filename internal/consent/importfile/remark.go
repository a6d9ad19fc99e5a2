package importfile

import (
	"cmp"
	"fmt"
	"slices"
)

// Remark says why a row is skipped, or is recorded without its date. It holds nothing of what the row held.
type Remark struct {
	Row      int   `json:"row"`
	Cause    Cause `json:"cause"`
	OtherRow int   `json:"other_row,omitempty"` // for Repeated and Overruled, the row that counts
}

// Cause is what a remark is about.
type Cause string

// The causes.
const (
	NoAddress     Cause = "no_address"
	BadPhone      Cause = "bad_phone"
	Landline      Cause = "landline"
	BadEmail      Cause = "bad_email"
	Damaged       Cause = "damaged"
	NoStatus      Cause = "no_status"
	UnknownStatus Cause = "unknown_status"
	NotSubscribed Cause = "not_subscribed"
	OtherChannel  Cause = "other_channel"
	Repeated      Cause = "repeated"
	Overruled     Cause = "overruled"

	// Only the ledger can tell these.
	OptedOut      Cause = "opted_out"
	DeclinedLater Cause = "declined_later"
	GrantedLater  Cause = "granted_later"

	// These cost a row only its date.
	BadDate    Cause = "bad_date"
	FutureDate Cause = "future_date"
)

var reasons = map[Cause]string{
	NoAddress:     "the address is empty",
	BadPhone:      "not a phone number",
	Landline:      "a landline takes no SMS or WhatsApp message",
	BadEmail:      "not an email address",
	Damaged:       "damaged: a spreadsheet rounded the number, as in 9.66501E+11; export it again with the column as text",
	NoStatus:      "the status is empty",
	UnknownStatus: "the status is not a known word; write subscribed or unsubscribed",
	NotSubscribed: "the status is neither consent nor an opt-out",
	OtherChannel:  "the status is for another channel",
	BadDate:       "recorded without its date, which cannot be read",
	FutureDate:    "recorded without its date, which is in the future",
	Repeated:      "repeats the address of row %d",
	Overruled:     "row %d says that this address said no, opted out or bounced",
	OptedOut:      "this address opted out, which an import never undoes",
	DeclinedLater: "this address said no to the channel after the date of this consent",
	GrantedLater:  "this address consented again after the date of this row",
}

// Reason gives the cause in English, without quoting the row.
func (r Remark) Reason() string {
	if r.OtherRow != 0 {
		return fmt.Sprintf(reasons[r.Cause], r.OtherRow)
	}
	return reasons[r.Cause]
}

// Skipped reports whether the row does not count at all.
func (r Remark) Skipped() bool { return r.Cause != BadDate && r.Cause != FutureDate }

// SortRemarks puts remarks in the file's order.
func SortRemarks(remarks []Remark) {
	slices.SortFunc(remarks, func(a, b Remark) int { return cmp.Compare(a.Row, b.Row) })
}
