package migrations_test

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/migrations"
)

// release is what a released Awda said of the database that it left, in the folder beside this file.
type release struct {
	Now      time.Time
	Key      []string
	Carts    map[string]fakesalla.Cart
	Shoppers map[string]fakesalla.Shopper
	Answers  []struct {
		Method, Path, Request string
		Reply                 json.RawMessage
	}
}

const schema15 = "testdata/schema15/"

// restore returns a new database as the release left it.
func restore(t *testing.T) (url string) {
	t.Helper()
	file := assert.Must(os.Open(schema15 + "database.sql.gz"))
	defer file.Close()
	url = pgtest.Empty(t)
	conn := assert.Must(pgx.Connect(t.Context(), url))
	defer conn.Close(t.Context())
	assert.Must(conn.Exec(t.Context(), string(assert.Must(io.ReadAll(assert.Must(gzip.NewReader(file)))))))
	return url
}

// upgraded is today's Awda on that database. Its two stores are as Salla has them.
type upgraded struct {
	release
	t              *testing.T
	w              *world.World
	states, people *world.Store
}

func upgrade(t *testing.T) upgraded {
	t.Helper()
	t.Parallel()
	u := upgraded{t: t}
	if err := json.Unmarshal(assert.Must(os.ReadFile(schema15+"answers.json")), &u.release); err != nil {
		t.Fatal(err)
	}
	u.w = worldtest.NewAt(t, u.Now, func(c *app.Config) { c.SecretKey = u.Key })
	u.states, u.people = u.w.OpenStore("States"), u.w.OpenStore("People")
	for range 200 { // so that no new id is one of the release's
		u.people.NewShopper("")
	}
	for name, cart := range u.Carts {
		u.storeOf(name).PutCart(cart)
	}
	u.w.StopProcesses()
	u.w.MoveTo(restore(t))
	u.w.AddProcess()
	return u
}

func (u upgraded) storeOf(cart string) *world.Store {
	prefixes := []string{"erased", "returned", "sister", "placeholder"}
	if slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(cart, p) }) {
		return u.people
	}
	return u.states
}

// reconnect gives Awda the secrets of this run's stand-ins.
func (u upgraded) reconnect() {
	for _, s := range []*world.Store{u.states, u.people} {
		s.Install()
		s.Connect(s.SMS)
		s.Connect(s.Email)
	}
	u.w.Settle()
}

func (u upgraded) post(s *world.Store, path, address string) world.Reply {
	return u.w.Call(http.MethodPost, s.Path(path), `{"address": "`+address+`"}`)
}

func (u upgraded) cartsFound(text string) int {
	reply := u.w.Must(http.MethodPost, u.people.Path("/carts/find"), `{"text": "`+text+`"}`)
	return len(world.Decode[struct{ Carts []struct{} }](u.w, reply).Carts)
}

func (u upgraded) reasonOfNewCart(s *world.Store, shopper string) string {
	cart := s.Abandon(fakesalla.Cart{Shopper: u.Shoppers[shopper]})
	u.w.Skip(20 * time.Minute)
	view := s.View(cart)
	return strings.TrimSpace(view.State + " " + view.Reason)
}

