package db

import (
	"hash/fnv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/awda/awda/internal/base/sliceutil"
)

// Words joins texts that hold no space, for string_to_array to split: unnest
// cannot give each row an array of its own.
func Words[Text ~string](texts []Text) string {
	return strings.Join(sliceutil.Strings(texts), " ")
}

// Time writes the zero time as NULL.
func Time(t time.Time) pgtype.Timestamptz {
	return pgtype.Timestamptz{Time: t, Valid: !t.IsZero()}
}

// Times picks a time from each row, as an array for unnest, with the zero time as NULL.
func Times[Row any](rows []Row, pick func(Row) time.Time) []pgtype.Timestamptz {
	return sliceutil.Map(rows, func(row Row) pgtype.Timestamptz { return Time(pick(row)) })
}

// Text writes the empty string as NULL.
func Text[T ~string](text T) pgtype.Text { return pgtype.Text{String: string(text), Valid: text != ""} }

// Int writes zero as NULL.
func Int[T ~int | ~int64](n T) pgtype.Int8 { return pgtype.Int8{Int64: int64(n), Valid: n != 0} }

// ScanTime reads a time into target in UTC, and NULL as the zero time.
func ScanTime(target *time.Time) pgtype.TimestamptzScanner { return timeScanner{target} }

type timeScanner struct{ target *time.Time }

func (s timeScanner) ScanTimestamptz(value pgtype.Timestamptz) error {
	*s.target = value.Time.UTC()
	return nil
}

// LockKey is the advisory lock that stands for a name, in every process.
func LockKey(parts ...string) int64 {
	hash := fnv.New64a()
	for _, part := range parts {
		_, _ = hash.Write(append([]byte(part), 0)) // a hash's Write cannot fail
	}
	return int64(hash.Sum64() >> 1)
}
