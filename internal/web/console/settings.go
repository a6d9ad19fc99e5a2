package console

import (
	"strconv"
	"strings"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/shop"
)

// seenPrefix starts the name of a hidden field that holds a setting's value from when the page was opened.
const seenPrefix = "seen."

func settingsRoutes() []Route {
	return []Route{
		page("/settings", showSettings, "get-store"),
		form("/settings", saveSettings, showSettings, access.ConfigureStore),
		page("/settings/changes", showChanges, "list-store-changes"),
	}
}

func showSettings(v *visit) error {
	current, err := v.currentPolicy()
	if err != nil {
		return err
	}
	backfill, err := v.View.Carts.Backfill(v.ctx, v.store, current.Document)
	if err != nil {
		return err
	}
	for name, value := range map[string]string{
		"mode": string(v.store.Mode), "rollout_percent": strconv.Itoa(v.store.RolloutPercent),
		"timezone": v.store.Zone.String(), "language": string(v.store.Language), "colour": v.store.Colour,
	} {
		v.prefillSeen(name, value)
	}
	return v.show("settings", setup{
		Policy: current.Document, Backfill: backfill, LinksClosed: v.store.Mode != shop.Live && !v.Stores.LinksOpen(v.store),
	})
}

func saveSettings(v *visit) error {
	percent, err := v.intField("rollout_percent")
	if err != nil {
		return err
	}
	_, err = v.Stores.Update(v.ctx, v.store.ID, tenant.Patch{
		Mode:           ifEdited(v, "mode", shop.Mode(v.text("mode"))),
		RolloutPercent: ifEdited(v, "rollout_percent", percent),
		Timezone:       ifEdited(v, "timezone", v.text("timezone")),
		Language:       ifEdited(v, "language", shop.Language(v.text("language"))),
		Colour:         ifEdited(v, "colour", shop.LatinDigits(v.text("colour"))),
	}, v.Actor())
	if err != nil {
		return err
	}
	if err := v.startHoldoutIfChosen(); err != nil {
		return err
	}
	return v.done("/settings", "saved")
}

// ifEdited returns the value only if the visitor changed its field, and otherwise nil. Without this, saving an old page
// could take a store live again after someone else has put it in shadow mode.
func ifEdited[T any](v *visit, name string, value T) *T {
	if !v.edited(name) {
		return nil
	}
	return &value
}

func (v *visit) edited(name string) bool {
	return !v.form.Has(seenPrefix+name) || v.text(seenPrefix+name) != v.text(name)
}

// prefillSeen fills a field, and the hidden one by which edited tells whether it was changed.
func (v *visit) prefillSeen(name, value string) {
	v.prefill(name, value)
	v.prefill(seenPrefix+name, value)
}

// shownChange is an entry of a store's log. For a channel, it also has the provider that was connected or the cause of a
// pause.
type shownChange struct {
	tenant.Change
	Provider, PausedBy string
}

func (v *visit) describeChange(c tenant.Change) shownChange {
	if cause, paused := strings.CutPrefix(c.Value, "paused: "); paused {
		return shownChange{Change: c, PausedBy: cause}
	}
	if v.locale().has("provider." + c.Value) {
		return shownChange{Change: c, Provider: c.Value}
	}
	return shownChange{Change: c}
}

func showChanges(v *visit) error {
	changes, err := list(v,
		func(after int64, limit int) ([]shownChange, error) {
			changes, err := v.Stores.Changes(v.ctx, v.store.ID, after, limit)
			return sliceutil.Map(changes, v.describeChange), err
		},
		func(last shownChange) int64 { return last.ID })
	if err != nil {
		return err
	}
	return v.show("changes", changes)
}
