package whatsapp_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/providertest"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

const nowhere = "http://127.0.0.1" // reading a callback makes no call

func TestHandshake(t *testing.T) {
	for query, want := range map[string]string{
		"hub.mode=subscribe&hub.verify_token=hello":   "1158201444",
		"hub.mode=subscribe&hub.verify_token=hell":    "",
		"hub.mode=subscribe":                          "",
		"hub.mode=unsubscribe&hub.verify_token=hello": "",
	} {
		values, err := url.ParseQuery(query + "&hub.challenge=1158201444")
		assert.NoError(t, err)
		if got, ok := senderAt(t, nowhere).Handshake(values); got != want || ok != (want != "") {
			t.Errorf("%s: got %q, %v", query, got, ok)
		}
	}
}

// Meta publishes no vector, so this is the second HMAC-SHA256 case of RFC 4231.
func TestSignature(t *testing.T) {
	const digest = "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"
	for signature, want := range map[string]bool{"sha256=" + digest: true, digest: false, "sha256=" + digest[:62]: false, "sha256=": false} {
		callback := providers.Callback{Header: http.Header{"X-Hub-Signature-256": {signature}}, Body: []byte("what do ya want for nothing?")}
		providertest.Same(t, signature, senderAt(t, nowhere).Verify(callback), want)
	}
}

func TestABatchGivesWhatItsPartsGive(t *testing.T) {
	r := providertest.NewRig(t, provider)
	parts := []fakeproviders.Callback{
		r.Account.Replied(message.To, "STOP"), r.Account.Replied(message.To, "STOP"), r.Account.StoppedMarketing(message.To),
	}
	for _, id := range []string{"wamid.1", "wamid.2"} {
		for _, status := range []fakeproviders.Status{fakeproviders.Read, fakeproviders.Delivered, fakeproviders.Sent} {
			parts = append(parts, r.Account.Receipt(fakeproviders.Attempt{ID: id, To: message.To}, status))
		}
	}
	batched, ids := r.Notices(r.Account.Batch(parts...)), map[string]bool{}
	if len(batched) != len(parts) {
		t.Fatalf("%d notices from %d parts", len(batched), len(parts))
	}
	for i, part := range parts {
		if alone := r.Notice(part); alone != batched[i] || ids[alone.ID] {
			t.Errorf("alone %+v, batched %+v, after %v", alone, batched[i], ids)
		}
		ids[batched[i].ID] = true
	}
}

func notices(t *testing.T, numberID, updates string) ([]providers.Notice, error) {
	t.Helper()
	body := fmt.Appendf(nil, `{"entry":[{"changes":[{"value":{"metadata":{"phone_number_id":%q},%s}}]}]}`, numberID, updates)
	return senderAt(t, nowhere).Notices(providers.Callback{Body: body})
}

