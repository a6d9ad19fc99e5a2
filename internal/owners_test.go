// Package internal_test checks the rules that hold across all packages.
package internal_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// erasure is the kind of statement with which a shopper's erasure treats a table.
type erasure string

const (
	impersonal erasure = ""       // the table holds no shopper's data
	deleted    erasure = "DELETE" // the shopper's rows go
	cleared    erasure = "UPDATE" // the rows stay, without what they said of the shopper
	tombstones erasure = "INSERT" // the table records the erasure itself
)

// owners gives each table the one package that may write it, and says what an erasure does to it.
// The owners' functions that delete data are listed in internal/app/retention.go.
var owners = map[string]map[string]erasure{
	"inbox": {
		"inbox_events": cleared, "inbox_mentions": deleted, "inbox_queue": deleted, "inbox_repeats": impersonal, "inbox_unindexed": impersonal,
	},
	"workflow": {
		"carts": deleted, "cart_history": deleted, "cart_people": deleted, "past_activity": deleted, "coupons": deleted,
		"orders": deleted, "order_people": deleted, "arms": deleted, "entries": deleted,
		"customers": deleted, "customer_addresses": deleted, "customer_aliases": deleted, "messaged_addresses": deleted,
		"recipient_ids": deleted, "recipient_stops": deleted, "cart_counts": impersonal, "state_totals": impersonal,
		"flood_decisions": impersonal, "lagging_lists": impersonal,
	},
	"policy": {"policies": impersonal},
	"outbox": {"outbox": deleted, "chat_outbox": deleted, "paces": impersonal},
	"reconcile": {
		"listed_carts": deleted, "findings": impersonal, "sweeps": impersonal, "sweep_states": impersonal, "subscription_checks": impersonal,
	},
	"migrations": {"goose_db_version": impersonal},

	"internal/base/alert":       {"alerts": impersonal},
	"internal/base/eventlog":    {"event_log": deleted},
	"internal/base/idempotency": {"idempotency_keys": cleared},
	"internal/base/seal":        {"hash_key": impersonal, "sealing_keys": impersonal},
	"internal/base/spell":       {"spells": impersonal},
	"internal/base/throttle":    {"throttles": impersonal},
	"internal/salla/quota":      {"quotas": impersonal, "outage": impersonal},
	"internal/salla/guess": {
		"hook_deliveries": impersonal, "dashboard_visits": impersonal, "purchase_timings": impersonal, "guess_reviews": impersonal,
	},
	"internal/merchant/tenant": {
		"stores": impersonal, "store_log": impersonal, "spent_refresh_tokens": impersonal, "accounts": impersonal, "contacts": impersonal,
		"plans": impersonal, "policy_drafts": impersonal, "ticks": impersonal, "fleet": impersonal, "guard_pauses": impersonal,
	},
	"internal/merchant/access": {
		"members": impersonal, "sessions": impersonal, "audit_log": impersonal, "audit_facts": impersonal, "audit_mentions": deleted,
	},
	"internal/merchant/season":   {"seasons": impersonal},
	"internal/merchant/linkhost": {"link_hosts": impersonal},
	"internal/merchant/mailer":   {"letters": impersonal, "invitees": impersonal},
	"internal/consent": {
		"consents": deleted, "complaints": deleted, "import_listings": deleted, "erasures": tombstones,
		"imports": impersonal, "attestations": impersonal,
	},
	"internal/consent/optin":        {"opt_ins": deleted, "opt_in_matches": impersonal, "prompts": impersonal, "prompt_totals": impersonal},
	"internal/channel/wasignup":     {"signups": impersonal, "signed_up_numbers": impersonal},
	"internal/channel/watemplate":   {"templates": impersonal, "template_checks": impersonal},
	"internal/message/links":        {"links": deleted, "clicks": deleted},
	"internal/message/conversation": {"conversations": deleted, "conversation_entries": deleted, "saved_replies": impersonal},
	"internal/message/picture":      {"pictures": impersonal},
	"internal/message/catalog":      {"details": deleted},
	"internal/integration/incoming": {"sources": impersonal, "source_events": impersonal},
	"internal/integration/outgoing": {"webhook_deliveries": cleared, "webhook_attempts": cleared, "webhook_endpoints": impersonal},
	"internal/report":               {"prices": impersonal, "kept_months": impersonal, "recent_figures": impersonal},
	"internal/report/schedule":      {"report_tasks": impersonal},
	"internal/report/weekly":        {"weekly_emails": impersonal},
}

