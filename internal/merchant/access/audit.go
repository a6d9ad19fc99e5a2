package access

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// Request is an operation that someone asks for.
type Request struct {
	Caller
	Operation Operation
	Store     shop.StoreID // empty for the whole installation
	Subject   string       // the id or channel in its path, if any
}

// Perform calls run if the caller's role allows the operation. A change is entered in the
// audit log before it is made, so that no crash can hide it. The entry is deleted again if
// run reports that it changed nothing. If Perform returns an error, run was not called.
func (s *Service) Perform(ctx context.Context, r Request, run func() (changed bool)) error {
	if !r.May(r.Operation) {
		return ErrForbidden
	}
	if !r.Operation.Audited() {
		run()
		return nil
	}
	id, err := db.One(ctx, s.Pool, pgx.RowTo[int64],
		`INSERT INTO audit_log (store_id, at, actor, operation, subject) VALUES ($1, $2, $3, $4, left($5, 100)) RETURNING id`,
		r.Store, s.Now(), r.Actor(), r.Operation, r.Subject)
	if err != nil {
		return fmt.Errorf("write the audit log: %w", err)
	}
	if run() {
		return nil
	}
	if _, err := s.Pool.Exec(context.WithoutCancel(ctx), `DELETE FROM audit_log WHERE store_id = $1 AND id = $2`, r.Store, id); err != nil {
		s.Logger.Warn("a request that changed nothing stays in the audit log", "store", r.Store, "entry", id, "error", err)
	}
	return nil
}

// AuditEntry is a line of the audit log.
type AuditEntry struct {
	ID        int64
	At        time.Time
	Actor     string
	Operation Operation
	Subject   string
}

// AuditLog returns up to limit of a store's entries, newest first. Before is the last
// id of the page before, or zero.
func (s *Service) AuditLog(ctx context.Context, store shop.StoreID, before int64, limit int) ([]AuditEntry, error) {
	return db.Collect(ctx, s.Pool, pgx.RowToStructByPos[AuditEntry], `
		SELECT id, at, actor, operation, subject FROM audit_log
		WHERE store_id = $1 AND id < coalesce($2, 9223372036854775807) ORDER BY id DESC LIMIT $3`, store, db.Int(before), limit)
}
