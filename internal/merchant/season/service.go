package season

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/audit"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

// closedListed is how many of a store's closed seasons List returns.
const closedListed = 20

// Service keeps every store's seasons.
type Service struct {
	Pool     *pgxpool.Pool
	Stores   *tenant.Stores
	Policies *policy.Versions
	Access   *access.Service // for the audit log

	Now    func() time.Time
	Poll   time.Duration
	Logger *slog.Logger
}

// Order says who changes a season, and what they saw.
type Order struct {
	Author   string
	Season   ID  // zero for a new one
	Revision int // of the season; zero for any. Another gives ErrChanged
	Replaces int // the version in force; zero for any. Another gives tenant.ErrOvertaken
}

// List returns a store's open seasons, earliest first, and then its latest closed ones.
func (v Service) List(ctx context.Context, store shop.StoreID) (seasons []Season, err error) {
	err = db.Snapshot(ctx, v.Pool, func(tx pgx.Tx) error {
		open, _, err := v.readAgenda(ctx, tx, store)
		if err != nil {
			return err
		}
		closed, err := query(ctx, tx, `NOT `+isOpen+` ORDER BY starts_at DESC, id DESC LIMIT $2`, store, closedListed)
		seasons = slices.Concat(open, closed)
		return err
	})
	return seasons, err
}

// Outlook returns the version in force and the seasons that are yet to start or to end, as of one moment. Callers share
// the version and must not change it.
func (v Service) Outlook(ctx context.Context, store shop.StoreID) (inForce *policy.Version, pending []Season, err error) {
	err = db.Snapshot(ctx, v.Pool, func(tx pgx.Tx) error {
		pending, inForce, err = v.readAgenda(ctx, tx, store)
		return err
	})
	return inForce, slices.DeleteFunc(pending, func(s Season) bool { return !s.Pending() }), err
}

// Get returns one season, or shop.ErrNotFound.
func (v Service) Get(ctx context.Context, store shop.StoreID, id ID) (season Season, err error) {
	err = db.Snapshot(ctx, v.Pool, func(tx pgx.Tx) error {
		season, err = v.find(ctx, tx, store, id)
		return err
	})
	return season, err
}

func (v Service) find(ctx context.Context, tx pgx.Tx, store shop.StoreID, id ID) (Season, error) {
	open, _, err := v.readAgenda(ctx, tx, store)
	if err != nil {
		return Season{}, err
	}
	if s := open.first(func(s Season) bool { return s.ID == id }); s != nil {
		return *s, nil
	}
	closed, err := db.One(ctx, tx, scan, selectSQL+`id = $2`, store, id)
	if err != nil {
		return Season{}, fmt.Errorf("season: %w", err)
	}
	return closed, nil
}

func (v Service) readAgenda(ctx context.Context, tx pgx.Tx, store shop.StoreID) (open agenda, inForce *policy.Version, err error) {
	if inForce, err = v.Policies.Current(ctx, tx, store); err != nil {
		return nil, nil, err
	}
	open, err = query(ctx, tx, isOpen+` ORDER BY starts_at, id`, store)
	open.foresee(inForce.Document)
	return open, inForce, err
}

// Schedule makes a season of the store's draft, and leaves the store without a draft.
func (v Service) Schedule(ctx context.Context, store shop.StoreID, order Order, plan Plan) (Season, error) {
	return v.carryOut(ctx, store, order, func(t *turn) (ID, error) {
		if len(t.agenda) >= maxOpen {
			return 0, shop.Refuse("name", errTooMany(maxOpen))
		}
		if plan.Draft == 0 {
			return 0, tenant.ErrOvertaken // as for publishing a draft that is not there
		}
		s := Season{State: Scheduled, Author: order.Author}
		if err := t.replan(ctx, &s, plan); err != nil {
			return 0, err
		}
		id, err := insert(ctx, t.tx, store, s)
		audit.Note(ctx, audit.Season, id)
		return id, err
	})
}

// Change gives a season another name, other times or, until it starts, the draft as its policy. A missed season is
// scheduled again.
func (v Service) Change(ctx context.Context, store shop.StoreID, order Order, plan Plan) (Season, error) {
	return v.change(ctx, store, order, func(t *turn, s *Season) error {
		if s.State == Running && plan.Draft != 0 { // its policy is in force, so publishing is the way to change it
			return ErrNotAllowed
		}
		if s.State == Missed {
			s.State = Scheduled
		}
		return t.replan(ctx, s, plan)
	})
}

// End brings a running season's end forward to now.
func (v Service) End(ctx context.Context, store shop.StoreID, order Order) (Season, error) {
	return v.change(ctx, store, order, func(t *turn, s *Season) error {
		if s.State != Running || s.Overtaken {
			return ErrNotAllowed
		}
		s.EndsAt = t.now.Truncate(time.Second)
		return nil
	})
}

// Cancel drops what a season has yet to do. The policy in force stays, even if it is the season's own.
func (v Service) Cancel(ctx context.Context, store shop.StoreID, order Order) (Season, error) {
	return v.change(ctx, store, order, func(_ *turn, s *Season) error {
		if s.State == Running {
			s.State, s.EndsAt = Published, time.Time{}
		} else {
			s.State = Cancelled
		}
		return nil
	})
}

// change edits one open season.
func (v Service) change(ctx context.Context, store shop.StoreID, order Order, edit func(*turn, *Season) error) (Season, error) {
	return v.carryOut(ctx, store, order, func(t *turn) (ID, error) {
		s, err := v.find(ctx, t.tx, store, order.Season)
		switch {
		case err != nil:
			return 0, err
		case order.Revision != 0 && order.Revision != s.Revision:
			return 0, ErrChanged
		case !s.Open():
			return 0, ErrNotAllowed
		}
		if err := edit(t, &s); err != nil {
			return 0, err
		}
		s.Author = order.Author
		return s.ID, update(ctx, t.tx, store, s)
	})
}

// carryOut does a person's order, and then whatever that has made due. It returns the season as it is afterwards.
func (v Service) carryOut(ctx context.Context, store shop.StoreID, order Order, do func(*turn) (ID, error)) (season Season, err error) {
	err = v.takeTurn(ctx, store, func(t *turn) error {
		if order.Replaces != 0 && order.Replaces != t.inForce.Number {
			return tenant.ErrOvertaken
		}
		id, err := do(t)
		if err != nil {
			return err
		}
		if err := t.load(ctx); err != nil {
			return err
		}
		if err := t.catchUp(ctx); err != nil {
			return err
		}
		if season, err = v.find(ctx, t.tx, store, id); err != nil {
			return err
		}
		return v.Stores.AnnouncePolicy(ctx, t.tx, store) // so that its WhatsApp texts are submitted now
	})
	return season, err
}

// replan applies a plan to a season, without saving it.
func (t *turn) replan(ctx context.Context, s *Season, plan Plan) error {
	store, err := t.Stores.Store(ctx, t.tx, t.store)
	if err != nil {
		return err
	}
	if err := plan.apply(s, t.agenda, store.Zone, t.now); err != nil {
		return err
	}
	audit.Note(ctx, audit.StartsAt, s.StartsAt.UTC().Format(time.RFC3339))
	if !s.EndsAt.IsZero() {
		audit.Note(ctx, audit.EndsAt, s.EndsAt.UTC().Format(time.RFC3339))
	}
	if plan.Draft == 0 {
		return nil
	}
	audit.Note(ctx, audit.FromDraft, true)
	s.Ordinary = t.agenda.inForceBefore(s, t.inForce.Document)
	s.Document, err = tenant.TakeDraft(ctx, t.tx, t.store, plan.Draft)
	return err
}
