package workflow

import (
	"cmp"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// armTable remembers the arm that each person was first put in, so that gaining an identifier does not move them
// between the reminded, the holdout and the shadow.
type armTable struct {
	known map[shop.Identifier]assignment
	added []shop.Identifier
}

type assignment struct {
	person           shop.Identifier // the draw is made from this
	arm              policy.Arm
	rollout, holdout int
	at               time.Time
}

// assignment returns the arm that a cart belongs in now. Whether it is in shadow follows the store's mode and rollout
// at once, but a cart never moves between reminded and holdout.
func (u *unit) assignment(c *cart) assignment {
	a := assignment{person: c.id.Identifier(), holdout: u.policy.Document.HoldoutPercent, at: u.now}
	if first, ok := u.arms.first(c.people); ok {
		a.person = first.person
	} else if len(c.people) > 0 {
		a.person = c.people[0]
	}
	if u.store.Mode == shop.Live {
		a.rollout = u.store.RolloutPercent
	}
	a.arm = policy.Assign(a.person, a.rollout, a.holdout)
	if a.arm != policy.Shadow {
		a.arm = cmp.Or(c.draw, a.arm)
	}
	return a
}

// assignArm records an eligible cart's arm. Any of its identifiers that have no arm yet get the one that their person
// was first given.
func (u *unit) assignArm(c *cart) {
	a := u.assignment(c)
	if c.draw == "" && a.arm != c.arm {
		c.rollout, c.holdout = a.rollout, a.holdout
	}
	if c.arm = a.arm; a.arm != policy.Shadow {
		c.draw = a.arm
	}
	if first, ok := u.arms.first(c.people); ok {
		a = first
	}
	for _, person := range c.people {
		if _, ok := u.arms.known[person]; !ok {
			u.arms.known[person] = a
			u.arms.added = append(u.arms.added, person)
		}
	}
}

func (b *armTable) first(people []shop.Identifier) (first assignment, found bool) {
	for _, person := range people {
		if a, ok := b.known[person]; ok && (!found || a.at.Before(first.at)) {
			first, found = a, true
		}
	}
	return first, found
}

func (b *armTable) load(reads *pgx.Batch, store shop.StoreID, people []shop.Identifier) {
	b.known = map[shop.Identifier]assignment{}
	var (
		id shop.Identifier
		a  assignment
	)
	query := reads.Queue(db.ForEach("$2", `
		SELECT identifier, person, arm, rollout_percent, holdout_percent, assigned_at
		FROM arms WHERE store_id = $1 AND identifier = wanted`), store, sliceutil.Strings(people))
	db.EachRow(query, []any{&id, &a.person, &a.arm, &a.rollout, &a.holdout, &a.at}, func() error {
		b.known[id] = a
		return nil
	})
}

func (b *armTable) save(writes *pgx.Batch, store shop.StoreID) {
	if len(b.added) == 0 {
		return
	}
	ids := sliceutil.SortedSet(b.added)
	rows := sliceutil.Map(ids, func(id shop.Identifier) assignment { return b.known[id] })
	writes.Queue(`
		INSERT INTO arms (store_id, identifier, person, arm, rollout_percent, holdout_percent, assigned_at)
		SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::int[], $6::int[], $7::timestamptz[])
		ON CONFLICT DO NOTHING`, db.ColumnOfStore(store, ids), sliceutil.Strings(ids),
		sliceutil.Map(rows, func(a assignment) string { return string(a.person) }),
		sliceutil.Map(rows, func(a assignment) string { return string(a.arm) }),
		sliceutil.Map(rows, func(a assignment) int { return a.rollout }),
		sliceutil.Map(rows, func(a assignment) int { return a.holdout }),
		db.Times(rows, func(a assignment) time.Time { return a.at }))
}
