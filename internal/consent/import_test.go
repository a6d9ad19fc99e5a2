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
	"github.com/awda/awda/internal/consent/subscribers"
	"github.com/awda/awda/internal/postgres/pgtest"
	"github.com/awda/awda/internal/seal"
	"github.com/awda/awda/workflow/shop"
)

var storeA = shop.Store{ID: "a", Zone: time.UTC}

func smsList(file string) consent.Import {
	return consent.Import{File: strings.NewReader(file), Options: subscribers.Options{Channel: shop.SMS}, Actor: "merchant"}
}

func phones(count int) string {
	var file strings.Builder
	for i := range count {
		fmt.Fprintf(&file, "055%07d\n", i)
	}
	return file.String()
}

func (r *rig) wantImport(t *testing.T, in consent.Import, want consent.Report) {
	t.Helper()
	got, err := r.ledger.Import(t.Context(), storeA, in)
	must(t, err)
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(got, "Layout")); diff != "" {
		t.Errorf("report (-want +got):\n%s", diff)
	}
}

func (r *rig) wantCounts(t *testing.T, counts map[string]int) {
	t.Helper()
	for rows, want := range counts {
		if got := r.count(t, rows); got != want {
			t.Errorf("%s: %d rows, want %d", rows, got, want)
		}
	}
}

func TestImportNeverUndoesAnOptOut(t *testing.T) {
	r := newRig(t, pgtest.Pool(t), seal.NewKey())
	r.add(t, "a", revoke(start.AddDate(0, 0, -1)))
	r.wantImport(t, smsList("\ufeffphone,status,date\n0501234567,subscribed,2026-03-01\n0551234567,subscribed\n0551234567,subscribed\n9.66501E+11,subscribed"),
		consent.Report{Granted: 1, Skipped: []subscribers.Skip{
			{Row: 2, Cause: subscribers.OptedOut}, {Row: 4, Cause: subscribers.Repeated, OtherRow: 3}, {Row: 5, Cause: subscribers.Damaged},
		}})
	r.want(t, "a", phone, optedOut)
	r.want(t, "a", "+966551234567", granted(shop.SMS))

	r.add(t, "a", consent.Record{Address: "0551234568", Channel: shop.SMS, Status: consent.Granted})
	r.wantImport(t, smsList("phone,status\n0551234568,unsubscribed"), consent.Report{Revoked: 1})
	r.want(t, "a", "+966551234568", optedOut)
}

func TestImportedGrantLosesToAnOptOutThatIsReportedLate(t *testing.T) {
	r := newRig(t, pgtest.Pool(t), seal.NewKey())
	r.wantImport(t, smsList("phone,date\n0501234567,2026-03-01"), consent.Report{Granted: 1})
	r.add(t, "a", revoke(start.AddDate(0, -1, 0)))
	r.want(t, "a", phone, optedOut)
}

func TestRepeatedImportChangesNothing(t *testing.T) {
	r := newRig(t, pgtest.Pool(t), seal.NewKey())
	r.wantImport(t, smsList("phone,status\n0501234567,no\n0551234567,yes"), consent.Report{Granted: 1, Revoked: 1})
	r.now = minute(1)
	r.add(t, "a", grant(shop.SMS, minute(1)))
	before := map[string]int{"consents": 3, "inbox_queue": 3, "consents WHERE last_at > at": 0}
	r.wantCounts(t, before)

	r.now = minute(2)
	r.wantImport(t, smsList("الحالة;الجوال\nنعم;966551234567\nلا;966501234567"), consent.Report{Granted: 1, Revoked: 1, Unchanged: 2})
	r.wantCounts(t, before)
	r.want(t, "a", phone, granted(shop.SMS))
}

func TestDryRunReportsTheSameAndGrantsMakeOneEvent(t *testing.T) {
	r := newRig(t, pgtest.Pool(t), seal.NewKey())
	file := "phone,opt out\n0501234567,yes\n0501234568,yes\n" + phones(2500)
	report := consent.Report{Granted: 2500, Revoked: 2}
	var progress []consent.Progress
	dry := smsList(file)
	dry.DryRun, dry.Progress = true, func(p consent.Progress) { progress = append(progress, p) }
	r.wantImport(t, dry, report)
	r.wantCounts(t, map[string]int{"consents": 0, "inbox_queue": 0})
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
	r := newRig(t, pgtest.Pool(t), seal.NewKey())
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
	r.wantCounts(t, map[string]int{"consents": 0, "inbox_queue": 0})
}

func TestImportsAtOnceRecordAListOnce(t *testing.T) {
	r := newRig(t, pgtest.Pool(t), seal.NewKey())
	var imports errgroup.Group
	for range 3 {
		imports.Go(func() error {
			_, err := r.ledger.Import(t.Context(), storeA, smsList(phones(500)))
			return err
		})
	}
	must(t, imports.Wait())
	r.wantCounts(t, map[string]int{"consents": 500, "inbox_queue": 1})
}

func TestOptOutDuringAnImportDoesNotWaitAndWins(t *testing.T) {
	r := newRig(t, pgtest.Pool(t), seal.NewKey())
	in := smsList(string(phone))
	in.Progress = func(p consent.Progress) {
		if p.Stage == consent.Recording {
			r.add(t, "a", revoke(time.Time{}))
		}
	}
	r.wantImport(t, in, consent.Report{Granted: 1})
	r.want(t, "a", phone, optedOut)
}
