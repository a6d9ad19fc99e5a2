package conversation_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/shop"
)

func TestThreadShowsEveryKindOfMessageByRole(t *testing.T) {
	t.Parallel()
	f := setUp(t, worldtest.New(t), "")
	var cart, other fakesalla.Cart
	f.remind(&cart, &other)
	const script = "<script>alert(1)</script>"
	f.CallBack(shop.WhatsApp,
		f.WhatsApp.Wrote(phone(cart), fakeproviders.VoiceNote([]byte("OggS"))),
		f.WhatsApp.Wrote(phone(cart), fakeproviders.File("document", "text/html", []byte(script), "المقاس")),
		f.WhatsApp.Wrote(phone(cart), fakeproviders.File("video", "video/mp4", make([]byte, 16<<20+1), "")),
		f.WhatsApp.Wrote(phone(cart), fakeproviders.Other("hologram")))
	f.w.Skip(time.Minute)
	f.writes(other, "Hello?")
	regretted := f.WhatsApp.Replied(phone(other), "A mistake")
	f.CallBack(shop.WhatsApp, regretted, f.WhatsApp.Wrote(phone(other), fakeproviders.Revocation(regretted.MessageID())))
	f.w.Settle()
	assert.Equal(t, "a deleted message", f.thread(other).last(), entry{Number: 2, From: "shopper", Kind: "revoke"})
	first := worldtest.Get[page](f.Store, "/conversations?limit=1")
	assert.Equal(t, "the longest wait first", first.carts(), []shop.CartID{cart.ID})
	assert.Equal(t, "the next page", worldtest.Get[page](f.Store, "/conversations?cursor="+first.NextCursor).carts(), []shop.CartID{other.ID})

	f.CallBack(shop.WhatsApp, f.WhatsApp.Echoed(phone(cart), fakeproviders.Text("متوفر")))
	f.w.Settle()
	assert.Equal(t, "the thread", f.thread(cart).outline(),
		[]string{"reminder text sent", "shopper voice", "shopper document", "shopper video", "shopper unknown", "phone text"})
	list := worldtest.Get[page](f.Store, "/conversations")
	assert.Equal(t, "once the phone has answered", fmt.Sprint(list.Waiting, list.carts()), fmt.Sprint(1, []shop.CartID{other.ID, cart.ID}))

	operator, marketer, viewer, route := f.Key("operator"), f.Key("marketer"), f.Key("viewer"), f.route(cart)
	for number, want := range map[int]string{1: "200 audio/ogg", 2: "200 application/octet-stream", 3: "502 ", 4: "404 "} {
		reply := f.as(operator, http.MethodGet, fmt.Sprintf("%s/messages/%d/media", route, number), "")
		got := fmt.Sprint(reply.Status, " ", strings.TrimSuffix(reply.Header.Get("Content-Type"), "application/problem+json"))
		if assert.Equal(t, "a file", got, want); reply.Status == http.StatusOK {
			assert.Equal(t, "its policy", reply.Header.Get("Content-Security-Policy"), "sandbox; default-src 'none'")
		}
	}
	for _, path := range []string{route, "/conversations"} {
		body := f.as(viewer, http.MethodGet, path, "").Body
		for _, secret := range []string{"المقاس", "متوفر", "سارة", "Hello", cart.Shopper.Phone} {
			assert.Equal(t, "a viewer sees "+secret, strings.Contains(body, secret), false)
		}
	}

	writers := func(key string) int {
		return len(world.Decode[thread](f.w, f.as(key, http.MethodGet, route, "")).Writers)
	}
	f.as(operator, http.MethodPost, route+"/writing", "")
	assert.Equal(t, "the others who write", []int{writers(operator), writers(marketer)}, []int{0, 1})
	f.as(operator, http.MethodPost, route+"/messages", yes)
	assert.Equal(t, "once the answer is sent", writers(marketer), 0)
	assert.Equal(t, "it is audited", strings.Contains(f.w.Must(http.MethodGet, f.Path("/audit"), "").Body, "answer-conversation"), true)
}

