package main

import (
	"context"
	"os"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/shop"
)

type subscriptionsCommand struct {
	Stores []shop.StoreID `arg:"" optional:"" name:"store" help:"Stores such as salla-1000000001 (default: all)."`
	DryRun bool           `help:"Only report, with a non-zero status if anything would change."`
	app.Settings
}

func (c subscriptionsCommand) Run(ctx context.Context) error {
	check := app.SubscriptionCheck{Stores: c.Stores, DryRun: c.DryRun, Out: os.Stdout}
	return app.CheckSubscriptions(ctx, commandConfig(c.Settings), check)
}
