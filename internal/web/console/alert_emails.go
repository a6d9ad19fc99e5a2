package console

import (
	"strings"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

const alertEmailsPath = "/settings/alerts"

func alertEmailRoutes() []Route {
	return []Route{
		page(alertEmailsPath, showAlertEmails, "get-alert-emails", "get-weekly-email"),
		form(alertEmailsPath, setAlertEmails, showAlertEmails, "set-alert-emails"),
		form("/settings/weekly-email", setWeeklyEmail, nil, "set-weekly-email"),
	}
}

func showAlertEmails(v *visit) error {
	contacts, err := v.Stores.Contacts(v.ctx, v.store.ID)
	if err != nil {
		return err
	}
	weekly, err := v.Weekly.Enabled(v.ctx, v.store.ID)
	if err != nil {
		return err
	}
	v.prefill("emails", strings.Join(sliceutil.Strings(contacts.Chosen), "\n"))
	return v.show("alert_emails", struct {
		Recipients      []shop.Address
		Sending, Weekly bool
	}{contacts.Recipients(), v.Mailer.Enabled(), weekly})
}

func setAlertEmails(v *visit) error {
	typed := strings.Fields(strings.NewReplacer(",", " ", "،", " ").Replace(v.text("emails")))
	if err := v.Stores.ChooseContacts(v.ctx, v.store.ID, typed); err != nil {
		return err
	}
	return v.done(alertEmailsPath, "saved")
}

func setWeeklyEmail(v *visit) error {
	if err := v.Weekly.SetEnabled(v.ctx, v.store.ID, v.checked("enabled")); err != nil {
		return err
	}
	return v.done(alertEmailsPath, "saved")
}
