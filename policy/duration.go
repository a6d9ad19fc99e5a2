package policy

import "time"

// Duration is a length of time, written as in Go: "90m", "24h".
type Duration time.Duration
