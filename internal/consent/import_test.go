package consent_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/sync/errgroup"

	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/consent/importfile"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/testrig"
	"github.com/awda/awda/shop"
)

var storeA = shop.Store{ID: "a", Zone: time.UTC}

func smsList(file string) consent.Import {
	options := importfile.Options{Channel: shop.SMS, AllConsented: true}
	return consent.Import{File: strings.NewReader(file), Options: options, Actor: "merchant"}
}

func phones(count int) string {
	var file strings.Builder
	for i := range count {
		fmt.Fprintf(&file, "055%07d\n", i)
	}
	return file.String()
}

type (
	counts = consent.Counts
	remark = importfile.Remark
)

func (r *rig) wantImport(t *testing.T, in consent.Import, want counts, remarks ...remark) consent.ImportResult {
	t.Helper()
	got, err := r.ledger.Import(t.Context(), storeA, in)
	assert.NoError(t, err)
	if diff := cmp.Diff(want, got.Counts) + cmp.Diff(remarks, got.Remarks, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("report (-want +got):\n%s", diff)
	}
	return got
}

func (r *rig) wantCounts(t *testing.T, wanted map[string]int) {
	t.Helper()
	for rows, want := range wanted {
		if got := r.count(t, rows); got != want {
			t.Errorf("%s: %d rows, want %d", rows, got, want)
		}
	}
}

func TestImportNeverUndoesAnOptOut(t *testing.T) {
	r := newRig(t)
	r.add(t, "a", revoke(testrig.Start.AddDate(0, 0, -1)))
	file := "\ufeffphone,status,date\n0501234567,subscribed,2026-03-01\n0551234567,subscribed\n0551234567,subscribed\n9.66501E+11,subscribed"
	r.wantImport(t, smsList(file),
		counts{Granted: 1, SkippedRows: 3}, remark{Row: 2, Cause: importfile.OptedOut},
		remark{Row: 4, Cause: importfile.Repeated, OtherRow: 3}, remark{Row: 5, Cause: importfile.Damaged})
	r.want(t, "a", phone, optedOut)
	r.want(t, "a", "+966551234567", granted(shop.SMS))

	r.add(t, "a", consent.Record{Address: "0551234568", Channel: shop.SMS, Status: consent.Granted})
	r.wantImport(t, smsList("phone,status\n0551234568,unsubscribed"), counts{Revoked: 1, Unsubscribed: 1})
	r.want(t, "a", "+966551234568", unsubscribed)
}

func TestNoUnderTheChannelsNameBarsAnActiveCustomer(t *testing.T) {
	r := newRig(t)
	r.wantImport(t, smsList("الاسم,الجوال,الحالة,يقبل رسائل SMS\nنورة,0551110041,نشط,لا\nسارة,0551110042,نشط,نعم"),
		counts{Granted: 1, Declined: 1})
	r.want(t, "a", "+966551110042", granted(shop.SMS))
	r.wantCounts(t, map[string]int{"consents WHERE status = 'granted'": 1, "consents WHERE status = 'declined'": 1})
}

func TestImportedGrantLosesToAnOptOutThatIsReportedLate(t *testing.T) {
	r := newRig(t)
	r.wantImport(t, smsList("phone,date\n0501234567,2026-03-01"), counts{Granted: 1})
	r.add(t, "a", revoke(testrig.Start.AddDate(0, -1, 0)))
	r.want(t, "a", phone, optedOut)
}

func TestRepeatedImportAddsNothing(t *testing.T) {
	r := newRig(t)
	r.wantImport(t, smsList("phone,status\n0501234567,no\n0551234567,yes"), counts{Granted: 1, Declined: 1})
	before := map[string]int{"consents": 2, "inbox_queue": 1, "event_log": 2}
	r.wantCounts(t, before)

	r.SetTime(minute(2))
	r.wantImport(t, smsList("الحالة;الجوال\nنعم;966551234567\nلا;966501234567"), counts{Granted: 1, Declined: 1, Unchanged: 2})
	r.wantCounts(t, before)
}

