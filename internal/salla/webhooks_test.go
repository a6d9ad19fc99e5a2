package salla_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/awda/awda/internal/salla"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/shop"
)

func TestVerify(t *testing.T) {
	const (
		body = `{"event":"app.installed","merchant":42}`
		// printf %s "$body" | openssl dgst -sha256 -hmac sesame
		signature = "b2eed7add47c8715791821afb5fd96b2634b4706341934d75551abfaa8635566"
	)
	signedWithNothing := fakesalla.Sign("", []byte(body)).Header.Get("X-Salla-Signature")
	sesame := []string{"sesame"}
	for _, tt := range []struct {
		name                      string
		secrets                   []string
		strategy, signature, body string
		want                      bool
	}{
		{"signed", sesame, "Signature", signature, body, true},
		{"other case", sesame, "signature", strings.ToUpper(signature), body, true},
		{"new secret of two", []string{"sesame", "barley"}, "Signature", signature, body, true},
		{"old secret of two", []string{"barley", "sesame"}, "Signature", signature, body, true},
		{"retired secret", []string{"barley"}, "Signature", signature, body, false},
		{"changed byte", sesame, "Signature", signature, strings.Replace(body, "42", "43", 1), false},
		{"same JSON in other bytes", sesame, "Signature", signature, body + "\n", false},
		{"short signature", sesame, "Signature", signature[:62], body, false},
		{"trailing junk", sesame, "Signature", signature + "zz", body, false},
		{"no signature", sesame, "Signature", "", body, false},
		{"token strategy", sesame, "Token", signature, body, false},
		{"none strategy", sesame, "none", signature, body, false},
		{"no strategy", sesame, "", signature, body, false},
		{"no secrets", nil, "Signature", signedWithNothing, body, false},
		{"empty secret", []string{"", "sesame"}, "Signature", signedWithNothing, body, false},
	} {
		header := http.Header{
			"X-Salla-Security-Strategy": {tt.strategy},
			"X-Salla-Signature":         {tt.signature},
			"Authorization":             {"sesame"},
		}
		if got := salla.NewWebhooks(tt.secrets, plainHasher{}).Verify(header, []byte(tt.body)); got != tt.want {
			t.Errorf("%s: Verify = %t, want %t", tt.name, got, tt.want)
		}
	}
}

func TestSplitNamesStoreAndKind(t *testing.T) {
	for _, tt := range []struct {
		body  string
		store shop.StoreID
		kind  string
	}{
		{delivery("abandoned.cart", fullCart), store, "abandoned.cart"},
		{`{"event":"brand.created","merchant":"9007199254740993123"}`, "salla-9007199254740993123", "brand.created"},
		{`{"event":"a\u0000b","merchant":4.2}`, "", "a b"},
		{delivery(strings.Repeat("x", 500), `{}`), store, strings.Repeat("x", 64)},
		{`{"merchant":42}`, store, "unreadable"},
		{"\xff\x00", "", "unreadable"},
	} {
		if got := split(t, tt.body); got.Store != tt.store || got.Kind != tt.kind {
			t.Errorf("%.80q: store %q and kind %q, want %q and %q", tt.body, got.Store, got.Kind, tt.store, tt.kind)
		}
	}
}

