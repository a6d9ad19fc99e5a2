package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

const (
	maxVerificationAge = 24 * time.Hour
	cartsPerStep       = 500 // how many open carts one step of closePass checks
)

// listCarts compares a page of the store's carts with Awda's. If the page cannot be read, no cart is changed, and the
// next sweep asks for the page again.
func (s *step) listCarts(ctx context.Context) error {
	pass := &s.Carts
	page, err := s.config.Lists.Carts(ctx, s.store, pass.Done+1)
	if s.countCall(err) {
		return s.commit(ctx, nil)
	}
	if err != nil {
		s.noteFailure(err)
		if s.Sweep.Stage = repairingCarts; pass.countFailure() {
			s.Sweep.Stage = closingPass
		}
		return s.commit(ctx, nil)
	}
	pass.countPage(len(page.Rows)+len(page.Skipped), page.Pages, s.now)
	pass.Rows += len(page.Rows)
	if s.Sweep.CartPages++; page.Last {
		s.Sweep.Stage = closingPass
	} else if s.Sweep.CartPages >= pagesPerSweep {
		s.Sweep.Stage = repairingCarts
	}

	listed := sliceutil.Map(page.Rows, func(cart shop.Cart) string { return string(cart.ID) })
	for _, row := range page.Skipped {
		listed, pass.RowWithoutID = append(listed, row.ID), pass.RowWithoutID || row.ID == ""
	}
	return s.commit(ctx, func(tx pgx.Tx) error {
		found, err := s.compare(ctx, tx, s.store, s.Sweep.ID, page)
		if err != nil {
			return err
		}
		s.Sweep.FoundNew = s.Sweep.FoundNew || s.anyNew(found, page.Rows)
		_, err = tx.Exec(ctx, `INSERT INTO listed_carts SELECT $1, unnest($2::text[]) ON CONFLICT DO NOTHING`, s.store, listed)
		return err
	})
}

// compare hands a page of carts to the workflow, and records a finding for each that differed.
func (r *Reconciler) compare(
	ctx context.Context, tx pgx.Tx, store shop.StoreID, sweep int64, page shop.Page[shop.Cart],
) ([]Finding, error) {
	differences, err := r.config.Engine.CompareCarts(ctx, tx, store, page.Rows)
	if err != nil {
		return nil, err
	}
	if err := r.resolveRelisted(ctx, tx, store, page.Rows); err != nil {
		return nil, err
	}
	found := unreadable(aboutCart, page.Skipped)
	for _, d := range differences {
		f := Finding{Kind: d.Kind, about: aboutCart, Subject: string(d.Cart)}
		if !d.NeedsRead {
			f.Repair, f.State, f.Reason = Observed, d.State, d.Reason
		}
		found = append(found, f)
	}
	return found, r.recordFindings(ctx, tx, store, sweep, found)
}

// anyNew reports whether any missing cart was active after the store was enrolled, which means that its webhook was
// lost.
func (s *step) anyNew(found []Finding, rows []shop.Cart) bool {
	return slices.ContainsFunc(rows, func(cart shop.Cart) bool {
		return cart.UpdatedAt.After(s.enrolledAt) && slices.ContainsFunc(found, func(f Finding) bool {
			return f.Kind == workflow.MissingLocally && f.Subject == string(cart.ID)
		})
	})
}

// closePass ends a pass, a batch of carts at each step. It looks for Awda's open carts that the pass did not list, or
// that have not been read for too long. Pages shift while they are read, so a cart's absence proves nothing by itself:
// the finding only leads to a read of that cart.
func (s *step) closePass(ctx context.Context) error {
	pass := s.Carts
	var found []Finding
	open, err := s.config.Engine.VerifiedCarts(ctx, s.store, pass.Checked, cartsPerStep)
	if err == nil && len(open) > 0 {
		found, err = s.unlistedOrStale(ctx, open)
		s.Carts.Checked = open[len(open)-1].ID
	}
	if err != nil {
		return err
	}
	ended := len(open) < cartsPerStep
	if ended {
		s.Carts, s.Sweep.Stage, s.Sweep.EndedPass = pass.next(), repairingCarts, !pass.Skipped
		if s.Sweep.EndedPass {
			s.LastPassEndedAt = s.now
		}
	}
	return s.commit(ctx, func(tx pgx.Tx) error {
		if ended {
			if _, err := tx.Exec(ctx, `DELETE FROM listed_carts WHERE store_id = $1`, s.store); err != nil {
				return err
			}
		}
		return s.recordFindings(ctx, tx, s.store, s.Sweep.ID, found)
	})
}

func (s *step) unlistedOrStale(ctx context.Context, open []workflow.VerifiedCart) (found []Finding, err error) {
	listed, err := db.Collect(ctx, s.config.Pool, pgx.RowTo[shop.CartID],
		db.ForEach("$2", `SELECT cart_id FROM listed_carts WHERE store_id = $1 AND cart_id = wanted`),
		s.store, sliceutil.Map(open, func(cart workflow.VerifiedCart) string { return string(cart.ID) }))
	pass := s.Carts
	for _, cart := range open {
		f := Finding{about: aboutCart, Subject: string(cart.ID)}
		switch unpaid := cart.ID.Kind() == shop.UnpaidOrder; {
		case unpaid && s.now.Sub(cart.VerifiedAt) > maxVerificationAge:
			// No list shows an older order, so only this read makes up for a lost event after its last reminder.
			f.Kind = workflow.StaleVerification
		case unpaid:
			continue
		case !pass.Skipped && cart.ObservedAt.Before(pass.BeganAt) && !slices.Contains(listed, cart.ID):
			// Absence is not conclusive if the list was empty, which may be the platform's fault, or if a row had no readable
			// id, since that row may be this cart.
			f.Kind, f.conclusive = workflow.MissingRemotely, pass.Rows > 0 && !pass.RowWithoutID
		case cart.State == workflow.Scheduled && s.now.Sub(cart.VerifiedAt) > maxVerificationAge:
			f.Kind = workflow.StaleVerification
		default:
			continue
		}
		found = append(found, f)
	}
	return found, err
}

// repairCart has the workflow read a cart's details and apply them.
func (s *step) repairCart(ctx context.Context, f Finding) error {
	counted := *s
	counted.Sweep.Calls++
	counted.Sweep.Repairs++
	err := s.reread(ctx, s.store, f, shop.ForSweep, func(tx pgx.Tx) error { return counted.save(ctx, tx) })
	switch {
	case !errors.Is(err, workflow.ErrUnread):
		return err
	case s.countCall(err):
		return s.commit(ctx, nil)
	default:
		return s.repairFailed(ctx, f, err)
	}
}

// reread resolves a finding in the transaction that applies the cart's details.
func (r *Reconciler) reread(ctx context.Context, store shop.StoreID, f Finding, purpose shop.Purpose, also func(pgx.Tx) error) error {
	return r.config.Engine.Reread(ctx, store, shop.CartID(f.Subject), workflow.RereadOptions{
		Purpose: purpose, Trigger: string(f.Kind), Unlisted: f.conclusive,
		Then: func(tx pgx.Tx, state workflow.State, reason policy.Reason) error {
			f.Repair, f.State, f.Reason = Read, state, reason
			if err := r.resolve(ctx, tx, store, f); err != nil {
				return err
			}
			return also(tx)
		},
	})
}
