package tenant

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/shop"
)

// SetupStep is a step of a store's way from install to its first reminder.
type SetupStep string

// The steps, in order.
const (
	StepChannel      SetupStep = "channel"
	StepTest         SetupStep = "test"
	StepConsent      SetupStep = "consent"
	StepReminders    SetupStep = "reminders"
	StepShadow       SetupStep = "shadow"
	StepOwnReminders SetupStep = "own_reminders"
	StepLive         SetupStep = "live"
)

// SelfReported reports whether only the merchant can say that the step is done.
func (s SetupStep) SelfReported() bool {
	return s == StepReminders || s == StepShadow || s == StepOwnReminders
}

// Tick records that a step of set-up is done. It is for the steps that cannot be told from other data.
func (s *Stores) Tick(ctx context.Context, store shop.StoreID, step SetupStep) error {
	_, err := s.config.Pool.Exec(ctx, `INSERT INTO ticks (store_id, step) VALUES ($1, $2) ON CONFLICT DO NOTHING`, store, step)
	return err
}

// Ticks returns the steps that were recorded.
func (s *Stores) Ticks(ctx context.Context, store shop.StoreID) ([]SetupStep, error) {
	return db.Collect(ctx, s.config.Pool, pgx.RowTo[SetupStep], `SELECT step FROM ticks WHERE store_id = $1`, store)
}
