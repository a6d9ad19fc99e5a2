package whatsapp_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/providertest"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/whatsapp"
)

func TestContentOfRepliesAndEchoes(t *testing.T) {
	const file = `"id":"31","mime_type":"a/b","url":"http://127.0.0.1/never"`
	media := providers.Media{ID: "31", Type: "a/b"}
	for members, want := range map[string]struct {
		kind           providers.ContentKind
		text, original string
		media          providers.Media
	}{
		`"text":{"body":"إيقاف"}`:                         {kind: providers.ContentText, text: "إيقاف"},
		`"button":{"payload":"P","text":"Stop"}`:          {kind: providers.ContentText, text: "Stop"},
		`"interactive":{"button_reply":{"title":"Stop"}}`: {kind: providers.ContentText, text: "Stop"},

		`"image":{` + file + `,"caption":"this?"}`: {kind: providers.ContentImage, text: "this?", media: media},
		`"image":{"id":"../me"}`:                   {kind: providers.ContentImage},
		`"audio":{` + file + `,"voice":true}`:      {kind: providers.ContentVoice, media: media},
		`"audio":{` + file + `}`:                   {kind: providers.ContentAudio, media: media},
		`"video":{` + file + `}`:                   {kind: providers.ContentVideo, media: media},
		`"document":{` + file + `}`:                {kind: providers.ContentDocument, media: media},
		`"sticker":{` + file + `}`:                 {kind: providers.ContentSticker, media: media},

		`"edit":{"original_message_id":"w1","message":{"image":{"caption":"STOP"}}}`: {
			kind: providers.ContentEdit, text: "STOP", original: "w1",
		},
		`"revoke":{"original_message_id":"w1"}`: {kind: providers.ContentRevoke, original: "w1"},

		`"type":"location","location":{"latitude":24}`:    {kind: providers.ContentUnknown},
		`"type":"unsupported","errors":[{"code":131060}]`: {kind: providers.ContentUnknown},
	} {
		for kind, list := range map[providers.NoticeKind]string{
			providers.Reply: `"messages":[{"from":"966550000001",`,
			providers.Echo:  `"message_echoes":[{"from":"966500000099","to":"966550000001",`,
		} {
			got, err := notices(t, config.PhoneNumberID, list+`"id":"w2","timestamp":"1798200100",`+members+"}]")
			assert.NoError(t, err)
			providertest.Same(t, list+members, got, []providers.Notice{{
				Kind: kind, At: time.Unix(1798200100, 0), Address: message.To, Text: want.text,
				Content: providers.Content{Kind: want.kind, ID: "w2", Original: want.original, Media: want.media},
			}})
		}
	}
}

func TestAnAnswerNeedsTheWindow(t *testing.T) {
	r := providertest.NewRig(t, provider)
	answer := providers.Message{Reference: message.Reference, To: message.To, Answer: true, Text: "نعم\nمتوفر"}

	r.Account.Echoed(message.To, fakeproviders.Text("Hello"))
	r.Send(answer, providers.Accepted)
	late := r.Notice(r.Account.Receipt(r.Account.Attempts()[0], fakeproviders.Delivered)).Result
	refused := senderAt(t, providertest.Answering(t, http.StatusBadRequest, `{"error":{"code":131047}}`)).Send(t.Context(), answer)
	for _, result := range []providers.Result{late, refused} {
		if !result.WindowClosed() || result.Outcome != providers.Rejected || result.Unexplained() {
			t.Errorf("got %+v, want a closed window that is nobody's fault", result)
		}
	}

	r.Account.Replied(message.To, "Is size 54 in stock?")
	r.Send(answer, providers.Accepted)
	received := r.Account.Received(message.To)
	if len(received) != 1 || received[0].Text != answer.Text || !received[0].FreeText {
		t.Fatalf("she received %+v", received)
	}
	providertest.Same(t, "its pricing", r.Notice(r.Account.Receipt(received[0], fakeproviders.Sent)).Pricing,
		providers.Pricing{Type: "free_customer_service", Category: "service"})
}

func TestABadAnswerIsNotBlamedOnTheAccount(t *testing.T) {
	sender := senderAt(t, providertest.Answering(t, http.StatusBadRequest, `{"error":{"code":100}}`))
	for text, code := range map[string]string{" ": "empty text", strings.Repeat("ن", 4097): "text too long", "odd": "100"} {
		providertest.Same(t, code, sender.Send(t.Context(), providers.Message{To: message.To, Answer: true, Text: text}),
			providers.Result{Outcome: providers.Rejected, Isolated: true, Code: "whatsapp " + code})
	}
}

func TestFetchMedia(t *testing.T) {
	r := providertest.NewRig(t, provider)
	fetcher := r.Sender.(providers.MediaFetcher)
	media := r.Notice(r.Account.Wrote(message.To, fakeproviders.VoiceNote([]byte("OggS")))).Content.Media

	file, err := fetcher.FetchMedia(t.Context(), media.ID, 4)
	assert.NoError(t, err)
	providertest.Same(t, "the file", file, providers.MediaFile{Type: media.Type, Data: []byte("OggS")})
	for id, want := range map[string]error{media.ID: providers.ErrMediaTooLarge, "7": providers.ErrMediaGone, "app": providers.ErrMediaGone} {
		if _, err := fetcher.FetchMedia(t.Context(), id, 3); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", id, err, want)
		}
	}
}

func TestFetchMediaDistrustsTheDownload(t *testing.T) {
	elsewhere := providertest.Serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the token went elsewhere") })
	for name, c := range map[string]struct {
		addresses []string // that the API gives, in turn
		want      string
	}{
		"an expired address is renewed": {[]string{"/expired", "/small"}, "<nil>"},
		"but only once":                 {[]string{"/expired", "/expired"}, providers.ErrMediaGone.Error()},
		"an understated size":           {[]string{"/large"}, providers.ErrMediaTooLarge.Error()},
		"a redirect":                    {[]string{"/moved"}, "download a file: status 302"},
		"plain HTTP":                    {[]string{elsewhere + "/small"}, "download a file: its address is not an https URL"},
	} {
		var asked atomic.Int32
		sender := senderAt(t, providertest.Serve(t, func(w http.ResponseWriter, r *http.Request) {
			switch r.URL.Path {
			case "/v26.0/31":
				address := c.addresses[asked.Add(1)-1]
				if strings.HasPrefix(address, "/") {
					address = "http://" + r.Host + address
				}
				fmt.Fprintf(w, `{"url":%q,"file_size":1}`, address)
			case "/small":
				fmt.Fprint(w, "1234")
			case "/large":
				fmt.Fprint(w, "12345")
			case "/moved":
				http.Redirect(w, r, elsewhere, http.StatusFound)
			default:
				http.NotFound(w, r)
			}
		}))
		_, err := sender.FetchMedia(t.Context(), "31", 4)
		providertest.Same(t, name, fmt.Sprint(err), c.want)
	}
}

func TestANumberOnAPhoneSendsSlower(t *testing.T) {
	for coexistence, want := range map[bool]int{false: 80, true: 20} {
		sender := assert.Must(whatsapp.NewSignedUp(whatsapp.SignupConfig{Config: config, Coexistence: coexistence}))
		providertest.Same(t, "messages a second", sender.(providers.Pacer).PerSecond(), want)
	}
}