func TestMigratingLosesNoRowAndChangesNoValue(t *testing.T) {
	t.Parallel()
	url := restore(t)
	conn := assert.Must(pgx.Connect(t.Context(), url))
	defer conn.Close(t.Context())
	tables := append(pgtest.TablesWith(t, conn, "store_id"), "stores", "hash_key", "fleet")
	// The first only counted other tables' rows. The second becomes conversations, which has a test of its own.
	tables = slices.DeleteFunc(tables, func(table string) bool { return table == "day_totals" || table == "replies" })
	read := func() map[string][]map[string]json.RawMessage {
		rows := map[string][]map[string]json.RawMessage{}
		for _, table := range tables {
			// An erasure's records are rearranged, some carts are woken, an audience becomes a count of orders, and cached details
			// go stale. The other tests see to each.
			rows[table] = assert.Must(db.Collect(t.Context(), conn, pgx.RowTo[map[string]json.RawMessage],
				`SELECT to_jsonb(r) - 'wake_at' - 'audience' - 'fresh_until' FROM `+table+` r
				WHERE to_jsonb(r) ->> 'digest' IS DISTINCT FROM 'erasure'`))
		}
		return rows
	}
	before := read()
	if err := migrations.Up(t.Context(), url); err != nil {
		t.Fatal(err)
	}
	after := read()
	for table, column := range map[string]string{"cart_log": "facts", "cart_reads": "snapshot"} { // the same JSON, now as bytes
		after[table] = assert.Must(db.Collect(t.Context(), conn, pgx.RowTo[map[string]json.RawMessage],
			`SELECT to_jsonb(r) || jsonb_build_object('`+column+`', convert_from(`+column+`, 'UTF8')::jsonb) FROM `+table+` r`))
		assert.Equal(t, "rows of "+table, len(after[table]), len(before[table]))
	}
	for table, rows := range before {
		for _, row := range rows {
			if !slices.ContainsFunc(after[table], func(now map[string]json.RawMessage) bool {
				changed := func(column string) bool { return string(now[column]) != string(row[column]) }
				return !slices.ContainsFunc(slices.Collect(maps.Keys(row)), changed)
			}) {
				t.Errorf("%s has lost the row %s", table, assert.Must(json.Marshal(row)))
			}
		}
	}
	if len(before["carts"]) < 8 || len(before["consents"]) == 0 {
		t.Error("the release's database is not there")
	}
}

func TestMigratingCountsOrdersAndMakesDetailsStale(t *testing.T) {
	t.Parallel()
	url := restore(t)
	conn := assert.Must(pgx.Connect(t.Context(), url))
	defer conn.Close(t.Context())
	assert.Must(conn.Exec(t.Context(), `
		UPDATE carts SET audience = CASE state WHEN 'observed' THEN 'first_time' ELSE 'returning' END
		WHERE state IN ('observed', 'scheduled', 'converted')`))
	if err := migrations.Up(t.Context(), url); err != nil {
		t.Fatal(err)
	}
	counts := assert.Must(db.Collect(t.Context(), conn, pgx.RowTo[string], `
		SELECT DISTINCT concat_ws(' ', state, earlier_orders) FROM carts
		WHERE state IN ('observed', 'scheduled', 'converted', 'expired') ORDER BY 1`))
	assert.Equal(t, "orders by state", counts, []string{"converted 1", "expired", "observed 0", "scheduled"})
	fresh := assert.Must(db.One(t.Context(), conn, pgx.RowTo[int],
		`SELECT count(*) FROM details WHERE fresh_until > (SELECT max(changed_at) FROM carts)`))
	assert.Equal(t, "details that are still fresh", fresh, 0)
}

func TestMigratingFillsInWhatOrdersAndMessagesNowRecord(t *testing.T) {
	t.Parallel()
	url := restore(t)
	conn := assert.Must(pgx.Connect(t.Context(), url))
	defer conn.Close(t.Context())
	// Each key is an order's status, payment method and pending flag. Each value is its standing, progress and prepaid flag.
	want := map[string]string{
		",,f": "payment_not_shown", ",mada,f": "payment_not_shown t", "awaiting_tailor,mada,f": "payment_not_shown placed t",
		"shipped,,f": "payment_not_shown accepted", "shipped,cod,f": "payment_not_shown accepted f",
		"under_review,mada,f": "paid accepted t", "delivered,cod,f": "paid delivered f",
		"delivered,mada,t": "awaiting_payment delivered t", "payment_pending,bank,f": "awaiting_payment unpaid f",
		"canceled,,t": "cancelled cancelled", "restoring,mada,f": "refunded refunded t", "restored,,f": "refunded refunded",
	}
	assert.Must(conn.Exec(t.Context(), `
		INSERT INTO orders (store_id, id, placed_at, as_of, status, payment_method, pending_payment)
		SELECT 'added', key, now(), now(), nullif(part[1], ''), nullif(part[2], ''), part[3]::boolean
		FROM unnest($1::text[]) key, string_to_array(key, ',') part`, slices.Collect(maps.Keys(want))))
	if err := migrations.Up(t.Context(), url); err != nil {
		t.Fatal(err)
	}
	assert.Equal(t, "the added orders", assert.Must(db.One(t.Context(), conn, pgx.RowTo[map[string]string],
		`SELECT jsonb_object_agg(id, concat_ws(' ', standing, progress, prepaid)) FROM orders WHERE store_id = 'added'`)), want)
	assert.Equal(t, "the release's own", assert.Must(db.Collect(t.Context(), conn, pgx.RowTo[string],
		`SELECT standing FROM orders WHERE store_id <> 'added'`)), []string{"paid", "paid", "paid"})
	assert.Equal(t, "those that would hold nothing back if they were cancelled", assert.Must(db.Collect(t.Context(), conn, pgx.RowTo[string],
		`SELECT id FROM orders WHERE NOT may_be_paid ORDER BY id`)),
		[]string{"canceled,,t", "payment_pending,bank,f", "shipped,cod,f"})
	assert.Equal(t, "the products that its reminders were about", assert.Must(db.Collect(t.Context(), conn, pgx.RowTo[string], `
		SELECT DISTINCT coalesce(products, 'none') FROM outbox m JOIN carts c ON c.store_id = m.store_id AND c.id = m.cart_id
		WHERE permitted_at IS NOT NULL AND c.state <> 'converted'`)), []string{string(fakesalla.DefaultProduct)})
}

