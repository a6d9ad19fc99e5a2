// Package watemplate submits a policy's WhatsApp texts as templates, and follows
// their review. The workflow learns the outcome from shop.Store's Templates.
package watemplate

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/merchant/season"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// Service keeps every store's templates in step with its policy.
type Service struct {
	Pool    *pgxpool.Pool
	Stores  *tenant.Stores
	Seasons season.Service

	PublicURL      string // where the cart button leads, unless it leads to a store's own link host
	CartRoute      string // what follows either, up to the link's token
	ExamplePicture []byte // a JPEG for Meta's reviewers

	Now       func() time.Time
	Poll      time.Duration
	Lease     time.Duration
	RetryBase time.Duration
	Logger    *slog.Logger
}

// Reviews returns the templates that a store's policy and its seasons need, as last heard of.
func (s Service) Reviews(ctx context.Context, store shop.Store) (reviews Reviews, err error) {
	current, seasons, err := s.Seasons.Outlook(ctx, store.ID)
	if err != nil {
		return reviews, err
	}
	var heard map[string]Standing
	err = s.Pool.QueryRow(ctx, `
		SELECT coalesce(json_object_agg(name, templates), '{}'), coalesce((SELECT failure FROM template_checks WHERE store_id = $1), ''),
			(SELECT sentences FROM template_checks WHERE store_id = $1)
		FROM templates WHERE store_id = $1 AND account_id = $2`, store.ID, store.Accounts[shop.WhatsApp].ID).
		Scan(&heard, &reviews.Failure, &reviews.failureSentences)
	reviews.list(current, store)
	reviews.listSeasons(seasons, store)
	for _, t := range append(templatesOf(reviews.Templates), templatesOf(reviews.standIns)...) {
		if known, ok := heard[t.Name]; ok {
			*t.Standing = known
		}
	}
	return reviews, err
}

// changesTemplates lists the changes to a store after which it may need other templates.
var changesTemplates = []string{"policy.changed", "channel.changed", "link_url.changed"}

// ReviewEvent is the inbox event for a callback about a template's review.
type ReviewEvent struct {
	shop.Extension
	Account  shop.AccountID
	Template providers.StoredTemplate
}

// Apply takes note of a store's events, in the inbox's transaction. Callbacks may come out of order, so each one also
// requests a check, whose result replaces what the callback said.
func (s Service) Apply(ctx context.Context, tx pgx.Tx, store shop.StoreID, events []inbox.Event) error {
	stale := false
	for _, event := range events {
		switch event := event.Data.(type) {
		case shop.StoreChanged:
			stale = stale || event.After == "" && slices.Contains(changesTemplates, event.What)
		case shop.Authorized:
			stale = true
		case ReviewEvent:
			ours, err := s.applyReview(ctx, tx, store, event)
			if err != nil {
				return err
			}
			stale = stale || ours
		}
	}
	if !stale {
		return nil
	}
	return s.requestCheck(ctx, tx, store)
}

func (s Service) applyReview(ctx context.Context, tx pgx.Tx, store shop.StoreID, v ReviewEvent) (ours bool, err error) {
	if err := s.Stores.Lock(ctx, tx, store); err != nil {
		return false, err
	}
	tag, err := tx.Exec(ctx, `UPDATE templates SET status = $4, reason = $5 WHERE store_id = $1 AND account_id = $2 AND name = $3`,
		store, v.Account, cleanText(v.Template.Name), cleanText(v.Template.Status), cleanText(v.Template.Reason))
	if err != nil || tag.RowsAffected() == 0 {
		return false, err
	}
	return true, s.publish(ctx, tx, store, v.Account)
}

// Recheck has a store's templates checked now, and the missing ones submitted.
func (s Service) Recheck(ctx context.Context, store shop.StoreID) error {
	if err := recheckLimit.Take(ctx, s.Pool, store, "", s.Now()); err != nil {
		return err
	}
	return s.requestCheck(ctx, s.Pool, store)
}

func (s Service) requestCheck(ctx context.Context, q db.Querier, store shop.StoreID) error {
	_, err := q.Exec(ctx, `
		INSERT INTO template_checks AS c (store_id, due_at)
		SELECT $1, $2 WHERE EXISTS (SELECT FROM accounts WHERE store_id = $1 AND channel = 'whatsapp')
		ON CONFLICT (store_id) DO UPDATE SET due_at = $2, request = c.request + 1`, store, s.Now())
	return err
}

// publish lets the workflow know which of an account's templates are approved.
func (s Service) publish(ctx context.Context, tx pgx.Tx, store shop.StoreID, account shop.AccountID) error {
	approved, err := db.Collect(ctx, tx, pgx.RowTo[string],
		`SELECT name FROM templates WHERE store_id = $1 AND account_id = $2 AND status = $3 ORDER BY name`,
		store, account, providers.TemplateApproved)
	if err != nil {
		return err
	}
	return s.Stores.SetTemplates(ctx, tx, store, account, approved)
}

// UtilityTemplates names those of a store's submitted templates that Meta now counts as utility.
func UtilityTemplates(ctx context.Context, q db.Querier, store shop.Store) ([]string, error) {
	return db.Collect(ctx, q, pgx.RowTo[string], `SELECT name FROM templates WHERE store_id = $1 AND account_id = $2 AND category = $3`,
		store.ID, store.Accounts[shop.WhatsApp].ID, providers.Utility)
}

// Purge deletes what is known of a store's templates.
func Purge(ctx context.Context, p db.Pruner) error {
	return p.DeleteAll(ctx, "template_checks", "templates")
}
