package watemplate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/backoff"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/base/throttle"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

const (
	pendingInterval = 10 * time.Minute
	decidedInterval = 6 * time.Hour
	failuresToAlert = 5
)

var (
	recheckLimit  = throttle.Limit{What: "checks of templates", Max: 30, Per: time.Hour}
	errNoBusiness = shop.NewSentence("no_business_account", "the account has no business_account_id").AsError()
	errBadAccount = shop.NewSentence("invalid_account", "the account's settings are invalid").AsError()
	sayRefused    = shop.NewSentence3[int, shop.Language, string]("template_refused", "Step $step ($language) is $template_status.")
	sayOfSeason   = shop.NewSentence1[string]("template_of_season", "For the season $name:")
	sayRejection  = shop.NewSentence1[string]("template_rejection", "$rejection")

	sayShapeRefused = shop.NewSentence3[int, shop.Language, string]("template_shape_refused",
		"Step $step ($language) goes out plainer, since its template with a picture, a copy button or the link host is $template_status.")

	sayPaymentRefused = shop.NewSentence3[int, shop.Language, string]("payment_template_refused",
		"Reminder to pay $step ($language) is $template_status.")
	sayPaymentShapeRefused = shop.NewSentence3[int, shop.Language, string]("payment_shape_refused",
		"Reminder to pay $step ($language) goes out with Awda's own link, since its template with the link host is $template_status.")
)

type check struct {
	Request  int64
	Failures int
}

// Queue checks the stores' templates as they fall due.
func (s Service) Queue() queue.Queue {
	return queue.Jobs[shop.StoreID, check]{
		Name: "templates", Backlog: `SELECT due_at, NULL FROM template_checks`,
		Logger: s.Logger, Poll: s.Poll, PerLane: 1,
		Due: db.DueStores(s.Pool, s.Now, `SELECT store_id FROM template_checks WHERE due_at <= $1`),
		Claim: func(ctx context.Context, store shop.StoreID, _ int) ([]check, error) {
			return db.Claim(ctx, s.Pool, pgx.RowToStructByPos[check], `
				UPDATE template_checks SET lease_until = now() + $3::interval
				WHERE `+db.Unleased("template_checks", "store_id = $1 AND due_at <= $2", "store_id", "1")+`
				RETURNING request, failures`, store, s.Now(), s.Lease)
		},
		Do: s.check,
	}
}

func (s Service) check(ctx context.Context, id shop.StoreID, c check) error {
	store, err := s.Stores.Get(ctx, id)
	if err != nil {
		return err
	}
	reviews, err := s.Reviews(ctx, store)
	if err != nil {
		return err
	}
	var failure error
	account, connected := store.Accounts[shop.WhatsApp]
	if !connected || store.Connection == shop.Disconnected {
		reviews = Reviews{}
	} else if len(reviews.Templates) > 0 {
		failure = s.listAndSubmit(ctx, store, account.ID, reviews)
	}
	return db.Tx(ctx, s.Pool, func(tx pgx.Tx) error {
		if err := s.Stores.Lock(ctx, tx, id); err != nil {
			return err
		}
		if err := s.save(ctx, tx, id, account.ID, templatesOf(slices.Concat(reviews.Templates, reviews.stillStandingIn()))); err != nil {
			return err
		}
		return s.finish(ctx, tx, id, c, reviews.Templates, failure)
	})
}

// listAndSubmit gives each template its status, and submits those that the service
// lacks. It lists first, so a submission whose answer was lost is not repeated.
func (s Service) listAndSubmit(ctx context.Context, store shop.Store, id shop.AccountID, reviews Reviews) error {
	ctx, cancel := context.WithTimeout(ctx, s.Lease/2)
	defer cancel()
	account, err := s.Stores.Account(ctx, store.ID, id)
	if err != nil {
		return err
	}
	maker, ok := account.Sender.(providers.TemplateSubmitter)
	if !ok {
		return errBadAccount
	}
	kept, err := maker.Templates(ctx)
	if errors.Is(err, errors.ErrUnsupported) {
		return errNoBusiness
	}
	if err != nil {
		return err
	}
	find := func(t template) (providers.StoredTemplate, bool) {
		if i := slices.IndexFunc(kept, func(other providers.StoredTemplate) bool { return other.Name == t.Name }); i >= 0 {
			return kept[i], true
		}
		return providers.StoredTemplate{}, false
	}
	for _, t := range append(templatesOf(reviews.Templates), templatesOf(reviews.standIns)...) {
		if found, ok := find(t); ok {
			t.update(found, s.linkBase(t.shape))
		} else { // one that has been deleted is no longer approved
			t.Status, t.Reason, t.Category = unsubmitted, "", ""
		}
	}
	for _, t := range templatesOf(reviews.Templates) {
		if t.Status != unsubmitted || t.spare {
			continue
		}
		submitted, err := maker.Submit(ctx, s.submission(store, t))
		if err != nil {
			return err
		}
		t.update(submitted, s.linkBase(t.shape))
	}
	return nil
}

