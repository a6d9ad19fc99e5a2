// Package mailer emails alerts, invitations and digests through the host's own mail server.
package mailer

import (
	"context"
	"encoding/json"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/backoff"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

const (
	maxTries     = 30
	emailsAtOnce = 4
)

// Words translates an email's texts, from the console's catalogue.
type Words interface {
	// Say fills a message from pairs of a name and a value.
	Say(language shop.Language, key string, pairs ...any) string
	// Term names a value, or repeats it if the catalogue has no name for it.
	Term(language shop.Language, group, value string) string
	// Explain translates an explanation into the store's language, with its times in the store's zone.
	Explain(store shop.Store, now time.Time, explanation shop.Explanation) string
}

// Service queues Awda's own emails and sends them.
type Service struct {
	Sender    providers.Sender // nil if the host has no mail server
	Hosts     []shop.Address   // who is told of the installation's own alerts
	Words     Words
	PublicURL string
	Pool      *pgxpool.Pool
	Stores    *tenant.Stores
	Sealer    shop.Sealer

	Now       func() time.Time
	Poll      time.Duration
	Lease     time.Duration
	RetryBase time.Duration
	Logger    *slog.Logger
}

// Enabled reports whether the host has a mail server.
func (s Service) Enabled() bool { return s.Sender != nil }

// Queues returns the queue that turns alerts into emails, and the one that delivers emails. Without a mail server there are none.
func (s Service) Queues() []queue.Queue {
	if !s.Enabled() {
		return nil
	}
	return []queue.Queue{s.alertQueue(), s.deliveryQueue()}
}

// enqueue queues a copy of an email for each address.
func (s Service) enqueue(ctx context.Context, q db.Querier, store shop.StoreID, email providers.Message, to ...shop.Address) error {
	sealed := sliceutil.Map(to, func(address shop.Address) []byte {
		email.To, email.Reference = address, providers.NewReference()
		plain, _ := json.Marshal(email) // only strings
		return s.Sealer.Seal(store, plain)
	})
	_, err := q.Exec(ctx, `INSERT INTO letters (store_id, due_at, sealed_message) SELECT $1, $2, unnest($3::bytea[])`, store, s.Now(), sealed)
	return err
}

type queuedEmail struct {
	ID       int64
	Sealed   []byte
	Failures int
}

func (s Service) deliveryQueue() queue.Queue {
	return queue.Jobs[shop.StoreID, queuedEmail]{
		Name: "letters", Backlog: `SELECT due_at, NULL FROM letters`,
		Logger: s.Logger, Poll: s.Poll, PerLane: emailsAtOnce,
		Due: db.DueStores(s.Pool, s.Now, `SELECT DISTINCT store_id FROM letters WHERE due_at <= $1`),
		Claim: func(ctx context.Context, store shop.StoreID, limit int) ([]queuedEmail, error) {
			return db.Claim(ctx, s.Pool, pgx.RowToStructByPos[queuedEmail], `
				UPDATE letters SET lease_until = now() + $4::interval
				WHERE `+db.Unleased("letters", "store_id = $1 AND due_at <= $2", "id", "$3")+`
				RETURNING id, sealed_message, failures`, store, s.Now(), limit, s.Lease)
		},
		Do: s.deliver,
	}
}

// deliver sends one email, and tries again later if the outcome is unknown. Unlike a
// reminder, such an email is better sent twice than lost. Each try has the same Message-ID.
func (s Service) deliver(ctx context.Context, store shop.StoreID, q queuedEmail) error {
	plain, err := s.Sealer.Open(store, q.Sealed)
	if err != nil {
		return err
	}
	var email providers.Message
	if err := json.Unmarshal(plain, &email); err != nil {
		return err
	}
	call, cancel := context.WithTimeout(ctx, s.Lease/2)
	defer cancel()
	if result := s.Sender.Send(call, email); result.Outcome != providers.Accepted {
		again := result.Outcome != providers.Unreachable && result.Outcome != providers.Rejected && q.Failures+1 < maxTries
		s.Logger.Warn("an email of Awda's own was not sent", "store", store, "cause", result.Code, "will_retry", again)
		if again {
			_, err := s.Pool.Exec(ctx, `UPDATE letters SET failures = failures + 1, due_at = $3, lease_until = NULL WHERE store_id = $1 AND id = $2`,
				store, q.ID, s.Now().Add(backoff.Delay(s.RetryBase, q.Failures+1)))
			return err
		}
	}
	_, err = s.Pool.Exec(ctx, `DELETE FROM letters WHERE store_id = $1 AND id = $2`, store, q.ID)
	return err
}

// Purge deletes a store's unsent emails and its guests' addresses.
func Purge(ctx context.Context, p db.Pruner) error { return p.DeleteAll(ctx, "invitees", "letters") }
