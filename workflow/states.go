package workflow

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/looplab/fsm"

	"github.com/awda/awda/internal/base/sliceutil"
)

// State is where a cart is in the workflow.
type State string

// The states. The first six are open: a reminder may yet follow.
const (
	Observed          State = "observed"
	VerifiedAbandoned State = "verified_abandoned"
	Eligible          State = "eligible"
	Scheduled         State = "scheduled"
	Dispatched        State = "dispatched"
	Delivered         State = "delivered"
	Converted         State = "converted"
	Suppressed        State = "suppressed"
	Expired           State = "expired"
	ReviewRequired    State = "review_required"
)

var openStates = []State{Observed, VerifiedAbandoned, Eligible, Scheduled, Dispatched, Delivered}

// States lists every state.
func States() []State { return openAnd(Converted, Suppressed, Expired, ReviewRequired) }

// OpenStates lists the states in which a reminder may yet follow.
func OpenStates() []State { return slices.Clone(openStates) }

func openAnd(others ...State) []State { return slices.Concat(openStates, others) }

func (s State) open() bool { return slices.Contains(openStates, s) }

// transitions is the whole state machine.
var transitions = fsm.Events{
	enter(Observed, Suppressed, Expired, ReviewRequired),
	enter(VerifiedAbandoned, Observed),
	enter(Eligible, VerifiedAbandoned, Scheduled, Dispatched, Delivered),
	enter(Scheduled, Eligible),
	enter(Dispatched, Scheduled, ReviewRequired),
	enter(Delivered, Dispatched, ReviewRequired),
	enter(Converted, openAnd(Suppressed, Expired, ReviewRequired)...),
	enter(Suppressed, openAnd(ReviewRequired)...),
	enter(Expired, openStates...),
	enter(ReviewRequired, openStates...),
}

func enter(to State, from ...State) fsm.EventDesc {
	return fsm.EventDesc{Name: string(to), Src: sliceutil.Strings(from), Dst: string(to)}
}

// Building a machine costs far more than a transition, so they are reused.
var machines = sync.Pool{New: func() any { return fsm.NewFSM(string(Observed), transitions, nil) }}

// transition runs the machine from one state to another.
func transition(from, to State) (State, error) {
	machine, _ := machines.Get().(*fsm.FSM)
	defer machines.Put(machine)
	machine.SetState(string(from))
	if err := machine.Event(context.Background(), string(to)); err != nil {
		return from, fmt.Errorf("a cart cannot go from %s to %s: %w", from, to, err)
	}
	return State(machine.Current()), nil
}
