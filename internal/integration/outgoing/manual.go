package outgoing

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/throttle"
	"github.com/awda/awda/shop"
)

var (
	pingLimit   = throttle.Limit{What: "pings", Max: 10, Per: time.Minute}
	resendLimit = throttle.Limit{What: "resends", Max: 30, Per: time.Minute}

	manualLeaseSQL = leaseSQL(`store_id = $1 AND id = $5 AND (lease_until IS NULL OR lease_until <= now())`)
)

// Ping sends a test webhook, once, and returns its delivery.
func (s *Service) Ping(ctx context.Context, store shop.StoreID, id EndpointID) (Delivery, error) {
	ping := s.notice(store, PingType)
	body, err := json.Marshal(ping)
	if err != nil {
		return Delivery{}, err
	}
	at := lane{store, id}
	return s.attemptNow(ctx, at, pingLimit, func(tx pgx.Tx) (DeliveryID, error) {
		// The ping is stored as failed until it succeeds, so that a crash cannot leave it pending.
		ids, err := s.enqueue(ctx, tx, at, Failed, []newDelivery{{id: ping.ID, kind: PingType, sealed: s.config.Sealer.Seal(store, body)}})
		if err != nil {
			return 0, err
		}
		return ids[0], nil
	})
}

// Resend makes one more attempt at any delivery. If that fails, the delivery stays as it was.
func (s *Service) Resend(ctx context.Context, store shop.StoreID, id DeliveryID) (Delivery, error) {
	d, err := s.Delivery(ctx, store, id)
	if err != nil {
		return Delivery{}, err
	}
	d, err = s.attemptNow(ctx, lane{store, d.Endpoint}, resendLimit, func(pgx.Tx) (DeliveryID, error) { return id, nil })
	if errors.Is(err, shop.ErrNotFound) {
		err = ErrOff
	}
	return d, err
}

func (s *Service) attemptNow(ctx context.Context, at lane, limit throttle.Limit, pick func(pgx.Tx) (DeliveryID, error)) (Delivery, error) {
	var j job
	_, err := s.withLockedEndpoint(ctx, at, func(tx pgx.Tx, e *Endpoint) error {
		if !e.Enabled() {
			return ErrOff
		}
		if err := limit.Take(ctx, tx, at.Store, "", s.config.Now()); err != nil {
			return err
		}
		id, err := pick(tx)
		if err != nil {
			return err
		}
		j, err = db.One(ctx, tx, pgx.RowToStructByPos[job], manualLeaseSQL, at.Store, at.Endpoint, s.config.Now(), s.config.Lease, id)
		if errors.Is(err, shop.ErrNotFound) {
			return ErrBusy
		}
		return err
	})
	if err != nil {
		return Delivery{}, err
	}
	j.manual = true
	// The attempt goes on if the caller disconnects, since a cancelled request would count against the endpoint.
	if err := s.attempt(context.WithoutCancel(ctx), at, j); err != nil {
		return Delivery{}, err
	}
	return s.Delivery(ctx, at.Store, j.ID)
}

// Replay gives fresh attempts to an endpoint's exhausted deliveries, and to those
// parked while it was off. It returns their number.
func (s *Service) Replay(ctx context.Context, store shop.StoreID, id EndpointID) (count int, err error) {
	_, err = s.withLockedEndpoint(ctx, lane{store, id}, func(tx pgx.Tx, e *Endpoint) error {
		if !e.Enabled() {
			return ErrOff
		}
		tag, err := tx.Exec(ctx, `
			UPDATE webhook_deliveries SET status = 'pending', failures = 0, due_at = $3, touched_at = $3
			WHERE store_id = $1 AND endpoint_id = $2 AND status IN ('exhausted', 'held')`, store, id, s.config.Now())
		count = int(tag.RowsAffected())
		return err
	})
	return count, err
}