// missing returns the path of something in old that is not in now. New fields do not count.
func missing(old, now json.RawMessage) (path string) {
	var (
		oldFields, fields   map[string]json.RawMessage
		oldMembers, members []json.RawMessage
	)
	switch {
	case json.Unmarshal(old, &oldFields) == nil && json.Unmarshal(now, &fields) == nil:
		for name, field := range oldFields {
			if path := missing(field, fields[name]); path != "" {
				return "." + name + path
			}
		}
	case json.Unmarshal(old, &oldMembers) == nil && json.Unmarshal(now, &members) == nil && len(oldMembers) == len(members):
		for i := range members {
			if path := missing(oldMembers[i], members[i]); path != "" {
				return fmt.Sprintf("[%d]%s", i, path)
			}
		}
	case string(old) != string(now):
		return fmt.Sprintf(" was %s, and is %s", old, now)
	}
	return ""
}

func TestAnUpgradedDatabaseGivesTheSameAnswersAndGoesOn(t *testing.T) {
	u := upgrade(t)
	for _, answer := range u.Answers {
		if path := missing(answer.Reply, json.RawMessage(u.w.Must(answer.Method, answer.Path, answer.Request).Body)); path != "" {
			t.Errorf("%s: %s", answer.Path, path)
		}
	}

	u.reconnect()
	u.w.Pass(26 * time.Hour)
	got := map[string]int{}
	for name, cart := range u.Carts {
		if u.storeOf(name) == u.states {
			got[name] = len(u.states.Received(cart.Shopper))
		}
	}
	// Those that had their first reminder get only the second.
	assert.Equal(t, "reminders since the upgrade", got, map[string]int{
		"observed": 2, "scheduled": 2, "dispatched": 1, "delivered": 1, "converted": 0, "suppressed": 0, "expired": 0, "review_required": 0,
	})
}

func TestAnEarlierImportGivesBackOnlyItsGrants(t *testing.T) {
	u := upgrade(t)
	u.reconnect()
	assert.Equal(t, "an imported subscriber's cart", u.reasonOfNewCart(u.states, "imported"), "scheduled")
	imports := worldtest.Get[struct{ Imports []struct{ ID string } }](u.states, "/consents/imports").Imports
	if len(imports) != 1 {
		t.Fatalf("the imports are %v", imports)
	}
	u.w.Must(http.MethodDelete, u.states.Path("/consents/imports/"+imports[0].ID), "")
	assert.Equal(t, "their next", u.reasonOfNewCart(u.states, "imported"), "suppressed no_consent")
	assert.Equal(t, "an imported opt-out's", u.reasonOfNewCart(u.states, "imported opt-out"), "suppressed opted_out")
}

