package bench

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/batch"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/pack"
	"github.com/awda/awda/internal/base/seal"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/salla"
	"github.com/awda/awda/internal/salla/quota"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/unifonic"
	"github.com/awda/awda/shop"
)

const (
	workersPerQueue = 200
	fetchCooldown   = 20 * time.Millisecond
)

// peer is the same job as a team would build it on River: a job for each cart and
// stage. It makes Awda's calls with Awda's clients, and writes Awda's tables. To
// its advantage, it keeps its stores, policy and products in memory, and rations no quota.
type peer struct {
	pool     *pgxpool.Pool
	jobs     *river.Client[pgx.Tx]
	keyring  *seal.Keyring
	webhooks *salla.Webhooks
	salla    *salla.Client
	policy   policy.Document
	stores   map[shop.StoreID]peerStore
	products sync.Map // a function that reads each store's product once
}

type peerStore struct {
	token  string
	sender providers.Sender
}

func (p *peer) Grant(_ context.Context, store shop.StoreID) (shop.Grant, error) {
	return shop.Grant{AccessToken: p.stores[store].token}, nil
}

func (*peer) Usable(context.Context, shop.StoreID) (bool, error)                { return true, nil }
func (*peer) Refused(context.Context, shop.StoreID, string, shop.Refusal) error { return nil }
func (*peer) Allowance(context.Context, shop.StoreID, shop.Purpose) (shop.Allowance, error) {
	return shop.Allowance{Calls: 1}, nil
}

func (*peer) Take(context.Context, shop.StoreID, quota.Cost) (quota.Ticket, error) {
	return quota.Ticket{}, nil
}
func (*peer) Settle(context.Context, quota.Ticket, quota.Reply) error { return nil }

// startRiver returns the URL that takes webhooks.
func startRiver(b *testing.B, w *world.World, stores []*world.Store) string {
	ctx, client := b.Context(), &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 2 * workersPerQueue}}
	b.Cleanup(client.CloseIdleConnections)
	pool := peerPool(b, w)
	keys, err := seal.ParseKeys(w.Config.SecretKey)
	assert.NoError(b, err)
	p := &peer{pool: pool, stores: map[shop.StoreID]peerStore{}}
	p.keyring, err = seal.Unlock(ctx, pool, keys)
	assert.NoError(b, err)
	p.policy, err = policy.Parse([]byte(duePolicy))
	assert.NoError(b, err)
	p.webhooks = salla.NewWebhooks(w.Config.SallaWebhookSecret, p.keyring)
	p.salla = salla.NewClient(salla.ClientConfig{Origin: w.Salla.URL(), HTTP: client, Tokens: p, Quota: p})
	for _, store := range stores {
		config := unifonic.Config{Origin: w.Providers.URL(), Client: client, CallbackURL: "http://127.0.0.1/callbacks/river"}
		assert.NoError(b, json.Unmarshal(store.SMS.Settings(), &config))
		sender, err := unifonic.New(config)
		assert.NoError(b, err)
		p.stores[store.StoreID()] = peerStore{store.AccessToken(), sender}
	}

	migrator, err := rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	assert.NoError(b, err)
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	assert.NoError(b, err)
	workers, queue := river.NewWorkers(), river.QueueConfig{MaxWorkers: workersPerQueue}
	river.AddWorker(workers, river.WorkFunc(p.apply))
	river.AddWorker(workers, river.WorkFunc(p.verify))
	river.AddWorker(workers, river.WorkFunc(p.send))
	p.jobs, err = river.NewClient(riverpgxv5.New(pool), &river.Config{
		Workers: workers, Queues: map[string]river.QueueConfig{"apply": queue, "verify": queue, "send": queue},
		FetchCooldown: fetchCooldown, FetchPollInterval: 100 * time.Millisecond,
		Logger: slog.New(slog.NewTextHandler(b.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
	assert.NoError(b, err)
	assert.NoError(b, p.jobs.Start(context.WithoutCancel(ctx)))
	b.Cleanup(func() { assert.NoError(b, p.jobs.Stop(context.WithoutCancel(ctx))) })
	server := httptest.NewServer(p.receiver())
	b.Cleanup(server.Close)
	return server.URL
}

// receiver lets concurrent requests share a commit, as Awda's does.
func (p *peer) receiver() http.HandlerFunc {
	commits := batch.NewGroup(256, p.commit)
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil || !p.webhooks.Verify(r.Header, body) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		if _, err := commits.Do(r.Context(), struct{}{}, p.webhooks.Split(body)[0]); err != nil {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}
}

func (p *peer) commit(ctx context.Context, _ struct{}, events []inbox.Envelope) ([]struct{}, error) {
	return make([]struct{}, len(events)), pgx.BeginFunc(ctx, p.pool, func(tx pgx.Tx) error {
		fresh, err := db.Collect(ctx, tx, pgx.RowToStructByPos[applyArgs], `
			INSERT INTO inbox_events (store_id, key, kind, sha256, sealed_body, source, received_at)
			SELECT *, 'salla', now() FROM unnest($1::text[], $2::bytea[], $3::text[], $4::bytea[], $5::bytea[])
			ON CONFLICT DO NOTHING RETURNING store_id, key`,
			sliceutil.Map(events, func(e inbox.Envelope) string { return string(e.Store) }),
			sliceutil.Map(events, func(e inbox.Envelope) []byte { return e.Key[:] }),
			sliceutil.Map(events, func(e inbox.Envelope) string { return e.Kind }),
			sliceutil.Map(events, func(e inbox.Envelope) []byte { return new(sha256.Sum256(e.Body))[:] }),
			sliceutil.Map(events, func(e inbox.Envelope) []byte { return p.keyring.Packing(pack.Events).Seal(e.Store, e.Body) }))
		if err != nil || len(fresh) == 0 {
			return err
		}
		_, err = p.jobs.InsertManyTx(ctx, tx, sliceutil.Map(fresh, func(args applyArgs) river.InsertManyParams {
			return river.InsertManyParams{Args: args, InsertOpts: &river.InsertOpts{Queue: "apply"}}
		}))
		return err
	})
}
