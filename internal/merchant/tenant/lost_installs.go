package tenant

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/shop"
)

const (
	installGrace    = 30 * time.Minute // for the platform to deliver it again
	keepStrandedFor = 7 * 24 * time.Hour
)

// ReportLostInstall alerts the host to a store whose events arrive although its authorize event never came.
func (s *Stores) ReportLostInstall(ctx context.Context, store shop.StoreID) error {
	return alert.Raise(ctx, s.config.Pool, alert.Condition{Kind: alert.InstallLost, Subject: string(store)}, sayInstallLost, s.config.Now())
}

// WatchInstalls looks for lost installs once in each period, until the context ends.
func (s *Stores) WatchInstalls(ctx context.Context, period time.Duration) {
	queue.Turns[struct{}]{
		Name: "installs", Logger: s.config.Logger, Poll: period,
		Due:  func(context.Context) ([]struct{}, error) { return []struct{}{{}}, nil },
		Turn: func(ctx context.Context, _ struct{}) (bool, error) { return false, s.checkInstalls(ctx) },
	}.Run(ctx, queue.EveryPoll)
}

func (s *Stores) checkInstalls(ctx context.Context) error {
	now := s.config.Now()
	stranded, err := s.config.Inbox.StoresWaitingSince(ctx, now.Add(-installGrace))
	if err != nil {
		return err
	}
	for _, store := range stranded {
		if err := s.ReportLostInstall(ctx, store); err != nil {
			return err
		}
		if err := s.config.Inbox.ExpireWaiting(ctx, store, now.Add(-keepStrandedFor)); err != nil {
			return err
		}
	}
	return s.resolveLostInstalls(ctx, stranded, now)
}

// resolveLostInstalls ends the alert of each store that is now installed, or whose events have stopped for a week.
func (s *Stores) resolveLostInstalls(ctx context.Context, stranded []shop.StoreID, now time.Time) error {
	query := alert.Query{Storeless: true, Kinds: []alert.Kind{alert.InstallLost}, OpenOnly: true, Limit: math.MaxInt32}
	open, err := alert.List(ctx, s.config.Pool, query)
	if err != nil {
		return err
	}
	for _, a := range open {
		store := shop.StoreID(a.Subject)
		installed, err := exists(ctx, s.config.Pool, store)
		if quiet := now.Sub(a.Since) >= keepStrandedFor && !slices.Contains(stranded, store); err == nil && (installed || quiet) {
			err = alert.Resolve(ctx, s.config.Pool, a.Condition, now)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
