package console

import (
	"errors"
	"net/http"
	"strings"

	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/web/view"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

func consentRoutes() []Route {
	return []Route{
		page("/consent", showConsent, "look-up-consent"),
		form("/consent", searchConsent, showConsent, "look-up-consent"),
		form("/consent/opt-out", optOut, lookUpConsent, "record-consents"),
		form("/consent/grant", grant, lookUpConsent, access.GrantConsents),
		page("/consent/export", exportConsents, "export-consents"),
		page("/consent/attestation", showAttestation, "get-attestation"),
		form("/consent/attestation", attest, showAttestation, "attest"),
		form("/consent/attestation/withdraw", withdrawAttestation, nil, "withdraw-attestation"),
	}
}

func showConsent(v *visit) error {
	if v.restoreSearch("address") {
		return lookUpConsent(v)
	}
	return v.show("consent", nil)
}

// searchConsent is lookUpConsent for the search form, whose answer gets an address of its own.
func searchConsent(v *visit) error {
	if err := v.keepSearch("/consent", "address"); err != nil {
		return err
	}
	return lookUpConsent(v)
}

func lookUpConsent(v *visit) error {
	found, err := v.View.Consent(v.ctx, v.Caller, v.store.ID, v.text("address"))
	if err != nil {
		return err
	}
	channels := []string{string(shop.WhatsApp), string(shop.SMS)}
	if found.Address.Domain() != "" {
		channels = []string{string(shop.Email)}
	}
	return v.show("consent", struct {
		view.Consent
		Channels []string
	}{found, channels})
}

func optOut(v *visit) error {
	channel := shop.SMS // a revocation covers every channel of its address
	if strings.Contains(v.text("address"), "@") {
		channel = shop.Email
	}
	return v.recordConsent("stop.", "opted_out", consent.Record{Channel: channel, Status: consent.Revoked, Evidence: v.text("stop.evidence")})
}

func grant(v *visit) error {
	if v.text("grant.evidence") == "" {
		return shop.Refuse("grant.evidence", shop.ErrRequired)
	}
	return v.recordConsent("grant.", "granted", consent.Record{
		Channel: shop.Channel(v.text("grant.channel")), Status: consent.Granted, Evidence: v.text("grant.evidence"), At: v.Now(),
	})
}

func (v *visit) recordConsent(prefix, done string, record consent.Record) error {
	record.Address, record.Source = v.text("address"), "console"
	if err := v.Consent.Ledger.Add(v.ctx, v.store.ID, []consent.Record{record}, v.Actor()); err != nil {
		return shop.RenameFields(err, func(field string) string { return prefix + strings.TrimPrefix(field, "records[0].") })
	}
	v.notice = v.doneNotice(done)
	return lookUpConsent(v)
}

func exportConsents(v *visit) error {
	return v.download(string(v.store.ID)+"-consents.csv", "text/csv; charset=utf-8", func(w http.ResponseWriter) error {
		return v.Consent.Ledger.Export(v.ctx, v.store.ID, w, ',')
	})
}

func showAttestation(v *visit) error {
	attestation, err := v.Consent.Ledger.Attestation(v.ctx, v.store.ID)
	if err != nil && !errors.Is(err, shop.ErrNotFound) {
		return err
	}
	current, err := v.currentPolicy()
	if err != nil {
		return err
	}
	v.prefill("statement", attestation.Statement)
	return v.show("attestation", struct {
		consent.Attestation
		Relied bool
	}{attestation, current.Document.Consent == policy.Attested})
}

// attest records the merchant's statement, and switches the policy to attested consent. The statement alone would change
// nothing.
func attest(v *visit) error {
	if _, err := v.Consent.Ledger.Attest(v.ctx, v.store.ID, v.text("statement"), v.Actor()); err != nil {
		return err
	}
	current, err := v.currentPolicy()
	if err == nil && current.Document.Consent != policy.Attested {
		current.Document.Consent = policy.Attested
		_, err = v.Stores.Publish(v.ctx, v.store.ID, current.Document,
			tenant.Edition{Author: v.Actor(), Note: v.t("attestation.note"), Replaces: current.Number})
	}
	if err != nil {
		return err
	}
	return v.done("/consent/attestation", "attested")
}

func withdrawAttestation(v *visit) error {
	if err := v.Consent.Ledger.WithdrawAttestation(v.ctx, v.store.ID, v.Actor()); err != nil {
		return err
	}
	return v.done("/consent/attestation", "withdrawn")
}
