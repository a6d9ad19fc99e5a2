package console

import (
	"net/http"
	"strings"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

const alertEmailsPath = "/settings/alerts"

func watchRoutes() []Route {
	return []Route{
		page(alertEmailsPath, showAlertEmails, "get-alert-emails"),
		form(alertEmailsPath, setAlertEmails, showAlertEmails, "set-alert-emails"),
		form("/holds/plan/lift", liftPlanHold, nil, "lift-plan-hold"),
	}
}

func showAlertEmails(v *visit) error {
	contacts, err := v.Stores.Contacts(v.ctx, v.store.ID)
	if err != nil {
		return err
	}
	v.prefill("emails", strings.Join(sliceutil.Strings(contacts.Chosen), "\n"))
	return v.show("alert_emails", struct {
		Recipients []shop.Address
		Sending    bool
	}{contacts.Recipients(), v.Mailer.Enabled()})
}

func setAlertEmails(v *visit) error {
	typed := strings.Fields(strings.NewReplacer(",", " ", "،", " ").Replace(v.text("emails")))
	if err := v.Stores.ChooseContacts(v.ctx, v.store.ID, typed); err != nil {
		return err
	}
	return v.done(alertEmailsPath, "saved")
}

func liftPlanHold(v *visit) error {
	if err := v.Stores.LiftPlanHold(v.ctx, v.store.ID, v.Actor()); err != nil {
		return err
	}
	return v.done("", "hold_lifted")
}

// askToReinstall answers a real merchant whose store's install never reached Awda.
func (v *visit) askToReinstall(store shop.StoreID) error {
	if err := v.Stores.ReportLostInstall(v.ctx, store); err != nil {
		return err
	}
	v.status = http.StatusNotFound
	return v.show("reinstall", store)
}