// Each step is a minute after the last. The report must say what the ledger then does.
func TestListsInEachOrderOfArrival(t *testing.T) {
	r := newRig(t)
	skipped := counts{SkippedRows: 1}
	for i, step := range []struct {
		status, date string
		counts       counts
		cause        importfile.Cause
		want         shop.Consent
		events       int
	}{
		{"yes", "", counts{Granted: 1}, "", granted(shop.SMS), 1},
		{"no", "", counts{Declined: 1}, "", declined, 2},
		{"yes", "", counts{Granted: 1}, "", granted(shop.SMS), 3},
		{"no", "2020-01-01", counts{Declined: 1}, "", declined, 4},
		{"yes", "2026-02-28", skipped, importfile.DeclinedLater, declined, 4},
		{"yes", "2026-03-01", counts{Granted: 1}, "", granted(shop.SMS), 5},
		{"unsubscribed", "", counts{Revoked: 1, Unsubscribed: 1}, "", unsubscribed, 6},
		{"yes", "", skipped, importfile.OptedOut, unsubscribed, 6},
	} {
		r.SetTime(minute(i))
		var remarks []remark
		if step.cause != "" {
			remarks = []remark{{Row: 2, Cause: step.cause}}
		}
		r.wantImport(t, smsList("phone,status,date\n0501234567,"+step.status+","+step.date), step.counts, remarks...)
		r.want(t, "a", phone, step.want)
		r.wantCounts(t, map[string]int{"event_log": step.events})
	}
}

func TestImportedOptOutBesideADatedGrant(t *testing.T) {
	left := counts{Revoked: 1, Unsubscribed: 1}
	r := newRig(t)
	for i, c := range []struct {
		header, date string
		granted      time.Time
		overruled    bool
	}{
		{"Date", "2026-03-01", minute(-1), false},
		{"Date", "2025-01-15", minute(-1), false},
		{"Unsubscribed at", "2026-03-01", minute(-1), false},
		{"Unsubscribed at", "2026-02-28", testrig.Start.Add(-10 * time.Hour), false},
		{"Unsubscribed at", "2026-02-28 22:00", testrig.Start.Add(-10 * time.Hour), true},
		{"Unsubscribed at", "2026-02-28", minute(-1), true},
	} {
		address := shop.Address(fmt.Sprint("+96655123456", i))
		r.add(t, "a", consent.Record{Address: string(address), Channel: shop.SMS, Status: consent.Granted, At: c.granted})
		list := smsList(fmt.Sprintf("Phone,Status,%s\n%s,unsubscribed,%s", c.header, string(address), c.date))
		if c.overruled {
			r.wantImport(t, list, counts{SkippedRows: 1}, remark{Row: 2, Cause: importfile.GrantedLater})
			r.want(t, "a", address, granted(shop.SMS))
		} else {
			r.wantImport(t, list, left)
			r.want(t, "a", address, unsubscribed)
		}
	}
}

func TestEvidenceHoldsTheCallersWordAndABadDateIsDropped(t *testing.T) {
	r := newRig(t)
	in := smsList("phone,date\n0501234567,last Eid")
	in.Evidence = "A form at the till."
	r.wantImport(t, in, counts{Granted: 1, UndatedRows: 1}, remark{Row: 2, Cause: importfile.BadDate})
	record := r.only(t)
	if record.Dated || !strings.HasPrefix(record.Evidence, in.Evidence) || !strings.Contains(record.Evidence, "all_consented") {
		t.Errorf("got %+v", record)
	}
}

