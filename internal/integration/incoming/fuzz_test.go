package incoming

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/shop"
)

var fuzzNow = time.Unix(1_800_000_000, 0).UTC()

type digester struct{}

func (digester) Hash(_ shop.StoreID, value string) shop.Identifier {
	return shop.Identifier(fmt.Sprintf("%x", sha256.Sum256([]byte(value))))
}

func pick[T any](among []T, n uint8) T { return among[int(n)%len(among)] }

// Other text may stand beside a signature, but nothing passes without one, or at another time.
func FuzzSignatures(f *testing.F) {
	for n := range uint8(len(Presets())) {
		f.Add(n, `{"id": "a", "deliveryId": "a"}`, "a", "1800000000", "v1,b2xk")
		f.Add(n, "\xff{timestamp}", "{timestamp}", "1799999000000", "sha256=,v1=")
	}
	f.Fuzz(func(t *testing.T, n uint8, body, id, timestamp, noise string) {
		const secret = "whsec_c2VjcmV0"
		preset := pick(Presets(), n)
		scheme := preset.Scheme()
		mac := hmac.New(sha256.New, []byte(secret))
		fmt.Fprint(mac, timestamp+"."+body)
		signature := fmt.Sprintf("v1=%x", mac.Sum(nil))
		if preset == Standard {
			mac = hmac.New(sha256.New, []byte("secret"))
			fmt.Fprint(mac, id+"."+timestamp+"."+body)
			signature = "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
		}
		judge := func(signatures, body string, now time.Time) Refusal {
			header := http.Header{}
			header.Set(scheme.SignatureHeader, signatures+",t="+timestamp)
			for name, value := range map[string]string{scheme.IDHeader: id, scheme.TimestampHeader: timestamp} {
				if name != "" {
					header.Set(name, value)
				}
			}
			return scheme.refusal(secret, header, []byte(body), now)
		}
		signed := noise + " " + signature
		if judge(noise, body, fuzzNow) != BadSignature || judge(signed, body+" ", fuzzNow) != BadSignature {
			t.Error("a body passed without its signature")
		}
		got := judge(signed, body, fuzzNow)
		if timestamp == fmt.Sprint(fuzzNow.Unix()) && got != "" || got == BadSignature && !strings.ContainsAny(timestamp, ", ") {
			t.Errorf("a genuine request was refused for its %s", got)
		}
		if got == "" && judge(signed, body, fuzzNow.Add(11*time.Minute)) != BadTimestamp {
			t.Error("it could be replayed eleven minutes later")
		}
	})
}

const (
	fuzzRules = `[{"event": "a", "action": "order", "cart": "c", "phone": "p|q.0", "email": "e", "order": "o",
			"placed_at": "t", "total": "m", "currency": "u"},
		{"event": "b", "action": "opt_out", "phone": "p", "email": "e"}, {"event": "c", "action": "refund", "order": "o"},
		{"event": "d", "action": "grant", "phone": "p", "email": "e", "channels": ["sms", "email"]}]`
	fuzzOrder = `{"id": 1, "type": "a", "event": "a", "timestamp": 1799999999.5, "c": 7, "q": ["٠٥٥١٢٣٤٥٦٧"], "e": "A@b.co", "o": "x",
		"t": "2026-03-01T12:00:00+03:00", "m": 9.50, "u": "sar"}`
)

func FuzzBatches(f *testing.F) {
	for n := range uint8(len(Presets())) {
		f.Add(n, fuzzOrder)
		f.Add(n, `{"events": [`+fuzzOrder+`, 7, {"event": "b", "p": "0551234567"}, `+
			`{"id": "2", "event": "d", "e": "a@b.co"}, {"id": 3, "event": "c", "o": 1}]}`)
	}
	f.Add(uint8(0), "\xff{")
	f.Add(uint8(0), "{\"id\": 1, \"type\": \"a\", \"c\": \"7\xff\"}")
	f.Fuzz(func(t *testing.T, n uint8, body string) { checkDelivery(t, pick(Presets(), n), fuzzRules, body) })
}

func FuzzMappings(f *testing.F) {
	f.Add(fuzzRules, fuzzOrder)
	f.Add(`[{"event": "a", "action": "order", "cart": "q.0|type", "order": "$:_-"}]`, fuzzOrder)
	f.Fuzz(func(t *testing.T, rules, body string) { checkDelivery(t, Standard, rules, body) })
}

// checkDelivery holds whatever a valid mapping makes of a body to what the inbox and the ledger need.
func checkDelivery(t *testing.T, preset Preset, rules, body string) {
	from := Source{ID: 1, Preset: preset, store: "store"}
	var refused shop.FieldErrors
	if json.Unmarshal([]byte(rules), &from.Mapping) != nil {
		return
	}
	if from.Mapping.check(&refused); refused != nil {
		return
	}
	split := func(now time.Time) []inbox.Envelope {
		return (&request{from: from, scheme: from.Scheme(), hasher: digester{}, now: now}).Split([]byte(body))
	}
	envelopes := split(fuzzNow)
	if !slices.EqualFunc(envelopes, split(fuzzNow.Add(time.Hour)), func(a, b inbox.Envelope) bool { return a.Key == b.Key }) {
		t.Error("a repeat has other keys")
	}
	if len(envelopes) == 0 && !strings.Contains(body, "[") {
		t.Error("a body that holds no list was dropped")
	}
	for _, envelope := range envelopes {
		if envelope.Store != from.store || envelope.Kind == "" || !shop.IsText(envelope.Kind, maxNameRunes) {
			t.Errorf("the store is %q, and the kind %q", envelope.Store, envelope.Kind)
		}
		for _, stop := range envelope.Stops {
			if stop == shop.Everyone || !shop.IsText(string(stop), 2*maxNameRunes) || strings.Contains(string(stop), " ") {
				t.Errorf("the stop %q cannot be stored", stop)
			}
		}
		var e event
		if err := json.Unmarshal(envelope.Body, &e); err != nil || !bytes.Contains([]byte(body), e.Raw) {
			t.Fatalf("%s is not what was received: %v", envelope.Body, err)
		}
		checkEvent(t, e, envelope.Stops)
	}
}

func checkEvent(t *testing.T, e event, held []shop.Identifier) {
	f := e.Finding
	isStop := f.Outcome == Applied && (f.Action == Order || f.Action == OptOut)
	if isStop != (len(held) > 0) || !slices.Equal(held, f.stops(digester{}, "store")) {
		t.Errorf("%+v holds %q back while it waits", f, held)
	}
	if e.At.After(fuzzNow) || f.PlacedAt.After(fuzzNow) || !shop.IsText(f.Order, maxNameRunes) {
		t.Errorf("%+v at %s is ahead, or cannot be stored", f, e.At)
	}
	for _, record := range e.consents() {
		if address, err := shop.ParseAddress(record.Channel, record.Address); err != nil || string(address) != record.Address {
			t.Errorf("the ledger would not take %+v as it is", record)
		}
	}
}
