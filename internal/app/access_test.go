package app_test

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/internal/web/console"
)

// allowed says which roles may do what. It is written apart from the product's own table, so that each checks the
// other. The host may do everything.
var allowed = map[string][]access.Operation{
	"owner marketer operator viewer": {
		"get-store", "get-overview", "get-connection", "list-store-changes", "list-store-alerts", "list-channels",
		"list-policies", "get-policy", "get-current-policy", "get-draft", "preview-policy", "plan-journey", "compare-policy",
		"search-catalog",
		"list-imports", "export-skipped-rows", "list-programmes", "list-seasons", "get-season",
		"look-up-consent", "get-attestation", "list-carts", "find-carts", "get-cart", "get-cart-contents",
		"get-reconciliation", "list-sweeps", "list-findings", "list-store-dead-letters",
		"get-summary", "get-shadow-report", "list-ab-tests", "backtest-policy", "get-prices",
		"list-events", "look-up-carts", "get-review", "list-unpaid-orders", "get-unpaid-order", "get-unpaid-order-contents",
		"get-storefront", "list-templates", "get-link-host", "get-guard", "list-conversations", "get-conversation",
	},
	"owner marketer operator": {
		"update-store", "resume-channel", "record-consents", access.PreviewCart,
		"get-conversation-media", "note-writing", "answer-conversation", "close-conversation", "opt-out-of-conversation",
		"list-saved-replies", "save-reply", "delete-saved-reply",
	},
	"owner marketer": {
		"tick-step", "test-channel", "save-draft", "discard-draft", "publish-draft", "publish-policy", "restore-policy",
		"import-consents", "undo-import", access.GrantConsents, "set-prices", "set-holdout", "export-table",
		"reword-storefront", "check-templates", "adopt-variant",
		"use-programme", "schedule-draft", "change-season", "answer-season", "end-season", "cancel-season",
	},
	"owner operator": {
		"decide-cart", "decide-carts", "decide-unpaid-order", "reread-unpaid-order",
		"stop-carts", "reread-cart", "search-carts", "request-sweep", "replay-store-dead-letter", "discard-store-dead-letter",
		"list-endpoints", "get-endpoint", "list-deliveries", "get-delivery", "ping-endpoint", "resend-delivery", "replay-deliveries",
		"list-sources", "get-source", "list-source-events", "try-mapping",
	},
	"owner": {
		access.ConfigureStore, "connect-channel", "disconnect-channel", "export-consents", "attest", "withdraw-attestation",
		"export-shopper", "erase-shopper", "set-guard-limits",
		"list-members", "list-store-audit", "create-api-key", "invite", "invite-again", "change-role", "revoke-member",
		"create-endpoint", "update-endpoint", "rotate-endpoint-secret", "delete-endpoint", "create-source", "update-source", "delete-source",
		"get-signup", "sign-up", "resume-signup", "set-link-host", "remove-link-host", "get-alert-emails", "set-alert-emails",
		"get-weekly-email", "set-weekly-email",
	},
	"": {
		"lift-plan-hold", "list-stores", "get-fleet", "update-fleet", "list-alerts", "list-audit",
		"list-dead-letters", "replay-dead-letter", "discard-dead-letter",
	},
}

// endpoint is a route of the API or the console.
type endpoint struct {
	method, path string
	operation    access.Operation
}

func apiEndpoints(w *world.World) (endpoints []endpoint) {
	document := world.Decode[struct {
		Paths map[string]map[string]struct{ OperationID access.Operation }
	}](w, w.Must(http.MethodGet, "/openapi.json", ""))
	for path, methods := range document.Paths {
		for method, operation := range methods {
			endpoints = append(endpoints, endpoint{strings.ToUpper(method), "/api/v1" + path, operation.OperationID})
		}
	}
	return endpoints
}

