package shop_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/awda/awda/shop"
)

var (
	sayLate   = shop.NewSentence2[shop.Explanation, time.Time]("test_late", "It is late ($cause) since $time.")
	sayStatus = shop.NewSentence1[int]("test_status", "status $number")
)

func TestExplanationsKeepTheirEnglishAndTheirSentences(t *testing.T) {
	status := func(n string) shop.Sentence {
		return shop.Sentence{Code: "test_status", Args: map[string]string{"number": n}}
	}
	noon := time.Date(2026, 3, 1, 15, 0, 0, 0, time.FixedZone("", 3*60*60))
	for _, test := range []struct {
		got       shop.Explanation
		english   string
		sentences []shop.Sentence
	}{
		{shop.Explain(nil), "", nil},
		{
			sayLate(sayStatus(500), noon), "It is late (status 500) since 2026-03-01T12:00:00Z.",
			[]shop.Sentence{{Code: "test_late", Args: map[string]string{"time": "2026-03-01T12:00:00Z"}}, status("500")},
		},
		{
			shop.JoinExplanations("; ", shop.Explanation{English: "theirs"}, shop.Explanation{}, sayStatus(1)), "theirs; status 1",
			[]shop.Sentence{{Quote: "theirs"}, status("1")},
		},
		{
			shop.Explain(fmt.Errorf("list: %w", errors.Join(sayStatus(1).AsError(), shop.Explained(shop.ErrNotFound, sayStatus(2))))),
			"list: status 1\nnot found",
			[]shop.Sentence{status("1"), status("2")},
		},
		{
			shop.Explain(errors.New("\x00\xff" + strings.Repeat("ع", 600))), "\uFFFD" + strings.Repeat("ع", 499),
			[]shop.Sentence{{Code: "unexpected"}, {Quote: "\uFFFD" + strings.Repeat("ع", 499)}},
		},
	} {
		want := shop.Explanation{English: test.english, Sentences: test.sentences}
		if diff := cmp.Diff(want, test.got) + cmp.Diff(want, shop.UnpackExplanation(test.got.Pack())); diff != "" {
			t.Errorf("-want +got:\n%s", diff)
		}
	}
}

func TestPlainTextIsNeverTakenForSentences(t *testing.T) {
	var stored shop.Explanation
	if err := json.Unmarshal([]byte(`"recorded"`), &stored); err != nil || stored.English != "recorded" || stored.Pack() != "recorded" {
		t.Errorf("got %+v, %v", stored, err)
	}
	lookAlike := shop.Explanation{English: sayStatus(1).Pack()}
	if got := shop.UnpackExplanation(lookAlike.Pack()); got.Sentences != nil {
		t.Errorf("got %+v", got)
	}
}
