package consent

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/awda/awda/shop"
)

// Status says whether a record gives consent or takes it back.
type Status string

// The statuses.
const (
	Granted      Status = "granted"
	Revoked      Status = "revoked"      // an opt-out of every channel
	Unsubscribed Status = "unsubscribed" // an opt-out of the record's channel alone
	Declined     Status = "declined"     // a plain no to the record's channel, which any later grant ends
	Bounced      Status = "bounced"      // mail came back for good, which is no opt-out
)

// Statuses lists them all.
func Statuses() []Status { return []Status{Granted, Revoked, Unsubscribed, Declined, Bounced} }

// Marketing is the one purpose that reminders need.
const Marketing = "marketing"

// Limits on what one call may record.
const (
	MaxRecords       = 1000
	MaxSourceRunes   = 200
	MaxEvidenceRunes = 4000

	clockSkew = 5 * time.Minute
)

// Record is one statement about an address: a grant, a refusal of some kind, or a bounce.
type Record struct {
	Address  string // however it was typed
	Channel  shop.Channel
	Status   Status
	Purpose  string // Marketing if empty
	Source   string
	Evidence string
	At       time.Time // zero if it came with no time of its own

	Sentences []shop.Sentence // the evidence for translation, if Awda wrote it
}

// Citing returns the record with evidence that Awda has written.
func (r Record) Citing(evidence shop.Explanation) Record {
	r.Evidence, r.Sentences = evidence.English, evidence.Sentences
	return r
}

// Explanation returns the evidence with its sentences.
func (r Record) Explanation() shop.Explanation {
	return shop.Explanation{English: r.Evidence, Sentences: r.Sentences}
}

// entry is a valid record.
type entry struct {
	Record
	address  shop.Address
	dated    bool
	imported bool
	lastAt   time.Time // when it counts from, which for a grant that names only a day is that day's end
}

// validateRecords normalises records, or refuses them all with shop.FieldErrors.
func validateRecords(records []Record, now time.Time) ([]entry, error) {
	if len(records) > MaxRecords {
		return nil, shop.Refuse("records", errTooManyRecords(MaxRecords))
	}
	var problems shop.FieldErrors
	entries := make([]entry, len(records))
	for i, record := range records {
		entries[i] = normalise(record, now, func(field string, problem *shop.Problem) {
			problems.Add(fmt.Sprintf("records[%d].%s", i, field), problem)
		})
	}
	if problems != nil {
		return nil, problems
	}
	return entries, nil
}

func normalise(r Record, now time.Time, refuse func(field string, problem *shop.Problem)) entry {
	address, err := shop.ParseAddress(r.Channel, r.Address)
	switch {
	case !slices.Contains(shop.Channels(), r.Channel):
		refuse("channel", shop.ErrNotAChoice("sms, whatsapp or email"))
	case err != nil:
		refuse("address", shop.AsProblem(err))
	case r.Status == Granted && address.Landline():
		refuse("address", shop.ErrLandline)
	}
	if !slices.Contains(Statuses(), r.Status) || r.Status == Bounced && r.Channel != shop.Email {
		refuse("status", shop.ErrNotAChoice("granted, revoked, unsubscribed, declined or, for an email address, bounced"))
	}
	if r.Purpose != "" && r.Purpose != Marketing {
		refuse("purpose", shop.ErrNotAChoice("marketing"))
	}
	checkProvenance(r.Source, r.Evidence, refuse)
	// A grant with a future date would overrule every opt-out until that date.
	if r.At.After(now.Add(clockSkew)) {
		refuse("at", errInTheFuture)
	}
	dated := !r.At.IsZero()
	// A sender's clock may run a little fast. Its grants are set back to the present, but its
	// opt-outs keep their time, or a grant that it sent earlier could end up later than the opt-out.
	if !dated || r.At.After(now) && r.Status == Granted {
		r.At = now
	}
	r.Purpose = Marketing
	return entry{Record: r, address: address, dated: dated, lastAt: r.At}
}

func checkProvenance(source, evidence string, refuse func(field string, problem *shop.Problem)) {
	if !shop.IsText(source, MaxSourceRunes) {
		refuse("source", shop.ErrNotShortText(MaxSourceRunes))
	}
	if utf8.RuneCountInString(evidence) > MaxEvidenceRunes {
		refuse("evidence", shop.ErrTooLong(MaxEvidenceRunes))
	}
}

// fingerprint returns a text that is the same for every repeat of a record.
func (e entry) fingerprint() string {
	var at string
	if e.dated {
		at = e.At.UTC().Format(time.RFC3339Nano)
	}
	return strings.Join([]string{"consent", string(e.address), string(e.Channel), string(e.Status), at, e.Source, e.Evidence}, "\x00")
}
