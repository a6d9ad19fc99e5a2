package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/internal/web/api"
	"github.com/awda/awda/shop"
)

func importList(s *world.Store, query string, lines ...string) api.ImportReport {
	reply := s.World.Must(http.MethodPost, s.Path("/consents/imports?"+query), strings.Join(lines, "\n"))
	return world.Decode[api.ImportReport](s.World, reply)
}

// remindedOn returns the channel of each message that reached the shopper.
func remindedOn(s *world.Store, shopper fakesalla.Shopper) string {
	var channels []string
	for _, account := range []*fakeproviders.Account{s.WhatsApp, s.SMS, s.Email} {
		to := shop.Person{Phone: shop.Address(shopper.Phone), Email: shop.Address(shopper.Email)}.Address(account.Channel)
		for range account.Received(to) {
			channels = append(channels, string(account.Channel))
		}
	}
	return strings.Join(channels, " ")
}

// Shopify's export has a yes-or-no column for each channel. The carts are left at night, under the default policy.
func TestAnUntickedBoxIsNoOptOutFromEverything(t *testing.T) {
	w := worldtest.NewAt(t, worldtest.Monday.Add(12*time.Hour))
	s := w.LiveStore("Store", "")
	file := []string{"First Name,Email,Accepts Email Marketing,Phone,Accepts SMS Marketing"}
	var shoppers []fakesalla.Shopper
	for _, answers := range [][2]string{{"yes", "yes"}, {"yes", "no"}, {"no", "yes"}, {"no", "no"}} {
		who := s.NewShopper("Sara")
		shoppers, file = append(shoppers, who), append(file, fmt.Sprintf("Sara,%s,%s,'%s,%s", who.Email, answers[0], who.Phone, answers[1]))
	}
	importList(s, "channel=email", file...)
	importList(s, "channel=sms", file...)
	carts := sliceutil.Map(shoppers, func(who fakesalla.Shopper) fakesalla.Cart { return s.Abandon(fakesalla.Cart{Shopper: who}) })
	w.Pass(13 * time.Hour)
	assert.Equal(t, "channels", sliceutil.Map(shoppers, func(who fakesalla.Shopper) string { return remindedOn(s, who) }),
		[]string{"sms", "email", "sms", ""})
	assert.Equal(t, "the cart with no yes", s.View(carts[3]).Reason, "no_consent")

	s.Grant(shoppers[3])
	w.Pass(time.Minute)
	assert.Equal(t, "after a grant", remindedOn(s, shoppers[3]), "sms")
}

func TestBarredChannelsAndLandlinesHoldInAttestedModeAndItsBacktest(t *testing.T) {
	w := worldtest.New(t)
	attested := worldtest.Policy(`"consent": "attested"`, "1h")
	s := w.LiveStore("Store", attested)
	w.Must(http.MethodPut, s.Path("/consents/attestation"), `{"statement": "A box at checkout"}`)
	shoppers := []fakesalla.Shopper{s.NewShopper("Sara"), s.NewShopper("Noura"), s.NewShopper("Reem"), s.NewShopper("Hind")}
	shoppers[3].Phone = "+966112345678"
	for _, who := range shoppers {
		s.Abandon(fakesalla.Cart{Shopper: who})
	}
	w.Pass(time.Minute)
	importList(s, "channel=sms", "Phone,Status", shoppers[0].Phone+",no", shoppers[1].Phone+",unsubscribed")
	importList(s, "channel=whatsapp", "Phone,Status", shoppers[2].Phone+",unsubscribed")
	w.Pass(2 * time.Hour)
	assert.Equal(t, "channels", sliceutil.Map(shoppers, func(who fakesalla.Shopper) string { return remindedOn(s, who) }),
		[]string{"email", "email", "sms", "email"})

	const smsOnly = `"consent": "attested", "steps": [{"after": "1h", "messages": [
		{"channel": "sms", "text": {"ar": "{{cart_link}} {{unsubscribe_link}}"}}]}]`
	backtest := world.Decode[struct {
		Draft struct{ Messages struct{ Count int } }
	}](w, w.Must(http.MethodPost, s.Path("/policies/backtests"), worldtest.Policy(smsOnly)))
	assert.Equal(t, "SMS in a backtest", backtest.Draft.Messages.Count, 1)

	landline := `{"records": [{"address": "0112345678", "channel": "sms", "status": %q, "source": "till", "evidence": "A form"}]}`
	expectProblem(t, w, "a landline's grant", w.Call(http.MethodPost, s.Path("/consents"), fmt.Sprintf(landline, "granted")),
		http.StatusUnprocessableEntity, "records[0].address")
	w.Must(http.MethodPost, s.Path("/consents"), fmt.Sprintf(landline, "revoked"))
	cart := s.Abandon(fakesalla.Cart{Shopper: shoppers[3]})
	w.Settle()
	assert.Equal(t, "a cart after its landline opted out", s.View(cart).Reason, "opted_out")
}

func TestUndoingAnImportReplansWaitingCarts(t *testing.T) {
	w, s := liveStore(t)
	listed, regular := s.NewShopper("Sara"), s.NewShopper("Noura")
	regular.Email = ""
	s.Grant(regular)
	w.Skip(time.Minute)
	report := importList(s, "channel=sms&source=till", "Phone,Status,Date", listed.Phone+",yes,last Eid", regular.Phone+",no", "0551,yes")
	carts := []fakesalla.Cart{s.Abandon(fakesalla.Cart{Shopper: listed}), s.Abandon(fakesalla.Cart{Shopper: regular})}
	states := func() []string {
		w.Settle()
		return []string{s.View(carts[0]).State, s.View(carts[1]).State}
	}
	assert.Equal(t, "the carts after the import", states(), []string{"scheduled", "suppressed"})
	assert.Equal(t, "undated and skipped rows", []int{report.Undated[0].Row, report.Skipped[0].Row}, []int{2, 4})

	path := s.Path("/consents/imports/" + string(report.ID))
	assert.Equal(t, "the download", w.Must(http.MethodGet, path+"/skipped", "").Body, "\ufeffrow,skipped,cause,reason\r\n"+
		"2,false,bad_date,\"recorded without its date, which cannot be read\"\r\n4,true,bad_phone,not a phone number\r\n")
	assert.Equal(t, "the undo", w.Call(http.MethodDelete, path, "").Status, http.StatusNoContent)
	assert.Equal(t, "the carts after it", states(), []string{"suppressed", "scheduled"})
	past := worldtest.Get[api.ImportPage](s, "/consents/imports").Imports[0]
	assert.Equal(t, "the list", []any{past.ID, past.Source, past.Counts, past.UndoneBy}, []any{report.ID, "till", report.Counts, "admin"})
	expectProblem(t, w, "an unknown import", w.Call(http.MethodDelete, path+"x", ""), http.StatusNotFound)
}