func TestEarlierErasuresHoldUntilTheirShopperAgreesAgain(t *testing.T) {
	u := upgrade(t)
	u.reconnect()
	erased := u.Shoppers["erased"]
	assert.Equal(t, "her next cart", u.reasonOfNewCart(u.people, "erased"), "suppressed opted_out")
	assert.Equal(t, "carts found by her phone and id", u.cartsFound(erased.Phone)+u.cartsFound(string(erased.ID)), 0)
	assert.Equal(t, "reads of her cart", worldtest.Rows(u.w, `cart_reads WHERE cart_id = '`+string(u.Carts["erased"].ID)+`'`), 0)

	assert.Equal(t, "the next cart of one who agreed again", u.reasonOfNewCart(u.people, "returned"), "scheduled")
	u.people.Sweep()
	u.w.Pass(2 * time.Hour)
	assert.Equal(t, "her reminders, of that cart alone", len(u.people.Received(u.Shoppers["returned"])), 1)

	u.w.Must(http.MethodPost, u.people.Path("/consents"), fmt.Sprintf(
		`{"records": [{"address": %q, "channel": "sms", "status": "granted", "source": "checkout", "evidence": "The box", "at": %q}]}`,
		erased.Phone, u.w.Clock.Now().Format(time.RFC3339)))
	assert.Equal(t, "the next cart of one who agrees after the upgrade", u.reasonOfNewCart(u.people, "erased"), "scheduled")
}

func TestCartsThatAPlaceholderHadLinkedGoOnAfterAnUpgrade(t *testing.T) {
	u := upgrade(t)
	u.reconnect()
	u.w.Pass(2 * time.Hour)
	for i := range 6 {
		shopper := u.Shoppers[fmt.Sprint("placeholder ", i+1)]
		assert.Equal(t, "reminders to "+shopper.Phone, len(u.people.Received(shopper)), 1)
	}
}

func TestErasureTellsCustomersApartInWhatAReleaseStored(t *testing.T) {
	u := upgrade(t)
	for _, pair := range []string{"buyer", "sister"} {
		leaving, staying := u.Shoppers[pair+" 1"], u.Shoppers[pair+" 2"]
		assert.Equal(t, "an erasure by the "+pair+"s' address",
			u.post(u.people, "/shoppers/erase", leaving.Email).Status, http.StatusUnprocessableEntity)
		export := u.post(u.people, "/shoppers/export", leaving.Phone).Body
		if !strings.Contains(export, `"events":[{`) || strings.Contains(export, staying.Phone[4:]) {
			t.Errorf("the export lacks her events, or holds the other's: %s", export)
		}
		kept := worldtest.Rows(u.w, "inbox_events WHERE sealed_body IS NULL")
		events := len(world.Decode[struct{ Events []struct{} }](u.w, world.Reply{Body: export}).Events)

		assert.Equal(t, "an erasure by her phone", u.post(u.people, "/shoppers/erase", leaving.Phone).Status, http.StatusNoContent)
		assert.Equal(t, "cleared events", worldtest.Rows(u.w, "inbox_events WHERE sealed_body IS NULL")-kept, events)
		for _, address := range []string{staying.Phone, staying.Email} {
			ledger := u.post(u.people, "/consents/lookup", address).Body
			if !strings.Contains(ledger, `"opted_out":false`) || strings.Contains(ledger, `"granted":[]`) {
				t.Errorf("the other's ledger is %s", ledger)
			}
		}
		if theirs := u.post(u.people, "/shoppers/export", staying.Phone).Body; !strings.Contains(theirs, `"events":[{`) {
			t.Errorf("the other has lost her events: %s", theirs)
		}
	}
	assert.Equal(t, "orders, and the sisters' carts", fmt.Sprint(
		worldtest.Rows(u.w, `orders WHERE store_id = '`+string(u.people.StoreID())+`'`),
		u.cartsFound(u.Shoppers["sister 1"].Phone), u.cartsFound(u.Shoppers["sister 2"].Phone)), "1 0 1")
}

func TestAnEarlierRevocationHoldsAndAnEarlierDeadLetterRaisesItsAlert(t *testing.T) {
	u := upgrade(t)
	u.reconnect()
	visit := world.Visitor{World: u.w}.Get("/?token=" + u.states.DashboardToken(fakesalla.Installer))
	assert.Equal(t, "the installer's visit", visit.Status, http.StatusForbidden)
	assert.Equal(t, "which stores have the alert", []bool{
		slices.Contains(u.states.Alerts(), "dead_letter_blocking"), slices.Contains(u.people.Alerts(), "dead_letter_blocking"),
	}, []bool{false, true})
}
