package policy_test

import (
	"errors"
	"math"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func TestConcurrentPublishesGetDistinctNumbers(t *testing.T) {
	pool := pgtest.Pool(t)
	var (
		versions   policy.Versions
		publishers errgroup.Group
	)
	numbers := make([]int, 8)
	for i := range numbers {
		publishers.Go(func() error {
			return db.Tx(t.Context(), pool, func(tx pgx.Tx) (err error) {
				version := policy.Version{Document: policy.Default(), Author: "merchant", PublishedAt: activity}
				numbers[i], err = versions.Publish(t.Context(), tx, []shop.StoreID{"a", "b"}[i%2], version)
				return err
			})
		})
	}
	if err := publishers.Wait(); err != nil {
		t.Fatal(err)
	}
	if slices.Sort(numbers); !slices.Equal(numbers, []int{1, 1, 2, 2, 3, 3, 4, 4}) {
		t.Errorf("two stores' versions are numbered %v", numbers)
	}
	err := db.Snapshot(t.Context(), pool, func(tx pgx.Tx) error {
		for from, want := range map[int][]int{math.MaxInt: {4, 3}, 3: {3, 2}, 1: {1}} {
			page, err := versions.List(t.Context(), tx, "a", from, 2)
			if err != nil {
				return err
			}
			if got := sliceutil.Map(page, func(v policy.Version) int { return v.Number }); !slices.Equal(got, want) {
				t.Errorf("the page from %d is %v, want %v", from, got, want)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestCurrentFollowsWhatAnyProcessCommits(t *testing.T) {
	pool := pgtest.Pool(t)
	var ours, theirs policy.Versions
	errRollBack := errors.New("roll back")
	for i, step := range []struct {
		number int
		end    error
	}{{1, nil}, {2, errRollBack}, {2, nil}, {3, nil}} {
		want := policy.Version{
			Number: step.number, Document: policy.Default(), Author: "merchant", PublishedAt: activity.Add(time.Duration(i) * time.Second),
		}
		want.Document.HoldoutPercent = i
		err := db.Tx(t.Context(), pool, func(tx pgx.Tx) error {
			if _, err := theirs.Publish(t.Context(), tx, "a", want); err != nil {
				return err
			}
			if _, err := ours.Current(t.Context(), tx, "b"); !errors.Is(err, shop.ErrNotFound) {
				t.Errorf("another store's policy: %v", err)
			}
			current, err := ours.Current(t.Context(), tx, "a")
			if err != nil {
				return err
			}
			if diff := cmp.Diff(&want, current, cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("after publish %d (-want +got):\n%s", i+1, diff)
			}
			return step.end
		})
		if !errors.Is(err, step.end) {
			t.Fatal(err)
		}
	}
}