// stillStandingIn returns the stand-ins whose successors have not been approved yet.
func (r Reviews) stillStandingIn() []Review {
	return sliceutil.WithoutFunc(r.standIns, func(standIn Review) bool {
		return !slices.ContainsFunc(r.Templates, func(t Review) bool { return t.Meanwhile == standIn.Text && !t.Approved() })
	})
}

// update copies the provider's status of a template. If the status is unchanged and the provider's list gives no
// reason, it keeps the reason that a callback gave.
func (t *Standing) update(kept providers.StoredTemplate, linkBase string) {
	if kept.Reason != "" || kept.Status != t.Status {
		t.Reason = cleanText(kept.Reason)
	}
	t.Status, t.Category = cleanText(kept.Status), providers.Category(cleanText(string(kept.Category)))
	if kept.LinkButton != linkBase { // another installation made it, or this one has moved
		t.Status, t.Reason = providers.TemplateRejected, "wrong_link"
	}
}

func (s Service) save(ctx context.Context, tx pgx.Tx, store shop.StoreID, account shop.AccountID, templates []template) error {
	if _, err := tx.Exec(ctx, `DELETE FROM templates WHERE store_id = $1`, store); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `
		INSERT INTO templates (store_id, account_id, name, status, reason, category)
		SELECT $1, $2, * FROM unnest($3::text[], $4::text[], $5::text[], $6::text[])
		ON CONFLICT DO NOTHING`, // a text may stand in for one group of a test, and be another group's own
		store, account,
		sliceutil.Map(templates, func(t template) string { return t.Name }),
		sliceutil.Map(templates, func(t template) string { return t.Status }),
		sliceutil.Map(templates, func(t template) string { return t.Reason }),
		sliceutil.Map(templates, func(t template) string { return string(t.Category) }))
	if err != nil {
		return err
	}
	return s.publish(ctx, tx, store, account)
}

// finish schedules the next check, unless one was requested meanwhile, and updates the store's alerts.
func (s Service) finish(ctx context.Context, tx pgx.Tx, store shop.StoreID, c check, templates []Review, failure error) error {
	var (
		next         time.Time
		failures     int
		cause, stuck shop.Explanation
	)
	now := s.Now()
	switch {
	case errors.Is(failure, errNoBusiness): // trying again is no use until the merchant connects another account
		cause, stuck = shop.Explain(failure), shop.Explain(failure)
	case failure != nil:
		cause, failures = shop.Explain(failure), c.Failures+1
		if next = now.Add(backoff.Delay(s.RetryBase, failures)); failures >= failuresToAlert {
			stuck = cause
		}
	case slices.ContainsFunc(templatesOf(templates), func(t template) bool { return t.Awaited() && !t.spare }):
		next = now.Add(pendingInterval)
	case len(templates) > 0:
		next = now.Add(decidedInterval)
	}
	_, err := tx.Exec(ctx, `
		UPDATE template_checks SET due_at = CASE request WHEN $2 THEN $3 ELSE due_at END, failures = $4, failure = $5, sentences = $6,
			lease_until = NULL
		WHERE store_id = $1`, store, c.Request, db.Time(next), failures, cause.English, cause.Sentences)
	if err != nil {
		return err
	}
	if err := alert.Set(ctx, tx, alert.Condition{Store: store, Kind: alert.TemplatesStuck}, stuck, now); err != nil {
		return err
	}
	return alert.Set(ctx, tx, alert.Condition{Store: store, Kind: alert.TemplateRejected}, refusals(templates), now)
}

func refusals(templates []Review) shop.Explanation {
	var lines []shop.Explanation
	for _, t := range templates {
		if t.Season != "" && (t.refused() || slices.ContainsFunc(t.Shapes, ShapeReview.refused)) {
			lines = append(lines, sayOfSeason(t.Season))
		}
		switch i := slices.IndexFunc(t.Shapes, ShapeReview.refused); {
		case t.refused():
			lines = append(lines, shop.JoinExplanations(" ", t.sayRefused(t.Status), sayRejection(t.Reason)))
		case i >= 0:
			shape := t.Shapes[i]
			lines = append(lines, shop.JoinExplanations(" ", t.sayShapeRefused(shape.Status), sayRejection(shape.Reason)))
		}
	}
	return shop.JoinExplanations("\n", lines...)
}

func (t Review) sayRefused(status string) shop.Explanation {
	if t.Kind == shop.UnpaidOrder {
		return sayPaymentRefused(t.Steps[0], t.Language, status)
	}
	return sayRefused(t.Steps[0], t.Language, status)
}

func (t Review) sayShapeRefused(status string) shop.Explanation {
	if t.Kind == shop.UnpaidOrder {
		return sayPaymentShapeRefused(t.Steps[0], t.Language, status)
	}
	return sayShapeRefused(t.Steps[0], t.Language, status)
}

// cleanText makes a service's words fit to store and show.
func cleanText(text string) string {
	return fmt.Sprintf("%.500s", strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), ""))
}
