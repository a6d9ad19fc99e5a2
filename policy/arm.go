package policy

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/awda/awda/shop"
)

// Arm says whether a person's reminders really go out, and if not, why.
type Arm string

// The arms.
const (
	Reminded Arm = "reminded"
	Holdout  Arm = "holdout"
	Shadow   Arm = "shadow"
)

// LargestUsefulHoldout is the percentage at which lift shows soonest. A larger holdout only costs more reminders.
const LargestUsefulHoldout = 50

// Assign returns a person's arm: Shadow outside the rollout, else Holdout inside
// the holdout. Raising either percentage only adds people to its group.
func Assign(person shop.Identifier, rolloutPercent, holdoutPercent int) Arm {
	switch {
	case draw("rollout", person) >= rolloutPercent:
		return Shadow
	case draw("holdout", person) < holdoutPercent:
		return Holdout
	default:
		return Reminded
	}
}

// draw returns a person's fixed number from 0 to 99. Each lottery, such as "holdout", gives an independent one. The
// formula must never change, because people would move between arms in the middle of an experiment.
func draw(lottery string, person shop.Identifier) int {
	digest := sha256.Sum256([]byte(lottery + ":" + string(person)))
	return int(binary.BigEndian.Uint64(digest[:]) % 100)
}
