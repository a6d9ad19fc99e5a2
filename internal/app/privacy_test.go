package app_test

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

func TestNothingPersonalOrSecretIsKeptInClear(t *testing.T) {
	var log strings.Builder // read only once Awda has stopped
	w := worldtest.New(t, func(c *app.Config) {
		c.Logger = slog.New(slog.NewJSONHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	})
	store := w.LiveStore("Store", worldtest.Policy("", "1h", "48h"))
	texted := fakesalla.Shopper{ID: "1", Name: "Zumurruda", Phone: "+966559182736", Email: "texted.shopper@example.com"}
	emailed := fakesalla.Shopper{ID: "2", Name: "ياقوتة", Phone: "+966558273645", Email: "emailed.shopper@example.com"}
	endpoint := store.OpenEndpoint(`"events": ["consent.granted", "message.sent"], "addresses": true`)
	endpoint.Answer(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, texted.Phone) })
	const sourceSecret = "the sender's own secret"
	w.Must(http.MethodPost, store.Path("/sources"), `{"preset": "x-ds", "secret": "`+sourceSecret+`"}`)
	remembered := world.Decode[struct{ Key string }](w, w.Send(http.MethodPost, w.URL()+"/api/v1"+store.Path("/api-keys"),
		http.Header{"Authorization": {"Bearer " + w.Config.AdminToken}, "Idempotency-Key": {"1"}}, `{"name": "CRM", "role": "viewer"}`))
	store.Grant(texted, emailed)
	store.SMS.Script(shop.Address(emailed.Phone), fakeproviders.Behaviour{Reply: fakeproviders.BadRecipient})

	cart, sms := remind(t, store, texted)
	_, email := remind(t, store, emailed)
	if !strings.Contains(sms.Text, texted.Name) || !strings.Contains(email.Subject, emailed.Name) {
		t.Fatalf("want an SMS and an email that name their shoppers, got %+v and %+v", sms, email)
	}
	w.Fetch(http.MethodGet, w.CartLink(sms), "", "")
	optOut(t, w, w.UnsubscribeLink(email))
	about := fmt.Sprintf("%s called from %s, and wrote from %s", texted.Name, texted.Phone, texted.Email)
	w.Must(http.MethodPost, store.Path("/carts/"+string(cart.ID)+"/decisions"), fmt.Sprintf(`{"action": "stop", "note": %q}`, about))
	w.Must(http.MethodPost, store.Path("/consents"), fmt.Sprintf(
		`{"records": [{"address": %q, "channel": "sms", "status": "granted", "source": "phone", "evidence": %q}]}`, texted.Phone, about))
	w.Deliver(
		store.OrderCreated(store.PutOrder(fakesalla.Order{Shopper: texted, Cart: cart.ID})),
		store.CustomerUpdated(texted, false),
		store.Event("order.created", fmt.Appendf(nil, `{"id": [%q]}`, about)), // a dead letter
	)
	w.Pass(time.Hour)
	if view := store.View(cart); view.State != "converted" {
		t.Fatalf("the order did not convert the cart: %+v", view)
	}

	places := dump(t, w.Config.DatabaseURL)
	places["the metrics"] = scrape(w)
	w.StopProcesses()
	places["the log"] = log.String()
	if !strings.Contains(places["carts"], string(cart.ID)) || !strings.Contains(places["the log"], `"DEBUG"`) {
		t.Fatal("the search would miss the carts or the debug log")
	}

	var account struct {
		AppSID string `json:"app_sid"`
	}
	if err := json.Unmarshal(store.SMS.Settings(), &account); err != nil {
		t.Fatal(err)
	}
	secrets := []string{
		store.AccessToken(), account.AppSID, w.Config.AdminToken, w.Config.SecretKey[0], w.Config.SallaWebhookSecret[0],
		path.Base(w.CartLink(sms)), path.Base(w.UnsubscribeLink(email)),
		endpoint.Secret, endpoint.URL(), sourceSecret, remembered.Key,
	}
	for _, shopper := range []fakesalla.Shopper{texted, emailed} {
		secrets = append(secrets, shopper.Name, strings.TrimPrefix(shopper.Phone, "+966"), strings.TrimSuffix(shopper.Email, "@example.com"))
	}
	for place, content := range places {
		for _, secret := range secrets {
			if strings.Contains(content, secret) || strings.Contains(content, hex.EncodeToString([]byte(secret))) {
				t.Errorf("%q is in %s", secret, place)
			}
		}
	}
}

// dump returns every table's rows as text, with bytea in hex.
func dump(t *testing.T, url string) map[string]string {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	column := func(sql string) []string {
		texts, err := db.Collect(t.Context(), conn, pgx.RowTo[string], sql)
		if err != nil {
			t.Fatal(err)
		}
		return texts
	}
	tables := map[string]string{}
	for _, name := range column(`SELECT tablename FROM pg_tables WHERE schemaname = 'public'`) {
		tables[name] = strings.Join(column(`SELECT to_jsonb(whole)::text FROM `+pgx.Identifier{name}.Sanitize()+` whole`), "\n")
	}
	return tables
}
