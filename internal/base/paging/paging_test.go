package paging_test

import (
	"encoding/base64"
	"errors"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/paging"
	"github.com/awda/awda/shop"
)

// A cursor is refused by its field, or gives a position that a query can take and that survives the round trip.
func FuzzCursors(f *testing.F) {
	type position struct {
		At     time.Time `json:"t"`
		ID     string    `json:"id"`
		Number int64     `json:"n"`
	}
	for _, text := range []string{
		`{"t":"2026-03-01T12:00:00.5+03:00","id":"7","n":3}`, `{"id":"\u0000"}`, `{"id":"\ud800"}`, `{"id":"\u005cu0000"}`,
		`null`, `7`, "e30", "",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, cursor := range []string{text, base64.RawURLEncoding.EncodeToString([]byte(text))} {
			var got, again position
			if err := paging.Decode(cursor, &got); err != nil {
				if _, ok := errors.AsType[shop.FieldErrors](err); !ok {
					t.Errorf("the refusal names no field: %v", err)
				}
				continue
			}
			if !shop.IsText(got.ID, len(text)) {
				t.Errorf("%q cannot be put in a query", got.ID)
			}
			got.At = got.At.UTC() // as the database gives it
			next, err := paging.Encode(got)
			if err == nil && (paging.Decode(next, &again) != nil || again != got) {
				t.Errorf("%+v came back as %+v", got, again)
			}
		}
	})
}