func TestUpdates(t *testing.T) {
	const (
		status     = `"statuses":[{"id":"wamid.1",`
		reply      = `"messages":[{"id":"wamid.2",`
		preference = `"user_preferences":[{"timestamp":1798200100,"category":"marketing_messages",`
	)
	at := time.Unix(1798200100, 0)
	about := func(outcome providers.Outcome, code string) providers.Result {
		return providers.Result{Outcome: outcome, Code: code, ProviderID: "wamid.1"}
	}
	for update, want := range map[string][]providers.Notice{
		status + `"status":"read","timestamp":"1798200100","biz_opaque_callback_data":"900000000000000001"`: {
			{Kind: providers.Receipt, At: at, Reference: message.Reference, Result: about(providers.Delivered, ""), Read: true},
		},
		status + `"status":"sent","timestamp":"1798200100000","biz_opaque_callback_data":"campaign 7"`: {
			{Kind: providers.Receipt, Result: about(providers.Accepted, "")},
		},
		status + `"status":"failed"`: {{Kind: providers.Receipt, Result: about(providers.Rejected, "whatsapp failed without a code")}},
		status + `"status":"novel"`:  nil,

		status + `"status":"sent","pricing":{"billable":true,"pricing_model":"PMP","type":"regular","category":"service"}`: {
			{Kind: providers.Receipt, Result: about(providers.Accepted, ""), Pricing: providers.Pricing{Type: "regular", Category: "service"}},
		},

		reply + `"context":{"id":"wamid.1"},"text":{"body":"a username"}`: {{
			Kind: providers.Reply, Result: about(providers.Unknown, ""), Text: "a username",
			Content: providers.Content{Kind: providers.ContentText, ID: "wamid.2"},
		}},
		reply + `"reaction":{"message_id":"wamid.1","emoji":"👍"}`: {{
			Kind: providers.Reply, Result: about(providers.Unknown, ""), Text: "👍",
			Content: providers.Content{Kind: providers.ContentReaction, ID: "wamid.2"},
		}},
		reply + `"text":{"body":"from nobody"}`: nil,

		preference + `"wa_id":"966550000001","value":"stop"`: {
			{
				Kind: providers.OptOut, At: at, Address: message.To, Result: providers.Result{Outcome: providers.OptedOut, Code: "whatsapp preference"},
			},
		},
		preference + `"wa_id":"966550000001","value":"resume"`: nil,
		preference + `"value":"stop"`:                          nil,
	} {
		got, err := notices(t, config.PhoneNumberID, update+"}]")
		assert.NoError(t, err)
		providertest.Same(t, update, got, want)

		got, err = notices(t, "3", update+"}]")
		assert.NoError(t, err)
		providertest.Same(t, "for another number, "+update, got, nil)
	}
}

func TestAnUnreadableUpdateLosesNoOther(t *testing.T) {
	got, err := notices(t, config.PhoneNumberID, `"statuses":[7,{"recipient_id":"966550000001"},{"id":"wamid.1","status":"sent"}]`)
	if len(got) != 1 || err == nil || strings.Contains(err.Error(), "9665") {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestEveryIDOfAPersonIsRead(t *testing.T) {
	const (
		contacts = `"contacts":[{"wa_id":"966550000002","user_id":"SA.2"},
			{"wa_id":"966550000001","user_id":"SA.1","parent_user_id":"SA.ENT.1"}],`
		stop = `"messages":[{"id":"wamid.2","text":{"body":"STOP"}`
	)
	user, both := shop.RecipientIDs{User: "SA.1"}, shop.RecipientIDs{User: "SA.1", ParentUser: "SA.ENT.1"}
	for update, want := range map[string]providers.Notice{
		`"statuses":[{"id":"w","status":"sent","recipient_user_id":"SA.1","recipient_parent_user_id":"SA.ENT.1"`: {Recipient: both},
		`"user_preferences":[{"category":"marketing_messages","value":"stop","user_id":"SA.1"`:                   {Recipient: user},

		`"messages":[{"id":"wamid.2","image":{},"from":"966550000001","from_user_id":"SA.1"`: {Address: message.To, Recipient: user},

		stop + `,"from_user_id":"SA.1","from_parent_user_id":"SA.ENT.1"`: {Recipient: both},
		stop + `,"from":"99912345"`:                                      {Recipient: shop.RecipientIDs{Number: "+99912345"}},
		contacts + stop + `,"from":"966550000001"`:                       {Address: message.To, Recipient: both},
		contacts + stop + `,"from_user_id":"SA.1"`:                       {Address: message.To, Recipient: both},
		contacts + stop + `,"from_user_id":"SA.3"`:                       {Recipient: shop.RecipientIDs{User: "SA.3"}},
		`"contacts":[{"user_id":"SA.1"}],` + stop:                        {Recipient: user},
	} {
		got, err := notices(t, config.PhoneNumberID, update+"}]")
		if err != nil || len(got) != 1 || got[0].Address != want.Address || got[0].Recipient != want.Recipient {
			t.Errorf("%s: got %+v, %v", update, got, err)
		}
	}
}