func TestSplitStops(t *testing.T) {
	cart := []shop.Identifier{shop.CartID("5").Identifier()}
	carts := []shop.Identifier{shop.CartID("9007199254740993123").Identifier(), shop.CartID("12").Identifier()}
	person := noura.Identifiers(plainHasher{}, store)
	itself := []shop.Identifier{shop.OrderID("3300000007").CartID().Identifier()}
	order := slices.Concat(itself, carts, person)
	for name, tt := range map[string]struct {
		body string
		want []shop.Identifier
	}{
		"purchase":           {delivery("abandoned.cart.purchased", `{"id":5}`), cart},
		"status change":      {delivery("abandoned.cart.status.changed", `{"id":"5","status":"active"}`), cart},
		"order":              {delivery("order.created", fullOrder), order},
		"cancelled order":    {delivery("order.cancelled", fullOrder), order},
		"nested order":       {delivery("order.status.updated", `{"id":1,"order":`+fullOrder+`}`), order},
		"notifications off":  {delivery("customer.updated", with(fullCustomer, `{"is_notifications_enabled":false}`)), person},
		"misspelled and off": {delivery("customer.login", with(fullCustomer, `{"is_notifications_enabiled":false}`)), person},
		"uninstall":          {delivery("app.uninstalled", `{}`), []shop.Identifier{shop.Everyone}},

		"notifications on": {delivery("customer.updated", with(fullCustomer, `{"is_notifications_enabled":true}`)), nil},
		"cart":             {delivery("abandoned.cart", fullCart), nil},
		"install":          {delivery("app.installed", `{}`), nil},
		"shipment":         {delivery("order.shipment.created", `{"id":1,"order_id":2,"customer":`+fullCustomer+`}`), nil},

		"undated status change": {deliveryAt("abandoned.cart.status.changed", `null`, `{"id":5}`), cart},
		"undated uninstall":     {deliveryAt("app.uninstalled", `null`, `{}`), []shop.Identifier{shop.Everyone}},
		"purchase cut short":    {strings.TrimSuffix(delivery("abandoned.cart.purchased", `{"id":5,"total":1}`), "1}}"), cart},
		"order without an id":   {delivery("order.created", with(fullOrder, `{"id":null}`)), order[1:]},
		"unreadable customer":   {delivery("order.created", with(fullOrder, `{"customer":"?"}`)), slices.Concat(itself, carts)},
		"unreadable customer id": {
			delivery("order.created", `{"id":3300000007,"customer":`+with(fullCustomer, `{"id":7.7}`)+`}`), slices.Concat(itself, person[1:]),
		},
	} {
		if diff := cmp.Diff(tt.want, split(t, tt.body).Stops, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestKeyRecognisesARepeat(t *testing.T) {
	original := delivery("order.updated", `{"id":1,"url":"a/b","who":{"name":"ن😀","tags":[1,true,null]}}`)
	for _, respelled := range []string{
		delivery("order.updated", `{"who":{"tags":[1,true,null],"name":"ن😀"},"url":"a/b","id":1}`),
		delivery("order.updated", "{ \"id\" : 1 ,\n\t\"url\": \"a/b\", \"who\": {\"name\": \"ن😀\", \"tags\": [ 1 , true , null ] } }"),
		delivery("order.updated", `{"\u0069d":1,"url":"a\/b","who":{"name":"\u0646\ud83d\ude00","tags":[1,true,null]}}`),
		with(original, `{"merchant":"42","pickup_branch":null}`),
		with(original, `{"created_at":"2026-03-10T12:00:00Z"}`),
		"\n " + original + "\n",
	} {
		if split(t, respelled).Key != split(t, original).Key {
			t.Errorf("another key for %s", respelled)
		}
	}
}

func TestKeyTellsEventsApart(t *testing.T) {
	original := delivery("order.updated", `{"id":1}`)
	deep := func(core string) string { return strings.Repeat("[", 40) + core + strings.Repeat("]", 40) }
	bodies := []string{
		original,
		with(original, `{"merchant":43}`),
		with(original, `{"event":"order.created"}`),
		with(original, `{"created_at":"Tue Mar 10 2026 15:00:01 GMT+0300"}`),
		with(original, `{"created_at":"noon"}`),
		with(original, `{"created_at":"dusk"}`),
		original[:len(original)-1], original + "x", original + "y", ``, `[]`, `[ ]`,
	}
	for _, value := range []string{
		`9007199254740993123`, `9007199254740993124`, `1`, `1.0`, `"1"`, `true`, `"true"`, `null`, `""`, `[]`, `{}`,
		`[1,2]`, `[2,1]`, `[12]`, `[[1],2]`, `[[1,2]]`, `["a","b"]`, `["ab"]`, `{"a":"b"}`, `{"ab":""}`,
		`{"a":{"b":1},"c":2}`, `{"a":{"b":1,"c":2}}`, `"a\u0000b"`, `"a\u0000c"`, deep("1"), deep("2"),
	} {
		bodies = append(bodies, delivery("order.updated", `{"id":1,"x":`+value+`}`))
	}
	seen := map[[32]byte]string{}
	for _, body := range bodies {
		key := split(t, body).Key
		if other, ok := seen[key]; ok {
			t.Errorf("one key for\n%s\n%s", other, body)
		}
		seen[key] = body
	}
}

func FuzzWebhooks(f *testing.F) {
	for _, body := range []string{
		delivery("abandoned.cart", fullCart),
		delivery("abandoned.cart.purchased", `{"id":5,"total":1.5,"currency":"SAR"}`),
		delivery("abandoned.cart.status.changed", `{"id":"5","status":"\u0000"}`),
		delivery("order.created", fullOrder),
		delivery("order.status.updated", `{"order":`+fullOrder+`}`),
		delivery("customer.updated", with(fullCustomer, `{"is_notifications_enabled":false}`)),
		delivery("app.store.authorize", `{"access_token":"a","expires":5,"scope":"b c"}`),
		`{"event":"app.unin`, `[]`, "\xff",
	} {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		envelope := split(t, body)
		if envelope.Kind == "" || !utf8.ValidString(envelope.Kind) || strings.Contains(envelope.Kind, "\x00") {
			t.Errorf("kind %q cannot be stored", envelope.Kind)
		}
		event, err := webhooks.Decode([]byte(body))
		if err != nil {
			return
		}
		if envelope.Store == "" {
			t.Error("an event of no store was decoded")
		}
		encoded, err := json.Marshal(event)
		if err != nil || strings.Contains(strings.ReplaceAll(string(encoded), `\\`, ""), `\u0000`) {
			t.Errorf("event %s cannot be stored: %v", encoded, err)
		}
		if change, ok := event.(shop.CartStatusChanged); ok && !slices.Contains(envelope.Stops, change.Cart.Identifier()) {
			t.Errorf("stops %v lack cart %s", envelope.Stops, change.Cart)
		}
	})
}

func BenchmarkSplit(b *testing.B) {
	body := []byte(delivery("abandoned.cart", fullCart))
	b.SetBytes(int64(len(body)))
	b.ReportAllocs()
	for b.Loop() {
		webhooks.Split(body)
	}
}

func BenchmarkDecode(b *testing.B) {
	body := []byte(delivery("abandoned.cart", fullCart))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := webhooks.Decode(body); err != nil {
			b.Fatal(err)
		}
	}
}
