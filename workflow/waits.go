package workflow

import (
	"slices"
	"time"

	"github.com/awda/awda/shop"
)

// Wait is a spell in which one of a cart's steps waits for one thing.
type Wait struct {
	For     shop.WaitCause `json:"for"`
	Step    int            `json:"step" doc:"From 1."`
	Refill  int            `json:"refill,omitempty"`
	Channel shop.Channel   `json:"channel,omitempty" doc:"If the cause lies with one."`
	Swept   bool           `json:"swept,omitempty" doc:"It waits for the first read of a cart that a sweep found."`
	Spare   bool           `json:"spare,omitempty" doc:"No reminder can follow the read that it waits for, so that uses only spare quota."`
	From    time.Time      `json:"from"`
	Until   time.Time      `json:"until,omitzero" doc:"Left out while it is not known."`
}

const (
	// usualTurn is how long due work waits when nothing is wrong. A shorter wait for its turn is not kept.
	usualTurn = 2 * time.Second
	// maxWaits bounds a cart's row. Past it, the shortest waits are forgotten.
	maxWaits = 40
)

// waitList is a cart's waits, oldest first. None overlaps another.
type waitList []Wait

// upTo returns what has happened by a time, without what was only planned for later.
func (l waitList) upTo(now time.Time) (past waitList) {
	for _, w := range l {
		if w.Until.IsZero() || w.Until.After(now) {
			w.Until = now
		}
		if w.From.Before(w.Until) {
			past = append(past, w)
		}
	}
	return past
}

// then adds a wait after the others. If it only continues the last one, the two become one.
func (l waitList) then(w Wait) waitList {
	w.From, w.Until = storedTime(w.From), storedTime(w.Until)
	if !w.Until.IsZero() && !w.Until.After(w.From) {
		return l
	}
	if n := len(l) - 1; n >= 0 && !l[n].sameCause(w) && l[n].usualTurn() {
		l = l[:n]
	}
	if n := len(l) - 1; n >= 0 && l[n].sameCause(w) && w.From.Sub(l[n].Until) < usualTurn {
		l[n].Until = w.Until
		return l
	}
	return append(l, w)
}

// trimmed returns the list as it is to be stored.
func (l waitList) trimmed(now time.Time) waitList {
	l = slices.DeleteFunc(l, Wait.usualTurn)
	for len(l) > maxWaits {
		shortest := 0
		for i, w := range l {
			if !w.Until.IsZero() && !w.Until.After(now) && w.length() < l[shortest].length() {
				shortest = i
			}
		}
		l = slices.Delete(l, shortest, shortest+1)
	}
	return l
}

// end returns when the last wait ended, or zero if there is none.
func (l waitList) end() time.Time {
	if len(l) == 0 {
		return time.Time{}
	}
	return l[len(l)-1].Until
}

func (w Wait) sameCause(other Wait) bool {
	other.From, other.Until = w.From, w.Until
	return w == other
}

func (w Wait) usualTurn() bool {
	return w.For == shop.WaitTurn && !w.Until.IsZero() && w.length() < usualTurn
}

func (w Wait) length() time.Duration { return w.Until.Sub(w.From) }

func storedTime(t time.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }
