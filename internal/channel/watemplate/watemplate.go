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
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// unsubmitted is the status of a template that the service has not been given yet.
const unsubmitted = "unsubmitted"

// Service keeps every store's templates in step with its policy.
type Service struct {
	Pool     *pgxpool.Pool
	Stores   *tenant.Stores
	LinkBase string // of the cart button

	Now       func() time.Time
	Poll      time.Duration
	Lease     time.Duration
	RetryBase time.Duration
	Logger    *slog.Logger
}

// Review is how far one template of the policy in force has come.
type Review struct {
	Name     string        `json:"name"`
	Language shop.Language `json:"language"`
	Text     string        `json:"text"`
	Steps    []int         `json:"steps" doc:"Those that use it, from 1."`
	Status   string        `json:"status" doc:"unsubmitted, or Meta's word: pending, approved, rejected, paused, disabled and so on."`
	Reason   string        `json:"reason,omitempty" doc:"Meta's, for a rejection."`

	Meanwhile string `json:"meanwhile,omitempty" doc:"Until it is approved: the step's last approved text, which goes out in its place."`
}

// Approved reports whether the template may be sent.
func (t Review) Approved() bool { return t.Status == providers.TemplateApproved }

// Awaited reports whether the template is on its way through review.
func (t Review) Awaited() bool {
	return t.Status == unsubmitted || t.Status == providers.TemplatePending
}

// Reviews is how a store's templates stand.
type Reviews struct {
	Templates []Review `json:"templates" nullable:"false"`
	Failure   string   `json:"failure,omitempty" doc:"Why the last check of them failed."`

	failureSentences []shop.Sentence

	// standIns are the templates that go out in place of some of those. They are followed too, since Meta may pause one.
	// Once its successor is approved, a stand-in is forgotten, and so never comes back.
	standIns []Review
}

// WhyFailed returns Failure with its sentences.
func (r Reviews) WhyFailed() shop.Explanation {
	return shop.Explanation{English: r.Failure, Sentences: r.failureSentences}
}

// list adds the templates that a version needs, and those that stand in for them.
func (r *Reviews) list(version *policy.Version, approved []string) {
	approvals := policy.Approvals{Approved: approved, Earlier: version.Earlier}
	r.Templates = []Review{}
	for step, own := range version.Document.OwnTemplates() {
		review := addOnce(&r.Templates, own.OwnTemplate, step)
		if standIn, ok := approvals.Sendable(own); ok && standIn != own.OwnTemplate {
			review.Meanwhile = standIn.Text
			addOnce(&r.standIns, standIn, step).Status = providers.TemplateApproved
		}
	}
}

// addOnce notes that a step uses a template, and returns that template's entry.
func addOnce(reviews *[]Review, t policy.OwnTemplate, step int) *Review {
	name := t.Name()
	i := slices.IndexFunc(*reviews, func(r Review) bool { return r.Name == name })
	if i < 0 {
		i, *reviews = len(*reviews), append(*reviews, Review{Name: name, Language: t.Language, Text: t.Text, Status: unsubmitted})
	}
	review := &(*reviews)[i]
	if !slices.Contains(review.Steps, step) {
		review.Steps = append(review.Steps, step)
	}
	return review
}

// Reviews returns the templates that a store's policy needs, as last heard of.
func (s Service) Reviews(ctx context.Context, store shop.Store) (reviews Reviews, err error) {
	current, err := s.Stores.InForce(ctx, store.ID)
	if err != nil {
		return reviews, err
	}
	var heard map[string]Review
	err = s.Pool.QueryRow(ctx, `
		SELECT coalesce(json_object_agg(name, templates), '{}'), coalesce((SELECT failure FROM template_checks WHERE store_id = $1), ''),
			(SELECT sentences FROM template_checks WHERE store_id = $1)
		FROM templates WHERE store_id = $1 AND account_id = $2`, store.ID, store.Accounts[shop.WhatsApp].ID).
		Scan(&heard, &reviews.Failure, &reviews.failureSentences)
	reviews.list(current, store.Templates)
	for i, t := range reviews.Templates {
		if known, ok := heard[t.Name]; ok {
			reviews.Templates[i].Status, reviews.Templates[i].Reason = known.Status, known.Reason
		}
	}
	return reviews, err
}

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
			stale = stale || event.After == "" && (event.What == "policy.changed" || event.What == "channel.changed")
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

// Purge deletes what is known of a store's templates.
func Purge(ctx context.Context, p db.Pruner) error {
	return p.DeleteAll(ctx, "template_checks", "templates")
}
