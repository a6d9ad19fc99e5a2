package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/awda/awda/internal/sandbox/spawn"
)

// guard is a safety check in the source. Inserting some text between two pieces of one line disables it.
type guard struct{ file, before, insert, after string }

// guards are those that the --without flag can disable. A run without one must fail,
// which shows that the run can detect that kind of fault.
var guards = map[string]guard{
	"stop-check":     {"workflow/gate_decide.go", `case u.isStopped(c, stopped)`, ` && false`, `,`},
	"second-look":    {"outbox/secondlook.go", `time.Since(look.At) > maxLookAge`, ` && false`, ` {`},
	"commit-first":   {"inbox/receive.go", `in.seal(route.Decoder, envelopes))`, `; err = nil`, "\n"},
	"passed-steps":   {"workflow/unit_passed_steps.go", `if !listsSteps`, ` || true`, ` ||`},
	"cancelled-wait": {"internal/base/db/standby.go", `notice.Routine == "SyncRepWaitForLSN"`, ` && false`, ` &&`},
	"shared-orders":  {"workflow/gate_thrift.go", "\t", `if mayShare(req.claim) { return true }; `, `if !mayShare(req.claim) {`},
	// The gate takes only the shopper's address from its read of an order, and goes by the read before for all else.
	"order-read": {
		"workflow/gate.go", "\t", `if r := &req.read; r.err == nil && r.order.ID != "" {
			last, _ := g.lastReads.Do(ctx, struct{}{}, req.claim)
			r.cart.Status, r.cart.Bill = last.Status, last.Bill
			r.snapshot.Cart, r.order.Progress, r.order.PendingPayment, r.order.Payment.Begun = r.cart, shop.OrderUnpaid, true, false
		}; `, `if req.read.active() {`,
	},
	"unknown-outcome": {
		"outbox/send.go", "\t", `if result.Outcome == providers.Unknown { result.Outcome = providers.Retry }; `, `slowDownErr := d.slowDown(`,
	},
}

// synchronousStandby is the one guard that is not in the source. Without it, the standby is asynchronous.
const synchronousStandby = "synchronous-standby"

func guardNames() []string { return append(slices.Sorted(maps.Keys(guards)), synchronousStandby) }

// build compiles Awda, without a guard if one is named. It changes no source file, but gives the compiler an overlay.
func build(ctx context.Context, binary, without string) error {
	guard, ok := guards[without]
	if !ok {
		return spawn.Build(ctx, binary)
	}
	source, err := guard.removed(".")
	if err != nil {
		return err
	}
	original, err := filepath.Abs(guard.file)
	changed, overlay := binary+".go.txt", binary+".json"
	replacements, _ := json.Marshal(map[string]map[string]string{"Replace": {original: changed}}) // strings always encode
	err = errors.Join(err, os.WriteFile(changed, []byte(source), 0o600), os.WriteFile(overlay, replacements, 0o600))
	if err != nil {
		return err
	}
	return spawn.Build(ctx, binary, "-overlay="+overlay)
}

// removed returns the source of the guard's file with the guard disabled.
func (g guard) removed(root string) (string, error) {
	source, err := os.ReadFile(filepath.Join(root, g.file))
	if err != nil {
		return "", fmt.Errorf("%w; run from the repository's root", err)
	}
	line := g.before + g.after
	if strings.Count(string(source), line) != 1 {
		return "", fmt.Errorf("%s no longer has the line %q once", g.file, line)
	}
	return strings.Replace(string(source), line, g.before+g.insert+g.after, 1), nil
}
