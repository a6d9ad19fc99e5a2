package outgoing

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/integration/feed"
	"github.com/awda/awda/shop"
)

// The headers that Awda adds to those of Standard Webhooks.
const (
	EventHeader    = "Awda-Event"
	DeliveryHeader = "Awda-Delivery"
	AttemptHeader  = "Awda-Attempt"
)

const userAgent = "Awda-Webhooks/1"

// job is a leased delivery, with what an attempt at it needs.
type job struct {
	ID        DeliveryID
	WebhookID string
	Type      feed.Type
	Number    int // of this attempt
	Failures  int
	Erasures  int // the endpoint's count of erasures when the delivery was leased

	SealedBody, SealedURL, SealedSecret, SealedOldSecret []byte

	manual bool // a person asked for it, so it is outside the schedule
}

var (
	dueSQL   = db.FreeLanes("webhook_deliveries", "store_id, endpoint_id", "due_at", "due_at IS NOT NULL")
	claimSQL = leaseSQL(db.Unleased("webhook_deliveries", "store_id = $1 AND endpoint_id = $2 AND due_at <= $3", "due_at, id", "$5"))
)

// leaseSQL leases some deliveries of an endpoint that is on.
func leaseSQL(which string) string {
	return `
		WITH endpoint AS (SELECT * FROM webhook_endpoints WHERE store_id = $1 AND id = $2 AND off_reason = ''),
		leased AS (
			UPDATE webhook_deliveries SET attempts = attempts + 1, lease_until = now() + $4::interval
			WHERE ` + which + ` AND EXISTS (SELECT FROM endpoint)
			RETURNING *
		)
		SELECT d.id, d.webhook_id, d.type, d.attempts, d.failures, e.erasures, d.sealed_body,
			e.sealed_url, e.sealed_secret, CASE WHEN e.overlap_until > $3 THEN e.sealed_old_secret END
		FROM leased d, endpoint e`
}

func (s *Service) claim(ctx context.Context, at lane, limit int) (jobs []job, err error) {
	err = withSemaphore(ctx, s.delivering, func() error {
		jobs, err = db.Claim(ctx, s.config.Pool, pgx.RowToStructByPos[job], claimSQL,
			at.Store, at.Endpoint, s.config.Now(), s.config.Lease, limit)
		if err != nil || len(jobs) == 0 {
			return err
		}
		return db.AwaitStandby(ctx, s.config.Pool) // no receiver may hear of something that a failover would undo
	})
	if err != nil {
		return nil, err
	}
	return jobs, nil
}

// attempt sends a delivery once, and records what came of it.
func (s *Service) attempt(ctx context.Context, at lane, j job) error {
	url, err := s.config.Sealer.Open(at.Store, j.SealedURL)
	if err != nil {
		return fmt.Errorf("open an endpoint's URL: %w", err)
	}
	body, err := s.config.Sealer.Open(at.Store, j.SealedBody)
	if err != nil {
		return fmt.Errorf("open a delivery: %w", err)
	}
	header, err := s.sign(at.Store, j, body)
	if err != nil {
		return fmt.Errorf("sign a delivery: %w", err)
	}
	began := s.config.Now()
	a, err := s.results.Do(ctx, at, result{job: j, began: began, postResult: s.client.post(ctx, string(url), header, body)})
	if err == nil {
		s.attempts.WithLabelValues(string(a.Status)).Inc()
	}
	return err
}

func (s *Service) sign(store shop.StoreID, j job, body []byte) (http.Header, error) {
	now := time.Now() // the receiver compares it with its own clock, so it is not business time
	var signatures []string
	for _, sealed := range [][]byte{j.SealedSecret, j.SealedOldSecret} {
		if sealed == nil {
			continue
		}
		secret, err := s.config.Sealer.Open(store, sealed)
		if err != nil {
			return nil, err
		}
		signer, err := standardwebhooks.NewWebhook(string(secret))
		if err != nil {
			return nil, err
		}
		signature, err := signer.Sign(j.WebhookID, now, body)
		if err != nil {
			return nil, err
		}
		signatures = append(signatures, signature)
	}
	header := http.Header{
		"Content-Type": {"application/json"}, "User-Agent": {userAgent},
		EventHeader: {string(j.Type)}, DeliveryHeader: {strconv.FormatInt(int64(j.ID), 10)}, AttemptHeader: {strconv.Itoa(j.Number)},
	}
	header.Set(standardwebhooks.HeaderWebhookID, j.WebhookID)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standardwebhooks.HeaderWebhookSignature, strings.Join(signatures, " "))
	return header, nil
}
