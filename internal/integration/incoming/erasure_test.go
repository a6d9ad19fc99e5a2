package incoming_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/pack"
	"github.com/awda/awda/internal/base/seal"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
)

var base64Text = regexp.MustCompile(`[A-Za-z0-9+/]{16,}=*`)

// holding returns the tables that have a text of the store's: in clear, sealed, or as base64 under a seal.
func holding(s *world.Store, text string) []string {
	w, ctx := s.World, s.World.Host.Context()
	ring := assert.Must(seal.Unlock(ctx, w.Pool, assert.Must(seal.ParseKeys(w.Config.SecretKey))))
	return slices.DeleteFunc(pgtest.TablesWith(w.Host, w.Pool, "store_id"), func(table string) bool {
		fields := ` FROM ` + table + ` r, jsonb_each_text(to_jsonb(r)) f WHERE store_id = $1 AND f.value IS NOT NULL`
		content := assert.Must(db.Collect(ctx, w.Pool, pgx.RowTo[string], `SELECT f.value`+fields, s.StoreID()))
		sealedSQL := `SELECT f.value::bytea` + fields + ` AND f.key ^@ 'sealed_'`
		for _, sealed := range assert.Must(db.Collect(ctx, w.Pool, pgx.RowTo[[]byte], sealedSQL, s.StoreID())) {
			plain := string(assert.Must(ring.Open(s.StoreID(), sealed)))
			content = append(content, plain, base64Text.ReplaceAllStringFunc(plain, func(encoded string) string {
				decoded, _ := base64.StdEncoding.DecodeString(encoded) // most such text is no base64
				return string(decoded)
			}))
		}
		packedSQL := `SELECT f.value::bytea` + fields + ` AND f.key IN ('plan', 'snapshot') AND f.value ^@ '\x'`
		for _, packed := range assert.Must(db.Collect(ctx, w.Pool, pgx.RowTo[pack.JSON], packedSQL, s.StoreID())) {
			content = append(content, string(packed))
		}
		return !strings.Contains(strings.Join(content, "\n"), text)
	})
}

func TestErasureReachesWebhooksInBothDirections(t *testing.T) {
	w, s := liveStore(t)
	from := open(t, s, "notpanel", mapping)
	crm := s.OpenEndpoint(`"events": ["consent.granted", "message.sent", "cart.converted"], "addresses": true, "batches": true`)
	crm.Answer(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a part fails the test
		http.Error(w, string(body), http.StatusBadGateway)
	})
	leaving, staying := s.NewShopper("Sara"), s.NewShopper("Hind")
	s.Grant(leaving, staying)
	s.Abandon(fakesalla.Cart{Shopper: leaving})
	w.Pass(time.Hour)
	from.send(from.event("placed", `"email": %q`, leaving.Email), from.event("unmapped", `"phone": %q`, leaving.Phone))
	from.post(from.batch(time.Now(), fmt.Sprintf(`{"event": "left", "data": {"phone": %q, "friend": %q}}`, staying.Phone, leaving.Phone)))
	w.Settle()
	resend := func() world.Reply {
		return w.Send(http.MethodPost, w.URL()+"/api/v1"+s.Path("/webhook-deliveries/1/resend"),
			http.Header{"Authorization": {"Bearer " + w.Config.AdminToken}, "Idempotency-Key": {"k"}}, "")
	}
	resend()
	before := holding(s, leaving.Phone)
	for _, table := range []string{"idempotency_keys", "inbox_events", "webhook_attempts", "webhook_deliveries"} {
		assert.Equal(t, table+" has the address at first", slices.Contains(before, table), true)
	}

	w.Must(http.MethodPost, s.Path("/shoppers/erase"), `{"address": "`+leaving.Email+`"}`)
	assert.Equal(t, "tables with an address", slices.Concat(holding(s, leaving.Phone[4:]), holding(s, leaving.Email)), nil)
	assert.Equal(t, "a repeat whose reply is gone", resend().Status, http.StatusConflict)
	assert.Equal(t, "a trial on a cleared event",
		w.Call(http.MethodPost, from.path("/events/"+from.log("")[0].ID+"/trial"), "").Status, http.StatusNotFound)
	assert.Equal(t, "another's stop still blocks",
		strings.Contains(w.Must(http.MethodGet, s.Path("/dead-letters"), "").Body, `"blocking":true`), true)

	crm.AnswerStatus(http.StatusOK)
	w.Must(http.MethodPost, s.Path("/webhook-deliveries/1/resend"), "")
	type batch struct {
		Events []struct{ Data struct{ Address string } }
	}
	var addresses []string
	for _, e := range world.Decode[batch](w, world.Reply{Body: crm.Received()[len(crm.Received())-1].Body}).Events {
		addresses = append(addresses, e.Data.Address)
	}
	assert.Equal(t, "the batch that both were in", slices.Sorted(slices.Values(addresses)), []string{"", "", staying.Phone, staying.Email})
}

func TestReplyThatComesAfterAnErasureIsNotLogged(t *testing.T) {
	w, s := liveStore(t)
	crm, shopper := s.OpenEndpoint(`"events": ["consent.granted"], "addresses": true`), s.NewShopper("Sara")
	crm.Answer(func(reply http.ResponseWriter, r *http.Request) {
		w.Call(http.MethodPost, s.Path("/shoppers/erase"), `{"address": "`+shopper.Phone+`"}`)
		_, _ = io.Copy(reply, r.Body) // an echo
	})
	s.GrantWhatsApp(shopper)
	w.Settle()
	assert.Equal(t, "requests, and tables with the address", []int{len(crm.Received()), len(holding(s, shopper.Phone))}, []int{1, 0})
}
