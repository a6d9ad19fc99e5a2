package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/shop"
)

func TestTheAuditLogNamesWhomAndWhat(t *testing.T) {
	w, s := liveStore(t)
	owner := w.SignIn(s.Key("owner"), "en")
	guest := world.Decode[struct{ ID string }](w, w.Must(http.MethodPost, s.Path("/invitations"), `{"name": "Sara", "role": "viewer"}`)).ID
	cart := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Noura")})
	w.Settle()
	assert.Equal(t, "stopping a cart", s.Decide(cart, "stop"), http.StatusOK)
	owner.Post(s.Page("/pause"), url.Values{"paused": {"on"}})
	s.Patch(`{"paused": false}`)
	s.Patch(`{"rollout_percent": 40}`)
	owner.Post(s.Page("/reports/holdout"), url.Values{"percent": {"20"}})
	owner.Post(s.Page("/team/members/"+guest+"/role"), url.Values{"role[" + guest + "]": {"marketer"}})
	owner.Post(s.Page("/team/members/"+guest+"/revoke"), nil)
	expectPage(t, owner.Get(s.Page("/team/audit")), http.StatusOK,
		"The owner Revoked access Sara (", "Previous role: ViewerRole: Marketer Sara (", "Invited a personRole: Viewer Sara (",
		"Decision: Stop", "The owner Paused sending", "Admin Resumed sending",
		"Share of shoppers: 40", "Holdout (%): 20Published as version: 3")

	type entry struct {
		ActorName  string `json:"actor_name"`
		MemberName string `json:"member_name"`
		Facts      map[string]string
	}
	assert.Equal(t, "the API's entry", get[struct{ Entries []entry }](s, "/audit").Entries[1],
		entry{"The owner", "Sara", map[string]string{"previous_role": "viewer", "role": "marketer"}})

	host := w.SignIn(w.Config.AdminToken, "en")
	host.Post("/fleet/pause", url.Values{"paused": {"on"}})
	expectPage(t, host.Get("/fleet/audit"), http.StatusOK, " UTC Admin Paused sending for all stores")
}

func TestTheAuditLogNamesSomeCartsAndPeopleUntilTheyAreErased(t *testing.T) {
	w, s := liveStore(t)
	var shoppers []fakesalla.Shopper
	for range 22 {
		shopper := s.NewShopper("Noura")
		shopper.Email = ""
		shoppers = append(shoppers, shopper)
	}
	s.Grant(shoppers...)
	erased, kept := s.Abandon(fakesalla.Cart{Shopper: shoppers[0]}), s.Abandon(fakesalla.Cart{Shopper: shoppers[1]})
	w.Settle()
	w.Must(http.MethodPost, s.Path("/carts/stop"), fmt.Sprintf(`{"carts": [{"id": %q}, {"id": "404"}, {"id": %q}]}`, erased.ID, kept.ID))
	masked := shop.Address(shoppers[1].Phone).Masked()
	expectPage(t, w.SignIn(s.Key("owner"), "en").Get(s.Page("/team/audit")), http.StatusOK,
		fmt.Sprintf("%s %s", erased.ID, kept.ID), "Addresses: 22", masked, "Others: 2")

	w.Must(http.MethodPost, s.Path("/shoppers/erase"), `{"address": "`+shoppers[0].Phone+`"}`)
	var carts, addresses []string
	for _, e := range get[struct {
		Entries []struct{ Carts, Addresses []string }
	}](s, "/audit").Entries {
		carts, addresses = append(carts, e.Carts...), append(addresses, e.Addresses...)
	}
	assert.Equal(t, "the carts", carts, []string{string(kept.ID)})
	assert.Equal(t, "how many addresses", len(addresses), 19)
	assert.Equal(t, "the first", addresses[0], masked)
}

func TestAnInvitationSaysWhatItIsForOrWhyItIsClosed(t *testing.T) {
	w, s := liveStore(t)
	invite := func() (id, link string) {
		reply := w.Must(http.MethodPost, s.Path("/invitations"), `{"name": "Sara", "role": "marketer"}`)
		made := world.Decode[struct{ ID, URL string }](w, reply)
		return made.ID, "/join/" + path.Base(made.URL) + "?lang=en"
	}
	stranger := world.Visitor{World: w}
	_, used := invite()
	expectPage(t, stranger.Get(used), http.StatusOK, "دار الورد", "Marketer")
	expectPage(t, stranger.Post(used, nil), http.StatusSeeOther)
	expectPage(t, stranger.Post(used, nil), http.StatusUnprocessableEntity, "It has been used.")
	expectPage(t, w.SignIn(w.Config.AdminToken, "en").Get(s.Page("/team/audit")), http.StatusOK, "Sara Accepted an invitationRole: Marketer")
	id, replaced := invite()
	w.Must(http.MethodPost, s.Path("/members/"+id+"/invitation"), "")
	_, expired := invite()
	w.Skip(7 * 24 * time.Hour)
	for link, why := range map[string]string{used: "It has been used.", replaced: "replaced by a newer one", expired: "It has expired"} {
		reply := stranger.Get(link)
		expectPage(t, reply, http.StatusGone, why)
		assert.Equal(t, "it names the store", strings.Contains(reply.Body, "دار الورد"), false)
	}
}