func TestImportMustMatchItsPreview(t *testing.T) {
	r := newRig(t)
	const file = "phone,status,date\n0501234567,yes,2026-01-01"
	dry := smsList(file)
	dry.DryRun = true
	preview := r.wantImport(t, dry, counts{Granted: 1}).Preview
	for name, change := range map[string]func(*consent.Import){
		"file":     func(in *consent.Import) { in.File = strings.NewReader(file + "\n0501234568,yes") },
		"source":   func(in *consent.Import) { in.Source = "till" },
		"evidence": func(in *consent.Import) { in.Evidence = "A form" },
		"channel":  func(in *consent.Import) { in.Options.Channel = shop.WhatsApp },
		"opt-outs": func(in *consent.Import) { in.Options.OptOuts, in.Options.AllConsented = true, false },
		"column":   func(in *consent.Import) { in.Options.DateColumn = importfile.NoColumn },
	} {
		in := smsList(file)
		in.Preview = preview
		change(&in)
		if _, err := r.ledger.Import(t.Context(), storeA, in); !errors.Is(err, consent.ErrNotPreviewed) {
			t.Errorf("another %s gave %v", name, err)
		}
	}
	r.wantCounts(t, map[string]int{"consents": 0, "imports": 0})
	in := smsList(file)
	in.Preview = preview
	r.wantImport(t, in, counts{Granted: 1})
}

func TestDryRunReportsTheSameAndGrantsMakeOneEvent(t *testing.T) {
	r := newRig(t)
	file := "phone,opt out\n0501234567,yes\n0501234568,yes\n" + phones(2500)
	report := counts{Granted: 2500, Revoked: 2}
	var progress []consent.Progress
	dry := smsList(file)
	dry.DryRun, dry.Progress = true, func(p consent.Progress) { progress = append(progress, p) }
	r.wantImport(t, dry, report)
	r.wantCounts(t, map[string]int{"consents": 0, "inbox_queue": 0, "imports": 0})
	if diff := cmp.Diff([]consent.Progress{
		{Stage: consent.Checking, Done: 2502, Total: 2502},
		{Stage: consent.Recording, Done: 2000, Total: 2502},
		{Stage: consent.Recording, Done: 2502, Total: 2502},
	}, progress); diff != "" {
		t.Errorf("progress (-want +got):\n%s", diff)
	}

	r.wantImport(t, smsList(file), report)
	r.wantCounts(t, map[string]int{
		"consents": 2502, "inbox_events WHERE kind = 'store.changed'": 1, "inbox_events WHERE kind = 'consent.changed'": 2,
	})
}

func TestImportThatFailsChangesNothing(t *testing.T) {
	r := newRig(t)
	_, err := r.ledger.Import(t.Context(), storeA, smsList("phone\n"+phones(2500)+"\xff"))
	if _, refused := errors.AsType[shop.FieldErrors](err); !refused {
		t.Errorf("a file that ends badly gave %v", err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cut := smsList(phones(2500))
	cut.Progress = func(p consent.Progress) {
		if p.Stage == consent.Recording {
			cancel()
		}
	}
	if _, err := r.ledger.Import(ctx, storeA, cut); !errors.Is(err, context.Canceled) {
		t.Errorf("an import that was cut off gave %v", err)
	}
	r.wantCounts(t, map[string]int{"consents": 0, "inbox_queue": 0, "imports": 0})
}

func TestImportsAtOnceRecordAListOnce(t *testing.T) {
	r := newRig(t)
	var imports errgroup.Group
	for range 3 {
		imports.Go(func() error {
			_, err := r.ledger.Import(t.Context(), storeA, smsList(phones(500)))
			return err
		})
	}
	assert.NoError(t, imports.Wait())
	r.wantCounts(t, map[string]int{"consents": 500, "inbox_queue": 1})
}

func TestOptOutDuringAnImportDoesNotWaitAndWins(t *testing.T) {
	r := newRig(t)
	in := smsList(string(phone))
	in.Progress = func(p consent.Progress) {
		if p.Stage == consent.Recording {
			r.add(t, "a", revoke(time.Time{}))
		}
	}
	r.wantImport(t, in, counts{Granted: 1})
	r.want(t, "a", phone, optedOut)
}