func TestFloodFromOneSenderIsCutShort(t *testing.T) {
	t.Parallel()
	f := setUp(t, worldtest.New(t), "")
	var cart, other fakesalla.Cart
	f.remind(&cart, &other)
	for range 5 {
		flood := make([]fakeproviders.Callback, 200)
		for i := range flood {
			flood[i] = f.WhatsApp.Replied(phone(cart), "Hello?")
		}
		f.CallBack(shop.WhatsApp, f.WhatsApp.Batch(flood...))
		f.w.Settle()
	}
	assert.Equal(t, "entries", worldtest.Rows(f.w, "conversation_entries"), 101)
	assert.Equal(t, "the last", f.thread(cart).last().Kind, "omitted")

	f.wantAnswer(cart, yes, "201")
	f.writes(cart, "At last")
	assert.Equal(t, "after an answer", f.thread(cart).last().Text, "At last")
	f.w.Pass(day)
	assert.Equal(t, "reminders", []int{f.reminders(cart), f.reminders(other)}, []int{1, 2})
}

func TestSomebodyIsToldOfAConversationThatWaits(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	mail := w.UseMailServer()
	f := setUp(t, w, "")
	var ignored, answered fakesalla.Cart
	f.remind(&ignored, &answered)
	f.writes(ignored, "المقاس 54 متوفر؟")
	f.writes(answered, "Hello?")
	f.wantAnswer(answered, yes, "201")
	w.Pass(14 * time.Minute)
	assert.Equal(t, "emails before 15 minutes", mail.Count(), 0)
	w.Pass(2 * time.Minute)
	f.writes(ignored, "؟")
	w.Pass(time.Hour)
	emails := mail.Received(f.OwnAddress())
	if len(emails) != 1 || !strings.Contains(emails[0].Text, f.Page(f.route(ignored))) || strings.Contains(emails[0].Text, "المقاس") {
		t.Errorf("the store got %+v", emails)
	}

	type event struct {
		Type string
		Data struct {
			Cart  shop.CartID
			Entry int
			From  string
		}
	}
	events := worldtest.Get[struct{ Events []event }](f.Store, "/events?types=conversation.opened,conversation.message").Events
	events = slices.DeleteFunc(events, func(e event) bool { return e.Data.Cart != answered.ID })
	assert.Equal(t, "events", sliceutil.Map(events, func(e event) string { return fmt.Sprint(e.Type, " ", e.Data.Entry, " ", e.Data.From) }),
		[]string{"conversation.opened 1 shopper", "conversation.message 1 shopper", "conversation.message 2 team"})
}

func TestTextsAreExportedErasedAndPruned(t *testing.T) {
	t.Parallel()
	f := setUp(t, worldtest.New(t), "")
	var erased, kept fakesalla.Cart
	f.remind(&erased, &kept)
	for _, cart := range []fakesalla.Cart{erased, kept} {
		f.writes(cart, "Is size 54 in stock?")
		f.wantAnswer(cart, `{"text": "It is, in blue."}`, "201")
	}
	f.w.Settle()
	her := `{"address": "` + erased.Shopper.Phone + `"}`
	export := f.w.Must(http.MethodPost, f.Path("/shoppers/export"), her).Body
	assert.Equal(t, "the export has both sides", strings.Contains(export, "size 54") && strings.Contains(export, "in blue"), true)

	f.w.Must(http.MethodPost, f.Path("/shoppers/erase"), her)
	f.writes(erased, "Hello?")
	tables := []string{"conversations", "conversation_entries", "chat_outbox"}
	rows := sliceutil.Map(tables, func(table string) int { return worldtest.Rows(f.w, table) })
	assert.Equal(t, "rows after the erasure", rows, []int{1, 2, 1})

	f.w.Skip(f.w.Config.KeepEvents + day)
	f.w.Await("the texts to be pruned", func() bool {
		return worldtest.Rows(f.w, "conversation_entries WHERE sealed_text IS NOT NULL")+
			worldtest.Rows(f.w, "chat_outbox WHERE sealed_content IS NOT NULL") == 0
	})
	assert.Equal(t, "entries that are left", f.thread(kept).LastEntry, 2)
}
