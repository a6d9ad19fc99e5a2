package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/awda/awda/internal/salla/guess"
	"github.com/awda/awda/shop"
)

// StoreCheck is one run of `awda doctor --store`.
type StoreCheck struct {
	Store shop.StoreID
	Watch time.Duration // how long to wait for a purchase; zero for not at all
	Out   io.Writer
}

// ContradictedError reports how many guesses a store has contradicted.
type ContradictedError int

func (e ContradictedError) Error() string {
	return fmt.Sprintf("the store contradicts %d of the guesses", int(e))
}

// ExitCode tells this result from a failure to check, which is 1, and from a crash, which is 2.
func (ContradictedError) ExitCode() int { return 3 }

// DoctorStore says what a store shows of each guess that Awda makes about Salla. It fails with a ContradictedError if any
// is contradicted, and otherwise if a read failed.
func DoctorStore(ctx context.Context, config Config, check StoreCheck) error {
	if config.PublicURL = strings.TrimRight(config.PublicURL, "/"); config.PublicURL == "" {
		return errors.New("AWDA_PUBLIC_URL: missing; it tells which of the store's hooks are Awda's")
	}
	return withParts(ctx, config, func(p *parts) error { return check.run(ctx, p) })
}

func (c StoreCheck) run(ctx context.Context, p *parts) error {
	store, err := p.stores.Get(ctx, c.Store)
	if errors.Is(err, shop.ErrNotFound) {
		return fmt.Errorf("there is no store %q; `awda doctor` lists the installed ones, such as salla-1000000001", c.Store)
	}
	if err != nil {
		return err
	}
	if c.Watch > 0 {
		fmt.Fprintf(c.Out, "Watching for %s. Buy an abandoned cart now, and keep `awda serve` running.\n\n", c.Watch)
	}
	report, err := p.guesses.Examine(ctx, store, c.Watch)
	if ctx.Err() != nil {
		return errors.New("stopped before the end; without --watch the command reports at once")
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(c.Out, "%s on %s. Events judged: %d. Calls made: %d.\n",
		store.ID, report.At.UTC().Format("2006-01-02 15:04 UTC"), report.Events, report.Calls)
	verdicts := map[guess.Verdict]int{}
	for _, finding := range report.Findings {
		verdicts[finding.Verdict]++
		printFinding(c.Out, finding)
	}
	fmt.Fprintf(c.Out, "\n%d confirmed, %d contradicted, %d not seen yet.\n",
		verdicts[guess.Confirmed], verdicts[guess.Contradicted], verdicts[guess.NotSeen])
	switch {
	case verdicts[guess.Contradicted] > 0:
		return ContradictedError(verdicts[guess.Contradicted])
	case !report.Complete:
		return errors.New("some reads failed; `awda doctor` checks the store's connection, and only `awda serve` refreshes its token")
	default:
		return nil
	}
}

func printFinding(out io.Writer, f guess.Finding) {
	fmt.Fprintf(out, "\n%-12s  %s: %s\n", f.Verdict, f.Name, f.Claim)
	printIndented(out, f.Evidence)
	switch f.Verdict {
	case guess.Contradicted:
		printIndented(out, "What follows: "+f.IfWrong)
	case guess.NotSeen:
		printIndented(out, "To find out: "+f.ToFindOut)
	case guess.Confirmed:
	}
}

// printIndented breaks a paragraph into lines, under a finding's name.
func printIndented(out io.Writer, paragraph string) {
	const indent, width = "             ", 110
	line := indent
	for word := range strings.FieldsSeq(paragraph) {
		if line != indent && len(line)+len(word) >= width {
			fmt.Fprintln(out, line)
			line = indent
		}
		line += " " + word
	}
	fmt.Fprintln(out, line)
}
