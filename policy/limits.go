package policy

import (
	"math"
	"time"
)

// The limits of a document that does not state them, unless its steps need more room.
const (
	usualMinGap     = Duration(16 * time.Hour)
	usualMessages   = 3
	usualMaxCartAge = Duration(168 * time.Hour)
)

// roomAfterLastStep is how long quiet hours and the gap may hold the last step back before its cart is too old.
const roomAfterLastStep = Duration(96 * time.Hour)

// stepLimits are the limits that follow the steps, so that one whole sequence fits.
type stepLimits struct {
	minGap     Duration
	messages   int // of the frequency cap
	maxCartAge Duration
}

// impliedLimits returns the limits that leave room for each of the document's sequences.
func (d *Document) impliedLimits() stepLimits {
	limits := stepLimits{minGap: usualMinGap, messages: usualMessages, maxCartAge: usualMaxCartAge}
	for _, sequence := range d.sequences() {
		steps := sequence.steps
		limits.messages = max(limits.messages, len(steps)-(&Document{Steps: steps}).alternativesUpTo(len(steps)-1))
		for i, step := range steps {
			limits.maxCartAge = max(limits.maxCartAge, min(step.After, math.MaxInt64-roomAfterLastStep)+roomAfterLastStep)
			if i > 0 && step.After > steps[i-1].After {
				limits.minGap = min(limits.minGap, step.After-steps[i-1].After)
			}
		}
	}
	return limits
}

// fillLimits sets the limits that a parsed document has left out.
func (d *Document) fillLimits(stated map[path]bool) {
	implied := d.impliedLimits()
	if !stated["min_gap"] {
		d.MinGap = implied.minGap
	}
	if !stated["frequency_cap.messages"] {
		d.FrequencyCap.Messages = implied.messages
	}
	if !stated["max_cart_age"] {
		d.MaxCartAge = implied.maxCartAge
	}
}

// Move is a limit that went from one value to another.
type Move[T Duration | int] struct{ From, To T }

// Moved reports whether the limit changed.
func (m Move[T]) Moved() bool { return m.From != m.To }

// MovedLimits says what MoveLimits did.
type MovedLimits struct {
	MinGap     Move[Duration]
	Messages   Move[int] // of the frequency cap
	MaxCartAge Move[Duration]
}

// Any reports whether any limit changed.
func (m MovedLimits) Any() bool {
	return m.MinGap.Moved() || m.Messages.Moved() || m.MaxCartAge.Moved()
}

// MoveLimits makes the untouched limits of an edited document follow its steps. A stored document has every field filled
// in, so it cannot say which limits were chosen. One counts as untouched if this edit left it alone, and it is the usual
// value or what the steps implied before the edit.
func (d *Document) MoveLimits(before *Document) MovedLimits {
	was, now := before.impliedLimits(), d.impliedLimits()
	return MovedLimits{
		MinGap:     moveLimit(&d.MinGap, before.MinGap, usualMinGap, Move[Duration]{was.minGap, now.minGap}),
		Messages:   moveLimit(&d.FrequencyCap.Messages, before.FrequencyCap.Messages, usualMessages, Move[int]{was.messages, now.messages}),
		MaxCartAge: moveLimit(&d.MaxCartAge, before.MaxCartAge, usualMaxCartAge, Move[Duration]{was.maxCartAge, now.maxCartAge}),
	}
}

func moveLimit[T Duration | int](limit *T, before, usual T, implied Move[T]) Move[T] {
	from := *limit
	if from == before && (from == usual || from == implied.From) {
		*limit = implied.To
	}
	return Move[T]{From: from, To: *limit}
}
