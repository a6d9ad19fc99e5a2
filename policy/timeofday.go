package policy

import (
	"fmt"
	"time"
)

// TimeOfDay is a reading of the wall clock in minutes after midnight, written "20:00".
type TimeOfDay int

const minutesPerDay TimeOfDay = 24 * 60

func timeOfDay(t time.Time) TimeOfDay {
	hour, minute, _ := t.Clock()
	return TimeOfDay(hour*60 + minute)
}

func (t TimeOfDay) String() string { return fmt.Sprintf("%02d:%02d", int(t/60), int(t%60)) }

// MarshalText implements [encoding.TextMarshaler].
func (t TimeOfDay) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (t *TimeOfDay) UnmarshalText(text []byte) error {
	parsed, err := time.Parse("15:04", string(text))
	if err != nil {
		return errNotATimeOfDay
	}
	*t = timeOfDay(parsed)
	return nil
}