func ownerOf(table string) (owner string, treatment erasure) {
	for owner, tables := range owners {
		if treatment, owned := tables[table]; owned {
			return owner, treatment
		}
	}
	return "", impersonal
}

func TestEveryTableHasOneOwner(t *testing.T) {
	t.Parallel()
	var listed []string
	for _, tables := range owners {
		listed = slices.AppendSeq(listed, maps.Keys(tables))
	}
	slices.Sort(listed)
	assert.Equal(t, "the tables in the map of owners", listed, pgtest.TablesWith(t, pgtest.Pool(t)))
}

// anyTable lists the packages that write a table whose name they are given: the helpers
// below, whose callers are checked instead, and the rotation of keys, which changes no value.
var anyTable = []string{"internal/base/db", "internal/base/seal"}

// writeStatement captures the table's name, which is empty if the text ends or has a verb of fmt in its place.
var writeStatement = regexp.MustCompile(`\b(?:INSERT\s+INTO|UPDATE|DELETE\s+FROM|MERGE\s+INTO|TRUNCATE|COPY)\s+(?:([a-z_]+)|%|$)`)

// rowLock is the other use of the word UPDATE that may end a piece of SQL.
var rowLock = regexp.MustCompile(`\bFOR\s+(NO KEY\s+)?UPDATE\b`)

// tableArguments picks the tables' names out of a call to one of the helpers that write.
func tableArguments(call *ast.CallExpr) []ast.Expr {
	function, ok := call.Fun.(*ast.SelectorExpr)
	if !ok {
		return nil
	}
	switch name := function.Sel.Name; {
	case name == "Prune" && fmt.Sprint(function.X) == "db":
		return call.Args[2:3]
	case name == "DeleteWhere", name == "CopyFrom":
		return call.Args[1:2]
	case name == "DeleteAll":
		return call.Args[1:]
	case name == "QueueDeletes":
		return call.Args[4:]
	}
	return nil
}

// tablesWritten returns the tables that a string of SQL, or a call to a helper, writes. A name that is not spelled out is "".
func tablesWritten(node ast.Node) (tables []string) {
	switch node := node.(type) {
	case *ast.BasicLit:
		for _, match := range writeStatement.FindAllStringSubmatch(rowLock.ReplaceAllString(text(node), ""), -1) {
			tables = append(tables, match[1])
		}
	case *ast.CallExpr:
		for _, argument := range tableArguments(node) {
			if identifier, ok := argument.(*ast.CompositeLit); ok { // a pgx.Identifier
				argument = identifier.Elts[0]
			}
			tables = append(tables, text(argument))
		}
	}
	return tables
}

// text returns the value of a string literal, and "" for anything else.
func text(expr ast.Expr) (value string) {
	if literal, ok := expr.(*ast.BasicLit); ok {
		value, _ = strconv.Unquote(literal.Value) // a number has no quotes
	}
	return value
}

