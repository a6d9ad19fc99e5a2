package console

import (
	"strconv"

	"github.com/awda/awda/internal/access"
	"github.com/awda/awda/internal/tenant"
	"github.com/awda/awda/workflow/shop"
)

func settingsRoutes() []Route {
	return []Route{
		page("/settings", showSettings, "get-store"),
		form("/settings", saveSettings, showSettings, access.ConfigureStore),
		page("/settings/changes", showChanges, "list-store-changes"),
	}
}

func showSettings(v *visit) error {
	current, err := v.Stores.Policy(v.ctx, v.store.ID, tenant.Current)
	if err != nil {
		return err
	}
	backfill, err := v.Engine.Backfill(v.ctx, v.store, current.Document)
	if err != nil {
		return err
	}
	v.prefill("mode", string(v.store.Mode))
	v.prefill("rollout_percent", strconv.Itoa(v.store.RolloutPercent))
	v.prefill("timezone", v.store.Zone.String())
	v.prefill("language", string(v.store.Language))
	v.prefill("colour", v.store.Colour)
	return v.show("settings", setup{Policy: current.Document, Backfill: backfill})
}

func saveSettings(v *visit) error {
	percent, err := v.whole("rollout_percent")
	if err != nil {
		return err
	}
	_, err = v.Stores.Update(v.ctx, v.store.ID, tenant.Patch{
		Mode: new(shop.Mode(v.text("mode"))), RolloutPercent: &percent, Timezone: new(v.text("timezone")),
		Language: new(shop.Language(v.text("language"))), Colour: new(shop.Digits(v.text("colour"))),
	}, v.Actor())
	if err != nil {
		return err
	}
	if err := v.takeOfferedHoldout(); err != nil {
		return err
	}
	return v.done("/settings", "saved")
}

func showChanges(v *visit) error {
	changes, err := list(v,
		func(after int64, limit int) ([]tenant.Change, error) {
			return v.Stores.Changes(v.ctx, v.store.ID, after, limit)
		},
		func(last tenant.Change) int64 { return last.ID })
	if err != nil {
		return err
	}
	return v.show("changes", changes)
}
