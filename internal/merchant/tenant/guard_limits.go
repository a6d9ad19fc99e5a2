package tenant

import (
	"cmp"
	"context"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

var errGuardLimit = shop.NewProblem1[float64]("guard_limit", "must be more than 0 and at most $max")

// GuardLimit is the most harm of one kind that a channel may do, in every hundred messages.
type GuardLimit struct {
	Own  float64 // zero unless an owner has set one
	Host float64 // zero for no limit
}

// Percent returns the limit in force, or zero if there is none. The host may have lowered its own since the owner's was set.
func (l GuardLimit) Percent() float64 {
	return min(cmp.Or(l.Own, l.Host), cmp.Or(l.Host, l.Own))
}

// GuardLimits say when the guard pauses one of a store's channels.
type GuardLimits struct{ OptOuts, Complaints GuardLimit }

// OwnLimits are the limits that an owner asks for. Nil leaves one to the host.
type OwnLimits struct{ OptOutPercent, ComplaintPercent *float64 }

// GuardLimits returns a store's limits.
func (s *Stores) GuardLimits(ctx context.Context, store shop.StoreID) (GuardLimits, error) {
	return s.GuardLimitsIn(ctx, s.config.Pool, store)
}

// GuardLimitsIn is GuardLimits inside the caller's transaction.
func (s *Stores) GuardLimitsIn(ctx context.Context, q db.Querier, store shop.StoreID) (GuardLimits, error) {
	return db.One(ctx, q, func(row pgx.CollectableRow) (l GuardLimits, err error) {
		l.OptOuts.Host, l.Complaints.Host = s.config.OptOutPercent, s.config.ComplaintPercent
		err = row.Scan(&l.OptOuts.Own, &l.Complaints.Own)
		return l, err
	}, `SELECT coalesce(opt_out_percent, 0), coalesce(complaint_percent, 0) FROM stores WHERE id = $1`, store)
}

// SetGuardLimits replaces a store's own limits, and refuses one that is above the host's. It resumes no channel.
func (s *Stores) SetGuardLimits(ctx context.Context, store shop.StoreID, own OwnLimits, actor string) error {
	var problems shop.FieldErrors
	check := func(field string, percent *float64, host float64) {
		most := cmp.Or(host, 100)
		problems.Require(percent == nil || 0 < *percent && *percent <= most, field, errGuardLimit(most))
	}
	check("opt_out_percent", own.OptOutPercent, s.config.OptOutPercent)
	check("complaint_percent", own.ComplaintPercent, s.config.ComplaintPercent)
	if err := problems.Err(); err != nil {
		return err
	}
	return db.Tx(ctx, s.config.Pool, func(tx pgx.Tx) error {
		if err := lock(ctx, tx, store); err != nil {
			return err
		}
		if err := s.setGuardLimit(ctx, tx, store, "opt_out_percent", own.OptOutPercent, actor); err != nil {
			return err
		}
		return s.setGuardLimit(ctx, tx, store, "complaint_percent", own.ComplaintPercent, actor)
	})
}

// setGuardLimit sets a column of the store, and logs that under the column's name if it has changed.
func (s *Stores) setGuardLimit(ctx context.Context, tx pgx.Tx, store shop.StoreID, column string, percent *float64, actor string) error {
	changed, err := tx.Exec(ctx, `UPDATE stores SET `+column+` = $2 WHERE id = $1 AND `+column+` IS DISTINCT FROM $2`, store, percent)
	if err != nil || changed.RowsAffected() == 0 {
		return err
	}
	value := ""
	if percent != nil {
		value = strconv.FormatFloat(*percent, 'f', -1, 64)
	}
	return s.logChange(ctx, tx, store, actor, column, value)
}
