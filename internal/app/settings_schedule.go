package app

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// parseSchedule parses a cron spec. It also refuses the specs that the library would panic on, would run every
// second, or would never run.
func parseSchedule(spec string) (cron.Schedule, error) {
	const want = `must be a cron spec such as "*/10 * * * *" or "@every 10m"`
	if strings.Contains(spec, "TZ=") && !strings.Contains(spec, " ") {
		return nil, errors.New(want)
	}
	schedule, err := cron.ParseStandard(spec)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", want, err)
	}
	if _, every, ok := strings.Cut(spec, "@every "); ok {
		if interval, _ := time.ParseDuration(every); interval < time.Second {
			return nil, errors.New("the interval must be at least 1s")
		}
	}
	if schedule.Next(time.Now()).IsZero() {
		return nil, errors.New("names a day that never comes")
	}
	return schedule, nil
}
