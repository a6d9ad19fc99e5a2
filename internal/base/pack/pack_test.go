package pack

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/awda/awda/internal/testkit/assert"
)

// samples are worded unlike the dictionaries and the stand-ins: other shops, countries and products, and escaped text.
var samples = []struct {
	name       string
	dictionary Dictionary
	text       string
}{
	{"event", Events, `{"event":"abandoned.cart","merchant":1847302956,"created_at":"Tue Mar 16 2027 21:47:13 GMT+0300","data":{` +
		`"id":1093857261,"total":{"amount":41.375,"currency":"KWD"},"subtotal":{"amount":38.9,"currency":"KWD"},"total_discount":{` +
		`"amount":2.15,"currency":"KWD"},"checkout_url":"https:\/\/oudandamber.store\/checkout\/Xk29fLq0Zr","age_in_minutes":83,` +
		`"created_at":{"date":"2027-03-14 09:12:55.000000","timezone_type":3,"timezone":"Asia\/Riyadh"},"updated_at":{` +
		`"date":"2027-03-16 20:24:08.000000","timezone_type":3,"timezone":"Asia\/Riyadh"},"customer":{"id":738204915,` +
		`"name":"\u0646\u0648\u0631\u0629 \u0627\u0644\u0645\u0637\u064a\u0631\u064a","mobile":"+96550938172",` +
		`"email":"n.mutairi88@mail.example",` +
		`"avatar":"https:\/\/cdn.example\/u\/8f31c07ab2.png","country":"\u0627\u0644\u0643\u0648\u064a\u062a",` +
		`"city":"\u062d\u0648\u0644\u064a"},"coupon":null,"items":[{"id":582019374,"product_id":1720493856,"quantity":2},` +
		`{"id":947261038,"product_id":308571642,"quantity":1}]}}`},
	{"message", Messages, `{"reference":"730915284660193847","to":"+96550938172","language":"ar","store_name":"عود وعنبر",` +
		`"text":"هلا نورة، نسيتي دهن العود عندنا! https://go.oudandamber.store/c/Qm3xT8vLp0Za ` +
		`للإيقاف https://go.oudandamber.store/u/b7RkW2nYc5Hd",` +
		`"unsubscribe_url":"https://go.oudandamber.store/u/b7RkW2nYc5Hd"}`},
	{"plan", Plans, `{"decision":{"verdict":"send","next":{"step":2,"after":"20h","channel":"email","at":"2027-03-17T13:24:08Z"},` +
		`"expires_at":"2027-03-23T17:24:08Z"},"facts":{"started_at":"2026-11-02T08:31:40.918273Z","heard_at":"2027-03-16T18:47:14.203917Z",` +
		`"last_activity":"2027-03-16T17:24:08Z","addressed":["whatsapp","sms","email"],"consented":["email"],"connected":["whatsapp","email"],` +
		`"products":[{"id":"1720493856","asked":true,"read_at":"2027-03-17T13:24:08.441029Z","stock":"in_stock","shown":true,` +
		`"categories":["90412"]}],"country":"KW"},"arm":{"arm":"reminded","rollout_percent":50,"holdout_percent":5}}`},
	{"snapshot", Snapshots, `{"cart":{"id":"1093857261","status":"active","person":{"customer":"738204915","country":"الكويت"},` +
		`"total":{"amount":"41.375","currency":"KWD"},"subtotal":{"amount":"38.9","currency":"KWD"},"discount":{"amount":"2.15",` +
		`"currency":"KWD"},"items":[{"product":"1720493856","quantity":2},{"product":"308571642","quantity":1}],` +
		`"checkout_url":"https://oudandamber.store/checkout/Xk29fLq0Zr","created_at":"2027-03-14T06:12:55Z",` +
		`"updated_at":"2027-03-16T17:24:08Z"},"phone":"kLDbnYd5PxLtBpVEwDu4gA","email":"wqEA1AQsiRpCgow0nGoeZw",` +
		`"email_domain":"mail.example","zone":"Asia/Kuwait","country":"KW"}`},
}

func TestAnyTextComesBackWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sample := rapid.SampledFrom(samples).Draw(t, "sample")
		cut := rapid.IntRange(0, len(sample.text)).Draw(t, "cut")
		text := append([]byte(sample.text[:cut]), rapid.SliceOf(rapid.Byte()).Draw(t, "tail")...)
		text = bytes.Repeat(text, rapid.IntRange(1, 200).Draw(t, "repeats")) // the dictionary reaches only the first 64 kB
		if got, err := Unpack(sample.dictionary.Pack(text)); err != nil || !bytes.Equal(got, text) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestTheDictionariesNeverChange(t *testing.T) {
	sums := map[Dictionary]string{}
	for number, dictionary := range dictionaries {
		sums[number] = fmt.Sprintf("%.8x", sha256.Sum256(dictionary.Bytes()))
	}
	assert.Equal(t, "checksums", sums, map[Dictionary]string{
		Events: "5114efb678773e9d", Messages: "653a6dc4805c5c03", Plans: "e55428acfca54b2f", Snapshots: "6a3dba722a7b02be",
	})
}

func TestAStoredValueStillUnpacks(t *testing.T) {
	stored := assert.Must(base64.StdEncoding.DecodeString("AUAVAAJqZgIANwF4FQAIFHMiOltdfQ=="))
	assert.Equal(t, "text", string(assert.Must(Unpack(stored))), `{"event":"abandoned.cart","merchant":7,"coupon":null,"items":[]}`)
}

func TestWhatWasNotPackedIsRefused(t *testing.T) {
	packed := Events.Pack([]byte(samples[0].text))
	for _, value := range [][]byte{nil, []byte(`{}`), packed[:len(packed)-1]} {
		if text, err := Unpack(value); err == nil {
			t.Errorf("%q unpacked as %q", value, text)
		}
	}
}

func BenchmarkPack(b *testing.B) {
	for _, sample := range samples {
		text := []byte(sample.text)
		packed := sample.dictionary.Pack(text)
		b.Run(sample.name, func(b *testing.B) {
			for b.Loop() {
				sample.dictionary.Pack(text)
			}
			b.ReportMetric(float64(len(text)), "B/text")
			b.ReportMetric(float64(len(packed)), "B/packed")
		})
		b.Run(sample.name+"/unpack", func(b *testing.B) {
			for b.Loop() {
				assert.Must(Unpack(packed))
			}
		})
	}
}
