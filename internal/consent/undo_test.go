package consent_test

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

// importAt imports the phone with a status, as the source "till" with the evidence "A form".
func (r *rig) importAt(t *testing.T, at time.Time, status string) consent.ImportID {
	t.Helper()
	r.SetTime(at)
	in := smsList("phone,status\n0501234567," + status)
	in.Options.AllConsented, in.Source, in.Evidence, in.Actor = false, "till", "A form", at.Format(time.Kitchen)
	report, err := r.ledger.Import(t.Context(), storeA, in)
	assert.NoError(t, err)
	return report.ID
}

func (r *rig) undo(t *testing.T, id consent.ImportID) {
	t.Helper()
	assert.NoError(t, r.ledger.Undo(t.Context(), "a", id, "owner"))
}

// only returns the phone's one record.
func (r *rig) only(t *testing.T) consent.Recorded {
	t.Helper()
	history, err := r.ledger.History(t.Context(), "a", string(phone))
	if assert.NoError(t, err); len(history.Records) != 1 {
		t.Fatalf("the records are %+v, want one", history.Records)
	}
	return history.Records[0]
}

func TestRecordStaysWhileAnotherImportListsIt(t *testing.T) {
	r := newRig(t)
	first, second := r.importAt(t, minute(0), "unsubscribed"), r.importAt(t, minute(5), "unsubscribed")
	r.undo(t, first)
	r.undo(t, first)
	r.want(t, "a", phone, unsubscribed)
	if got := r.only(t); !got.At.Equal(minute(5)) || !got.RecordedAt.Equal(minute(5)) || got.Actor != "9:05AM" {
		t.Errorf("the record is not the second import's: %+v", got)
	}
	r.wantCounts(t, map[string]int{"event_log WHERE type = 'consent.undone'": 0})
	r.undo(t, second)
	r.want(t, "a", phone, shop.Consent{})
	r.wantCounts(t, map[string]int{"consents": 0, "import_listings": 0, "event_log WHERE type = 'consent.undone'": 1})
}

func TestUndoSetsARepeatedOptOutBackToItsEarlierTime(t *testing.T) {
	r := newRig(t)
	r.importAt(t, minute(0), "unsubscribed")
	r.SetTime(minute(1))
	r.add(t, "a", grant(shop.SMS, minute(1)))
	second, third := r.importAt(t, minute(2), "unsubscribed"), r.importAt(t, minute(3), "unsubscribed")
	r.undo(t, third)
	r.want(t, "a", phone, unsubscribed)
	r.undo(t, second)
	r.want(t, "a", phone, granted(shop.SMS))
	r.wantCounts(t, map[string]int{"consents": 2, "consents WHERE last_at > at": 0, "event_log WHERE type = 'consent.undone'": 1})
}

func TestRecordStaysIfAnythingElseRecordedTheVerySame(t *testing.T) {
	same := refusal(consent.Revoked, time.Time{})
	same.Source, same.Evidence = "till", "A form"
	t.Run("before", func(t *testing.T) {
		r := newRig(t)
		r.add(t, "a", same)
		r.undo(t, r.importAt(t, minute(1), "revoked"))
		if got := r.only(t); !got.InForce || !got.RepeatedAt.IsZero() || got.Actor != "merchant" {
			t.Errorf("the record is not as it was: %+v", got)
		}
	})
	t.Run("after", func(t *testing.T) {
		r := newRig(t)
		id := r.importAt(t, minute(0), "revoked")
		r.SetTime(minute(1))
		r.add(t, "a", same)
		r.undo(t, id)
		if got := r.only(t); !got.InForce || got.Imported || !got.RepeatedAt.Equal(minute(1)) {
			t.Errorf("the record does not count from its repeat: %+v", got)
		}
	})
}

func TestImportsAreListedAndUndoneWithinTheirStore(t *testing.T) {
	r := newRig(t)
	first, second := r.importAt(t, minute(0), "yes"), r.importAt(t, minute(1), "no")
	_, err := r.ledger.Remarks(t.Context(), "b", first)
	ctx := t.Context()
	for _, err := range []error{err, r.ledger.Undo(ctx, "b", second, "stranger"), r.ledger.Undo(ctx, "a", second+1, "owner")} {
		if !errors.Is(err, shop.ErrNotFound) {
			t.Errorf("got %v, want not found", err)
		}
	}
	r.want(t, "a", phone, declined)
	r.SetTime(minute(2))
	r.undo(t, second)
	r.want(t, "a", phone, granted(shop.SMS))

	all := []consent.PastImport{
		{
			ID: second, Channel: shop.SMS, Source: "till", Actor: "9:01AM", At: minute(1), Counts: counts{Declined: 1},
			UndoneAt: minute(2), UndoneBy: "owner",
		},
		{ID: first, Channel: shop.SMS, Source: "till", Actor: "9:00AM", At: minute(0), Counts: counts{Granted: 1}},
	}
	for below, want := range map[consent.ImportID][]consent.PastImport{0: all, second: all[1:]} {
		got, err := r.ledger.Imports(t.Context(), "a", below, 10)
		assert.NoError(t, err)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("below %d (-want +got):\n%s", below, diff)
		}
	}
}
