package api_test

import (
	"net/http"
	"testing"

	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

type storeView struct {
	ID, Name, Mode                 string
	Paused                         bool
	RolloutPercent                 int `json:"rollout_percent"`
	Timezone, Language, Connection string
}

func TestSwitchesChangeAndAreLogged(t *testing.T) {
	w := worldtest.New(t)
	s := w.OpenStore("دار الورد")
	s.Install()
	w.Settle()
	want := storeView{
		ID: string(s.StoreID()), Name: "دار الورد", Mode: "shadow", RolloutPercent: 100,
		Timezone: "Asia/Riyadh", Language: "ar", Connection: "ok",
	}
	assert.Equal(t, "a new store", get[storeView](w, s.Path("")), want)

	s.Patch(`{"mode": "live", "paused": true}`)
	reply := w.Must(http.MethodPatch, s.Path(""), `{"rollout_percent": 0, "timezone": "Asia/Dubai", "language": "en"}`)
	want.Mode, want.Paused, want.RolloutPercent, want.Timezone, want.Language = "live", true, 0, "Asia/Dubai", "en"
	assert.Equal(t, "the reply", world.Decode[storeView](w, reply), want)
	assert.Equal(t, "the store", get[storeView](w, s.Path("")), want)

	w.LiveStore("Another", "")
	type change struct{ Actor, Setting, Value string }
	assert.Equal(t, "the log", pages(w, s.Path("/log"), 3, func(p struct{ Changes []change }) []change { return p.Changes }), [][]change{
		{{"store", "connection", "ok"}, {"admin", "mode", "live"}, {"admin", "paused", "true"}},
		{{"admin", "rollout_percent", "0"}, {"admin", "timezone", "Asia/Dubai"}, {"admin", "language", "en"}},
	})
}

func TestStoresArePaged(t *testing.T) {
	w := worldtest.New(t)
	assert.Equal(t, "no stores", w.Must(http.MethodGet, "/stores", "").Body, `{"stores":[],"next_cursor":null}`+"\n")
	var ids []withID
	for range 3 {
		s := w.OpenStore("A store")
		s.Install()
		ids = append(ids, withID{string(s.StoreID())})
	}
	assert.Equal(t, "pages",
		pages(w, "/stores", 2, func(p struct{ Stores []withID }) []withID { return p.Stores }), [][]withID{ids[:2], ids[2:]})
}
