package season

import (
	"strings"
	"time"
	"unicode"

	"github.com/awda/awda/shop"
)

// LocalLayout is a time on the store's own clock.
const LocalLayout = "2006-01-02T15:04"

const (
	maxNameRunes = 100
	maxOpen      = 10
	maxYears     = 2
)

var (
	errNotATime    = shop.NewProblem("season_time", `must be a date and time such as "2027-11-26T00:00"`)
	errSkippedTime = shop.NewProblem("season_time_skipped", "does not occur in the store's time zone, since its clocks skip it")
	errPast        = shop.NewProblem("season_time_past", "must be in the future")
	errTooFar      = shop.NewProblem("season_time_far", "must be within two years")
	errEndsFirst   = shop.NewProblem("season_ends_first", "must be after the start")
	errStarted     = shop.NewProblem("season_started", "cannot be changed, since the season has started")
	errOverlaps    = shop.NewProblem1[string]("season_overlaps", "overlaps the season $name")
	errTooMany     = shop.NewProblem1[int]("too_many_seasons", "cannot be added, since $max seasons are open already")
)

// Plan is what a person says of a season. A nil field stays as it is.
//
// A time is written in LocalLayout, or in RFC 3339 with its offset. An empty start is now, and an empty end is none.
type Plan struct {
	Name, StartsAt, EndsAt *string

	Draft int64 // the revision of the store's draft that becomes the season's policy; zero to keep the one that it has
}

// apply changes a season's name and times, or returns shop.FieldErrors.
func (p Plan) apply(s *Season, others agenda, zone *time.Location, now time.Time) error {
	var problems shop.FieldErrors
	if p.Name != nil {
		s.Name = strings.TrimSpace(*p.Name)
	}
	if s.Name == "" {
		problems.Add("name", shop.ErrRequired)
	} else if !shop.IsText(s.Name, maxNameRunes) || strings.ContainsFunc(s.Name, unicode.IsControl) {
		problems.Add("name", shop.ErrNotShortLine(maxNameRunes))
	}
	started := s.StartsAt
	if problem := setTime(&s.StartsAt, p.StartsAt, zone, now); problem != nil {
		problems.Add("starts_at", problem)
	} else if s.State == Running && !s.StartsAt.Equal(started) {
		problems.Add("starts_at", errStarted)
	} else if s.StartsAt.IsZero() {
		s.StartsAt = now.Truncate(time.Second)
	}
	if problem := setTime(&s.EndsAt, p.EndsAt, zone, now); problem != nil {
		problems.Add("ends_at", problem)
	}
	if problems == nil {
		problems = s.checkTimes(others, now)
	}
	if problems != nil {
		return problems
	}
	return nil
}

func (s *Season) checkTimes(others agenda, now time.Time) (problems shop.FieldErrors) {
	clash := others.first(func(other Season) bool { return other.ID != s.ID && other.Pending() && s.overlaps(&other) })
	switch {
	case s.EndsAt.IsZero() && s.State == Running: // cancelling is the way to keep its policy
		problems.Add("ends_at", shop.ErrRequired)
	case !s.EndsAt.IsZero() && !s.EndsAt.After(s.StartsAt):
		problems.Add("ends_at", errEndsFirst)
	case s.State != Running && passed(s.EndsAt, now):
		problems.Add("ends_at", errPast)
	case clash != nil && s.State == Running:
		problems.Add("ends_at", errOverlaps(clash.Name))
	case clash != nil:
		problems.Add("starts_at", errOverlaps(clash.Name))
	}
	return problems
}

// setTime leaves a time alone if the text only repeats it, as a form does, even though it may have passed.
func setTime(at *time.Time, text *string, zone *time.Location, now time.Time) *shop.Problem {
	if text == nil {
		return nil
	}
	written := shop.LatinDigits(strings.TrimSpace(*text))
	if written == "" {
		*at = time.Time{}
		return nil
	}
	parsed, problem := parseTime(written, zone)
	switch {
	case !at.IsZero() && (parsed.Equal(*at) || written == at.In(zone).Format(LocalLayout)):
		return nil
	case problem != nil:
		return problem
	case !parsed.After(now):
		return errPast
	case parsed.After(now.AddDate(maxYears, 0, 0)):
		return errTooFar
	}
	*at = parsed
	return nil
}

func parseTime(text string, zone *time.Location) (time.Time, *shop.Problem) {
	if exact, err := time.Parse(time.RFC3339, text); err == nil {
		return exact.Truncate(time.Second), nil
	}
	onClock, err := time.Parse(LocalLayout, text)
	if err != nil {
		return time.Time{}, errNotATime
	}
	local, _ := time.ParseInLocation(LocalLayout, text, zone) // it has just been parsed
	if local.Format(LocalLayout) != onClock.Format(LocalLayout) {
		return time.Time{}, errSkippedTime
	}
	return local, nil
}
