// Package worldtest gives a test a world of its own. Its package's TestMain must
// call pgtest.Main.
package worldtest

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/base/seal"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/pgtest"
)

// Monday is when worlds begin: 10:00 in Riyadh, outside Ramadan.
var Monday = time.Date(2027, time.January, 4, 7, 0, 0, 0, time.UTC)

// All worlds share a key because Awda names its connections after it, and only those of the same name can be used again.
var secretKey = seal.NewKey()

// New starts a world on Monday, after tune has changed Awda's settings.
func New(tb testing.TB, tune ...func(*app.Config)) *world.World {
	tb.Helper()
	return NewAt(tb, Monday, tune...)
}

// NewAt is New with the clock set to another time.
func NewAt(tb testing.TB, start time.Time, tune ...func(*app.Config)) *world.World {
	tb.Helper()
	database := pgtest.Borrow(tb)
	w, err := world.Start(tb, world.Config{
		DatabaseURL: database.URL,
		OpenPools:   database.OpenPools,
		Start:       start,
		Logger:      slog.New(slog.NewTextHandler(tb.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
		Tune: func(config *app.Config) {
			config.SecretKey = []string{secretKey}
			for _, change := range tune {
				change(config)
			}
		},
		Launch: func(config app.Config) (world.Process, error) {
			return app.Start(tb.Context(), withSmallPool(tb, config))
		},
	})
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := w.Close(); err != nil {
			tb.Error(err)
		}
	})
	return w
}

// Policy returns a document in which nothing holds a due cart back. It has a step
// after each delay, by SMS and else by email, whose text begins "[step n]". Fields
// are members of a JSON object, such as `"min_gap": "1h"`, and replace its own.
func Policy(fields string, delays ...string) string {
	steps := make([]string, len(delays))
	for i, after := range delays {
		text := fmt.Sprintf(`{"ar": "[step %d] {{customer_name}} {{store_name}} {{cart_total}} {{cart_link}} {{unsubscribe_link}}"}`, i+1)
		steps[i] = fmt.Sprintf(`{"after": %q, "messages": [
			{"channel": "sms", "text": %s}, {"channel": "email", "subject": {"ar": "{{customer_name}}"}, "text": %[2]s}]}`, after, text)
	}
	var document map[string]json.RawMessage
	for _, layer := range []string{
		`"settle": "0s", "min_cart_age": "0s", "min_gap": "0s", "quiet_hours": [], "steps": [` + strings.Join(steps, ",") + `],
		"frequency_cap": {"messages": 100}, "sequence_cap": {"sequences": 100}`,
		fields,
	} {
		if err := json.Unmarshal([]byte("{"+layer+"}"), &document); err != nil {
			panic(err)
		}
	}
	text, _ := json.Marshal(document) // it has just been read as JSON
	return string(text)
}
