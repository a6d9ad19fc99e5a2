// This program made database.sql.gz and answers.json. It ran at commit f666335, copied into migrations/:
//
//	OUT=<this folder> go test ./migrations -run TestMakeDatabase

package migrations_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/sandbox/carriers"
	"github.com/awda/awda/internal/sandbox/storefront"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/worldtest"
	"github.com/awda/awda/workflow/shop"
)

func TestMakeDatabase(t *testing.T) {
	w := worldtest.New(t, func(c *app.Config) { c.SecretKey = []string{"dGhpcyBrZXkgc2VhbHMgb25seSB0ZXN0IGRhdGEuLi4="} })
	states, people := w.OpenStore("States"), w.OpenStore("People")
	for _, s := range []*world.Store{states, people} {
		s.Install()
		s.Connect(s.SMS)
		s.Email = w.Carriers.OpenResend()
		s.Connect(s.Email)
		s.Patch(`{"mode": "live"}`)
		w.Settle()
	}
	carts, shoppers, orders := map[string]storefront.Cart{}, map[string]storefront.Shopper{}, map[string]storefront.Order{}
	leave := func(s *world.Store, name string, shopper storefront.Shopper) storefront.Cart {
		w.Clock.Skip(time.Second)
		carts[name], shoppers[name] = s.Abandon(storefront.Cart{Shopper: shopper}), shopper
		w.Settle()
		return carts[name]
	}
	erase := func(address string) {
		w.Must(http.MethodPost, people.Path("/shoppers/erase"), `{"address": "`+address+`"}`)
	}

	leave(states, "expired", states.Consenting("Expired"))
	w.Pass(8 * 24 * time.Hour)

	leave(states, "dispatched", states.Consenting("Dispatched"))
	byEmail := states.Consenting("Delivered")
	byEmail.Phone = ""
	leave(states, "delivered", byEmail)
	leave(states, "converted", states.Consenting("Converted"))
	leave(states, "suppressed", states.NewShopper("Suppressed"))
	doubtful := states.Consenting("Doubtful")
	states.SMS.Script(shop.Address(doubtful.Phone), carriers.Behaviour{Reply: carriers.AcceptAndDrop, Hidden: true})
	leave(states, "review_required", doubtful)
	leave(people, "erased", people.Consenting("Erased"))
	leave(people, "returned", people.Consenting("Returned"))
	w.Pass(3 * time.Hour)
	states.CallBack(shop.Email, states.Email.Receipt(states.Received(byEmail)[0], carriers.Delivered))
	w.Fetch(http.MethodGet, w.CartLink(states.Received(shoppers["converted"])[0]), "", "")
	w.Deliver(states.OrderCreated(states.PutOrder(storefront.Order{Shopper: shoppers["converted"], Cart: carts["converted"].ID})))
	w.Deliver(states.Event("abandoned.cart", []byte(`"A dead letter"`)))
	for _, user := range []string{storefront.Installer, "8000000002"} {
		world.Visitor{World: w}.Get("/?token=" + states.DashboardToken(user))
	}
	w.Must(http.MethodPatch, states.Path("/members/2"), `{"role": "owner"}`)
	w.Must(http.MethodDelete, states.Path("/members/1"), "")
	states.Key("viewer")
	w.Deliver(people.Event("order.created", []byte(`{"customer": {"id": 999}}`))) // a dead letter that blocks

	for _, name := range []string{"imported", "imported opt-out"} {
		shoppers[name] = states.NewShopper(name)
	}
	w.Must(http.MethodPost, states.Path("/consents/imports?channel=sms&source=Newsletter"),
		fmt.Sprintf("Phone,Status\n%s,subscribed\n%s,unsubscribed\n", shoppers["imported"].Phone, shoppers["imported opt-out"].Phone))

	erase(shoppers["erased"].Phone)
	erase(shoppers["returned"].Phone)
	w.Skip(time.Minute)
	w.Must(http.MethodPost, people.Path("/consents"), fmt.Sprintf(
		`{"records": [{"address": %q, "channel": "sms", "status": "granted", "source": "checkout", "evidence": "The box", "at": %q}]}`,
		shoppers["returned"].Phone, w.Clock.Now().Format(time.RFC3339)))
	people.Sweep() // which brings both erased carts back
	w.Must(http.MethodPost, people.Path("/carts/"+string(carts["erased"].ID)+"/reread"), "")

	// Two customers who are known only by their orders share an address, and so do two who have carts.
	for _, name := range []string{"buyer 1", "buyer 2", "sister 1", "sister 2"} {
		shopper := people.NewShopper(name)
		shopper.Email = name[:len(name)-2] + "s@example.com"
		people.Grant(shopper)
		if shoppers[name] = shopper; name[0] == 'b' {
			orders[name] = people.PutOrder(storefront.Order{Shopper: shopper})
			w.Deliver(people.OrderCreated(orders[name]))
		} else {
			w.Deliver(people.CustomerUpdated(shopper, true))
			leave(people, name, shopper)
		}
	}
	for i := range 6 {
		shopper := people.NewShopper("Walk-in")
		shopper.Email = "nobody@example.com"
		people.Grant(shopper)
		leave(people, fmt.Sprint("placeholder ", i+1), shopper)
	}

	leave(states, "scheduled", states.Consenting("Scheduled"))
	w.Pass(20 * time.Minute)
	leave(states, "observed", states.Consenting("Observed"))

	type answer struct {
		Method, Path, Request string
		Reply                 json.RawMessage
	}
	var answers []answer
	ask := func(method, path, request string) {
		answers = append(answers, answer{method, states.Path(path), request, json.RawMessage(w.Must(method, states.Path(path), request).Body)})
	}
	for _, state := range []string{
		"observed", "scheduled", "dispatched", "delivered", "converted", "suppressed", "expired", "review_required",
	} {
		worldtest.Expect(t, "a cart's state", states.View(carts[state]).State, state)
		ask(http.MethodGet, "/carts/"+string(carts[state].ID), "")
		ask(http.MethodGet, "/carts/"+string(carts[state].ID)+"/contents", "")
	}
	for _, name := range []string{"scheduled", "imported", "imported opt-out"} {
		ask(http.MethodPost, "/consents/lookup", `{"address": "`+shoppers[name].Phone+`"}`)
	}
	for _, path := range []string{"/carts", "/policies/1", "/dead-letters", "/members"} {
		ask(http.MethodGet, path, "")
	}
	w.StopProcesses()

	text, err := json.MarshalIndent(map[string]any{
		"Now": w.Clock.Now(), "Key": w.Config.SecretKey, "Carts": carts, "Shoppers": shoppers, "Answers": answers,
	}, "", " ")
	if err == nil {
		err = os.WriteFile(filepath.Join(os.Getenv("OUT"), "answers.json"), text, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	dump := exec.Command("sh", "-c", `pg_dump --no-owner --rows-per-insert=100 "$0" | grep -v '^\\' | gzip -9n > "$OUT/database.sql.gz"`,
		w.Config.DatabaseURL)
	if output, err := dump.CombinedOutput(); err != nil || len(output) > 0 {
		t.Fatal(err, string(output))
	}
}
