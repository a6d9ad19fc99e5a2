package workflow

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/audit"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// releaseLasts is how long after a flood's release further look-alikes go free, since a launch outlasts the decision.
// A stop covers only the carts that were left before it, so that a mistaken one cannot go on losing reminders.
const releaseLasts = 24 * time.Hour

// FloodID names the carts of a store that wait for review with the same items. It is their likeness, in hexadecimal.
type FloodID string

// ReviewReasons lists the reasons for which a cart waits for review.
func ReviewReasons() []policy.Reason {
	return []policy.Reason{policy.UnknownOutcome, policy.ConflictingEvidence, policy.Flood}
}

// BulkActions lists what can be ordered at once for carts that wait for review for a reason, or for any reason if it is
// empty. SendAgain is never among them: it is the one action that can cause a duplicate, so each cart needs its own.
func BulkActions(reason policy.Reason) []Action {
	if reason == "" || reason == policy.UnknownOutcome {
		return []Action{MarkSent, Resume, Stop}
	}
	return []Action{Resume, Stop}
}

// Match selects the carts that wait for review for one reason.
type Match struct {
	Reason policy.Reason
	Flood  FloodID   // narrows policy.Flood to one flood; empty for all
	AsOf   time.Time // leaves out the carts, or whole floods, that came to review later; zero for none
}

// Tally says what became of a decision about many carts.
type Tally struct {
	Decided int
	Closed  int           // of those, the carts that were let go on but ended at once, as when they had grown too old
	Refused []shop.CartID // those that are unknown, have moved on, or are in a state that does not allow the action
}

// DecideEach carries out one decision for each of some carts. The carts are decided a hundred to a transaction, so an
// error may leave the later ones undecided.
func (e *Engine) DecideEach(ctx context.Context, store shop.StoreID, carts []SeenCart, decision Decision) (tally Tally, err error) {
	if err := decision.validateInBulk(""); err != nil {
		return tally, err
	}
	for batch := range slices.Chunk(carts, cartsPerUnit) {
		var done Tally
		s := scope{carts: sliceutil.Map(batch, func(c SeenCart) shop.CartID { return c.Cart })}
		err := e.transact(ctx, store, s, func(_ pgx.Tx, u *unit) error {
			done = u.carryOutEach(decision, batch)
			return nil
		})
		if err != nil {
			return tally, err
		}
		for _, id := range sliceutil.Without(s.carts, done.Refused) {
			audit.Name(ctx, audit.Mention{Cart: id})
		}
		tally = Tally{Decided: tally.Decided + done.Decided, Closed: tally.Closed + done.Closed, Refused: append(tally.Refused, done.Refused...)}
	}
	audit.Note(ctx, audit.Action, decision.Action)
	audit.Note(ctx, audit.Carts, tally.Decided)
	return tally, nil
}

func (u *unit) carryOutEach(decision Decision, carts []SeenCart) (tally Tally) {
	for _, seen := range carts {
		if u.carryOut(decision, seen) != nil {
			tally.Refused = append(tally.Refused, seen.Cart)
			continue
		}
		tally.Decided++
		if state := u.carts[seen.Cart].state; decision.Action != Stop && !state.open() && state != ReviewRequired {
			tally.Closed++
		}
	}
	return tally
}

// DecideMatching is DecideEach for all the carts that match, however many they are. A decision about a flood also stands
// for those of its carts that have not reached review yet. After an error, the same call decides the rest.
func (e *Engine) DecideMatching(ctx context.Context, store shop.StoreID, match Match, decision Decision) (Tally, error) {
	if err := match.validate(); err != nil {
		return Tally{}, err
	}
	if err := decision.validateInBulk(match.Reason); err != nil {
		return Tally{}, err
	}
	var (
		carts []SeenCart
		err   error
	)
	if match.Reason == policy.Flood {
		carts, err = e.decideFloods(ctx, store, match, decision)
	} else {
		carts, err = db.Collect(ctx, e.config.Pool, pgx.RowToStructByPos[SeenCart],
			`SELECT id, log_length FROM carts WHERE `+matchesSQL+` ORDER BY heard_at, id`, store, match.Reason, db.Time(match.AsOf))
	}
	if err != nil {
		return Tally{}, fmt.Errorf("find the matching carts: %w", err)
	}
	return e.DecideEach(ctx, store, carts, decision)
}

const (
	inReviewSQL = `state = 'review_required' AND store_id = $1 AND reason = $2`
	matchesSQL  = inReviewSQL + ` AND changed_at <= coalesce($3::timestamptz, 'infinity')`
)

// decideFloods records a decision about the matching floods, for findFloods to follow. Only then does it list the carts
// that they have in review, so that no more join those while they are being decided.
func (e *Engine) decideFloods(ctx context.Context, store shop.StoreID, match Match, decision Decision) ([]SeenCart, error) {
	until := e.config.Now()
	if decision.Action == Resume {
		until = until.Add(releaseLasts)
	}
	floods, err := db.Collect(ctx, e.config.Pool, pgx.RowTo[int64], `
		INSERT INTO flood_decisions (store_id, likeness, action, actor, until)
		SELECT $1, likeness, $5, $6, $7 FROM carts WHERE `+matchesSQL+` AND $4 IN ('', to_hex(likeness)) GROUP BY likeness ORDER BY likeness
		ON CONFLICT (store_id, likeness) DO UPDATE SET `+db.Overwrite("action, actor, until")+`
		RETURNING likeness`, store, match.Reason, db.Time(match.AsOf), match.Flood, decision.Action, decision.Actor, until)
	if err != nil {
		return nil, err
	}
	return db.Collect(ctx, e.config.Pool, pgx.RowToStructByPos[SeenCart],
		`SELECT id, log_length FROM carts WHERE `+inReviewSQL+` AND likeness = ANY($3) ORDER BY heard_at, id`, store, match.Reason, floods)
}

func (m Match) validate() error {
	if !slices.Contains(ReviewReasons(), m.Reason) {
		return shop.Refuse("reason", shop.ErrNotAChoice("unknown_outcome, conflicting_evidence or flood"))
	}
	if m.Flood != "" && m.Reason != policy.Flood {
		return shop.Refuse("reason", shop.ErrNotAChoice("flood"))
	}
	return nil
}

func (d Decision) validateInBulk(reason policy.Reason) error {
	if allowed := BulkActions(reason); !slices.Contains(allowed, d.Action) {
		return shop.Refuse("action", shop.ErrNotAChoice(strings.Join(sliceutil.Strings(allowed), ", ")))
	}
	return d.validate()
}