func TestEveryRouteKeepsToItsRule(t *testing.T) {
	w := worldtest.New(t)
	s, other := w.LiveStore("Ours", ""), w.LiveStore("Theirs", "")
	endpoints := apiEndpoints(w)
	for _, route := range console.Routes() {
		endpoints = append(endpoints, endpoint{route.Method, route.Path, route.Operations[0]})
	}
	rules := map[access.Operation][]string{}
	for roles, operations := range allowed {
		for _, operation := range operations {
			rules[operation] = append(strings.Fields(roles), "host")
		}
	}
	keys := map[string]string{"host": w.Config.AdminToken, "stranger": other.Key("owner"), "nobody": ""}
	for _, role := range access.Roles() {
		keys[string(role)] = s.Key(string(role))
	}

	for who, key := range keys {
		visitor := world.Visitor{World: w}
		if key != "" {
			visitor = w.SignIn(key, "en")
		}
		for _, e := range endpoints {
			path := regexp.MustCompile(`\{\w+\}`).ReplaceAllString(strings.Replace(e.path, "{store}", string(s.StoreID()), 1), "999")
			reply := visitor.Send(e.method, path, nil, http.Header{"Authorization": {"Bearer " + key}})
			refusal := http.StatusForbidden
			switch roles, hasRule := rules[e.operation]; {
			case !hasRule:
				t.Fatalf("%s %s has no rule here", e.method, e.path)
			case slices.Contains(roles, who):
				if slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusInternalServerError}, reply.Status) {
					t.Errorf("%s %s gave the %s %d", e.method, e.path, who, reply.Status)
				}
				continue
			case who == "nobody":
				refusal = http.StatusUnauthorized
			case who == "stranger" && strings.Contains(e.path, "{store}"):
				refusal = http.StatusNotFound
			}
			if reply.Status != refusal || strings.Contains(reply.Body, "Ours") && refusal != http.StatusForbidden {
				t.Errorf("%s %s gave the %s %d, want %d and no word of the store", e.method, e.path, who, reply.Status, refusal)
			}
		}
	}
}

func TestConsoleAndAPIOfferTheSameOperations(t *testing.T) {
	parts := map[access.Operation]bool{access.ConfigureStore: true, access.GrantConsents: true, access.PreviewCart: true}
	inAPI, inConsole := maps.Clone(parts), map[access.Operation]bool{}
	for _, e := range apiEndpoints(worldtest.New(t)) {
		inAPI[e.operation] = true
	}
	for _, route := range console.Routes() {
		for _, operation := range route.Operations {
			inConsole[operation] = true
		}
	}
	for _, operation := range access.Operations() {
		if !inAPI[operation] || !inConsole[operation] {
			t.Errorf("%s is in the API: %t, in the console: %t", operation, inAPI[operation], inConsole[operation])
		}
	}
}

func TestPartOfACallMayNeedAHigherRoleAndOnlyChangesAreAudited(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("Ours", "")
	operator, viewer := s.Key("operator"), s.Key("viewer")
	consent := func(status string) string {
		return `{"records": [{"address": "0551234567", "channel": "sms", "status": "` + status + `", "source": "phone", "evidence": "A call"}]}`
	}
	for _, c := range []struct {
		key, method, path, body string
		status                  int
	}{
		{operator, http.MethodPatch, "", `{"paused": true}`, 200},
		{operator, http.MethodPatch, "", `{"paused": false, "rollout_percent": 5}`, 403},
		{operator, http.MethodPost, "/consents", consent("granted"), 403},
		{operator, http.MethodPost, "/consents", consent("revoked"), 200},
		{operator, http.MethodPost, "/carts/7/decisions", `{"action": "stop"}`, 404},
		{viewer, http.MethodPost, "/policies/previews", `{"cart": "7"}`, 403},
		{w.Config.AdminToken, http.MethodPost, "/consents/imports?channel=sms&dry_run=true&all_consented=true", "Phone\n0551234567\n", 200},
	} {
		if reply := w.Fetch(c.method, w.URL()+"/api/v1"+s.Path(c.path), c.key, c.body); reply.Status != c.status {
			t.Errorf("%s %s %s gave %d, want %d", c.method, c.path, c.body, reply.Status, c.status)
		}
	}
	type entry struct{ Actor, Operation string }
	got := world.Decode[struct{ Entries []entry }](w, w.Must(http.MethodGet, s.Path("/audit?limit=3"), "")).Entries
	if want := []entry{{"member:1", "record-consents"}, {"member:1", "update-store"}, {"admin", "create-api-key"}}; !slices.Equal(got, want) {
		t.Errorf("the audit log has %v, want %v", got, want)
	}
}
