package console

import (
	"encoding/json"
	"net/http"

	"github.com/awda/awda/internal/retention"
	"github.com/awda/awda/shop"
)

func shopperRoutes() []Route {
	return []Route{
		form("/consent/shopper", showShopper, lookUpConsent, "export-shopper"),
		form("/consent/shopper/export", exportShopper, lookUpConsent, "export-shopper"),
		form("/consent/erase", eraseShopper, lookUpConsent, "erase-shopper"),
	}
}

func (v *visit) shopper() retention.Request {
	return retention.Request{Address: v.text("address"), Customer: shop.CustomerID(v.text("customer"))}
}

func showShopper(v *visit) error {
	dossier, err := v.Consent.Retention.Export(v.ctx, v.store.ID, v.shopper())
	if err != nil {
		return err
	}
	return v.show("shopper", dossier)
}

func exportShopper(v *visit) error {
	dossier, err := v.Consent.Retention.Export(v.ctx, v.store.ID, v.shopper())
	if err != nil {
		return err
	}
	return v.download(retention.FileName(v.store.ID), "application/json", func(w http.ResponseWriter) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(dossier)
	})
}

func eraseShopper(v *visit) error {
	if err := v.Consent.Retention.Erase(v.ctx, v.store.ID, v.shopper(), v.Actor()); err != nil {
		return err
	}
	return v.done("/consent", "erased")
}
