package console

import "encoding/json"

func shopperRoutes() []Route {
	return []Route{
		form("/consent/shopper", showShopper, showConsent, "export-shopper"),
		form("/consent/erase", eraseShopper, showConsent, "erase-shopper"),
	}
}

func showShopper(v *visit) error {
	dossier, err := v.Retention.Export(v.ctx, v.store.ID, v.text("address"))
	if err != nil {
		return err
	}
	text, err := json.MarshalIndent(dossier, "", "  ")
	if err != nil {
		return err
	}
	return v.show("shopper", string(text))
}

func eraseShopper(v *visit) error {
	if err := v.Retention.Erase(v.ctx, v.store.ID, v.text("address"), v.Actor()); err != nil {
		return err
	}
	return v.done("/consent", "erased")
}
