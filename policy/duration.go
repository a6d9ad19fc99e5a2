package policy

import (
	"strings"
	"time"
)

// Duration is a length of time, written as in Go: "90m", "24h".
type Duration time.Duration

// String prints the duration as people write it: "24h", not "24h0m0s".
func (d Duration) String() string {
	text := time.Duration(d).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler]. It refuses a negative duration.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil || parsed < 0 {
		return errNotADuration
	}
	*d = Duration(parsed)
	return nil
}

// A policy may state any duration that the type can represent, so the sum of two could overflow. Durations are
// therefore only ever added to a time, with these two methods.

func (d Duration) after(t time.Time) time.Time { return t.Add(time.Duration(d)) }

func (d Duration) before(t time.Time) time.Time { return t.Add(-time.Duration(d)) }

// Lookback is how far back the planner looks at a person's orders and messages.
func (d *Document) Lookback() time.Duration {
	return time.Duration(max(d.RecentOrder, d.MinGap, d.FrequencyCap.Per, d.SequenceCap.Per))
}
