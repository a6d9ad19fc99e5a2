// Package mailer emails alerts and invitations through the host's own mail server.
package mailer

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync"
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
	maxTries      = 30
	lettersAtOnce = 4
)

// Words is the console's catalogue.
type Words interface {
	// Say fills a message from pairs of a name and a value.
	Say(language shop.Language, key string, pairs ...any) string
	// Term names a value, or repeats it if the catalogue has no name for it.
	Term(language shop.Language, group, value string) string
}

// Office writes letters and sends them.
type Office struct {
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

// Open reports whether the host has a mail server.
func (o Office) Open() bool { return o.Sender != nil }

// Run works until the context ends.
func (o Office) Run(ctx context.Context) {
	if !o.Open() {
		return
	}
	var loops sync.WaitGroup
	loops.Go(func() { o.writeAlerts(ctx) })
	loops.Go(func() { o.send(ctx) })
	loops.Wait()
}

// post queues a letter to each address.
func (o Office) post(ctx context.Context, q db.Querier, store shop.StoreID, letter providers.Message, to ...shop.Address) error {
	sealed := sliceutil.Map(to, func(address shop.Address) []byte {
		letter.To, letter.Reference = address, providers.NewReference()
		plain, _ := json.Marshal(letter) // only strings
		return o.Sealer.Seal(store, plain)
	})
	_, err := q.Exec(ctx, `INSERT INTO letters (store_id, due_at, sealed_message) SELECT $1, $2, unnest($3::bytea[])`, store, o.Now(), sealed)
	return err
}

type queued struct {
	ID       int64
	Sealed   []byte
	Failures int
}

func (o Office) send(ctx context.Context) {
	queue.Jobs[shop.StoreID, queued]{
		Logger: o.Logger.With("queue", "letters"), Poll: o.Poll, PerLane: lettersAtOnce,
		Due: func(ctx context.Context) ([]shop.StoreID, error) {
			return db.Collect(ctx, o.Pool, pgx.RowTo[shop.StoreID], `SELECT DISTINCT store_id FROM letters WHERE due_at <= $1`, o.Now())
		},
		Claim: func(ctx context.Context, store shop.StoreID, limit int) ([]queued, error) {
			return db.Claim(ctx, o.Pool, pgx.RowToStructByPos[queued], `
				UPDATE letters SET lease_until = now() + $4::interval
				WHERE `+db.Unleased("letters", "store_id = $1 AND due_at <= $2", "id", "$3")+`
				RETURNING id, sealed_message, failures`, store, o.Now(), limit, o.Lease)
		},
		Do: o.deliver,
	}.Run(ctx)
}

// deliver tries again when in doubt. Unlike a reminder, a letter is better doubled
// than lost, and it keeps its Message-ID.
func (o Office) deliver(ctx context.Context, store shop.StoreID, q queued) error {
	plain, err := o.Sealer.Open(store, q.Sealed)
	if err != nil {
		return err
	}
	var letter providers.Message
	if err := json.Unmarshal(plain, &letter); err != nil {
		return err
	}
	call, cancel := context.WithTimeout(ctx, o.Lease/2)
	defer cancel()
	if result := o.Sender.Send(call, letter); result.Outcome != providers.Accepted {
		again := result.Outcome != providers.Unreachable && result.Outcome != providers.Rejected && q.Failures+1 < maxTries
		o.Logger.Warn("an email of Awda's own was not sent", "store", store, "cause", result.Code, "will_retry", again)
		if again {
			_, err := o.Pool.Exec(ctx, `UPDATE letters SET failures = failures + 1, due_at = $3, lease_until = NULL WHERE store_id = $1 AND id = $2`,
				store, q.ID, o.Now().Add(backoff.Delay(o.RetryBase, q.Failures+1)))
			return err
		}
	}
	_, err = o.Pool.Exec(ctx, `DELETE FROM letters WHERE store_id = $1 AND id = $2`, store, q.ID)
	return err
}

// Purge deletes a store's unsent emails and its guests' addresses.
func Purge(ctx context.Context, p db.Pruner) error { return p.DeleteAll(ctx, "invitees", "letters") }
