package main

import (
	"context"
	"log/slog"
	"os"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/workflow/shop"
)

type subscriptionsCommand struct {
	Stores []shop.StoreID `arg:"" optional:"" name:"store" help:"Stores such as salla-1000000001 (default: all)."`
	DryRun bool           `help:"Only report, with a non-zero status if anything would change."`
	app.Settings
}

func (c subscriptionsCommand) Run(ctx context.Context) error {
	logger := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: max(c.LogLevel, slog.LevelWarn)}))
	return app.CheckSubscriptions(ctx, app.Config{Settings: c.Settings, Logger: logger},
		app.SubscriptionCheck{Stores: c.Stores, DryRun: c.DryRun, Out: os.Stdout})
}