func TestOnlyItsOwnerWritesATable(t *testing.T) {
	t.Parallel()
	root, positions, written := os.DirFS(".."), token.NewFileSet(), map[string]bool{"goose_db_version": true}
	err := fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		if name == "bench" || name == "internal/sandbox" || name == "internal/testkit" {
			return fs.SkipDir
		}
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(positions, "../"+name, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			for _, table := range tablesWritten(node) {
				written[table] = true
				switch owner, _ := ownerOf(table); {
				case table == "" && !slices.Contains(anyTable, path.Dir(name)):
					t.Errorf("%s writes a table whose name is not spelled out", positions.Position(node.Pos()))
				case table != "" && owner != path.Dir(name):
					t.Errorf("%s writes %s, whose owner is %q", positions.Position(node.Pos()), table, owner)
				}
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for owner, tables := range owners {
		for table := range tables {
			if !written[table] {
				t.Errorf("found no statement with which %s writes %s", owner, table)
			}
		}
	}
}

func query(w *world.World, sql string, args ...any) []string {
	w.Host.Helper()
	rows, err := db.Collect(w.Host.Context(), w.Pool, pgx.RowTo[string], sql, args...)
	if err != nil {
		w.Host.Fatalf("%v", err)
	}
	return rows
}

func exec(w *world.World, sql string) {
	w.Host.Helper()
	if _, err := w.Pool.Exec(w.Host.Context(), sql); err != nil {
		w.Host.Fatalf("%v", err)
	}
}

// A table with one of these columns holds a shopper's data.
var shopperColumns = []string{"cart_id", "order_id", "customer_id", "identifier", "person", "people", "address", "recipient_id"}

// recordStatementsSQL notes every statement that writes a table from now on, even one that finds no row.
const recordStatementsSQL = `
	CREATE TABLE statements (tx xid8 DEFAULT pg_current_xact_id(), statement text);
	CREATE FUNCTION record_statement() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
		INSERT INTO statements (statement) VALUES (TG_OP || ' ' || TG_TABLE_NAME);
		RETURN NULL;
	END $$;
	DO $$ DECLARE name text; BEGIN
		FOR name IN SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND tablename <> 'statements' LOOP
			EXECUTE format('CREATE TRIGGER recorded AFTER INSERT OR UPDATE OR DELETE ON %I EXECUTE FUNCTION record_statement()', name);
		END LOOP;
	END $$`

func TestOneTransactionErasesAShopperFromEveryTableThatHasTheirData(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	for _, column := range shopperColumns {
		for _, table := range pgtest.TablesWith(t, w.Pool, column) {
			if _, treatment := ownerOf(table); treatment == impersonal {
				t.Errorf("%s has the column %s, so the map of owners must say how it is erased", table, column)
			}
		}
	}

	// An owner runs some of its statements only for a shopper who has an order, or is named in a webhook.
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer receiver.Close()
	s := w.LiveStore("Store", "")
	w.Must(http.MethodPost, s.Path("/webhook-endpoints"), `{"url": "`+receiver.URL+`", "events": ["consent.granted"], "addresses": true}`)
	shopper := s.Consenting("Sara")
	s.Abandon(fakesalla.Cart{Shopper: shopper})
	w.Deliver(s.OrderCreated(s.PutOrder(fakesalla.Order{Shopper: shopper})))
	w.Settle()
	w.StopProcesses()
	exec(w, recordStatementsSQL)
	w.AddProcess()

	w.Must(http.MethodPost, s.Path("/shoppers/erase"), `{"address": "`+shopper.Phone+`"}`)
	ran := query(w, `SELECT statement FROM statements WHERE tx = (SELECT tx FROM statements WHERE statement = 'INSERT erasures')`)
	for owner, tables := range owners {
		for table, treatment := range tables {
			if treatment != impersonal && !slices.Contains(ran, string(treatment)+" "+table) {
				t.Errorf("in the erasure's transaction, %s ran no %s on %s", owner, treatment, table)
			}
		}
	}
}

// fillTablesSQL gives the only store a made-up row in each of its tables that has none. The rows
// obey no constraint, and their times lie far ahead, so that no queue takes them for work.
const fillTablesSQL = `
	SET LOCAL session_replication_role = replica; -- foreign keys are not checked
	DO $$ DECLARE statement text; BEGIN
		FOR statement IN
			SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname) FROM pg_constraint
			WHERE contype = 'c' AND connamespace = current_schema()::regnamespace
			UNION ALL
			SELECT format('INSERT INTO %I (%s) SELECT %s FROM stores WHERE NOT EXISTS (SELECT FROM %1$I)', table_name,
				string_agg(quote_ident(column_name), ', '), string_agg(CASE
					WHEN column_name = 'store_id' THEN 'id'
					WHEN data_type IN ('timestamp with time zone', 'date') THEN '''2999-01-01'''
					WHEN data_type IN ('ARRAY', 'json', 'jsonb') THEN '''{}'''
					ELSE '''0''' END, ', '))
			FROM information_schema.columns JOIN pg_tables ON (schemaname, tablename) = (table_schema, table_name)
			WHERE table_schema = current_schema() AND (column_name = 'store_id' OR is_nullable = 'NO' AND is_identity = 'NO')
			GROUP BY table_name HAVING bool_or(column_name = 'store_id')
		LOOP
			EXECUTE statement;
		END LOOP;
	END $$`

func TestADeletedStoreLeavesOnlyItsOptOutsAndErasures(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("Store", "")
	w.Deliver(s.Uninstalled())
	w.Settle()
	w.StopProcesses()
	exec(w, fillTablesSQL)
	tables := pgtest.TablesWith(t, w.Pool, "store_id")
	withRows := func() []string {
		return slices.DeleteFunc(slices.Clone(tables), func(table string) bool { return worldtest.Rows(w, table) == 0 })
	}
	assert.Equal(t, "the tables with a row of the store's", withRows(), tables)

	w.Clock.Skip(31 * 24 * time.Hour)
	w.AddProcess()
	w.Await("the store to go", func() bool { return worldtest.Rows(w, "stores") == 0 })
	assert.Equal(t, "the tables that keep a row", withRows(), []string{"consents", "erasures"})
}
