package access

import (
	"fmt"
	"maps"
	"slices"
)

// Operation is something that the API and the console can be asked to do. It is
// the API's operation id, or a part of one that needs a higher role.
type Operation string

// These operations are the parts of others that need a higher role.
const (
	ConfigureStore Operation = "configure-store" // any switch but the pause
	GrantConsents  Operation = "grant-consents"  // anything but an opt-out
	PreviewCart    Operation = "preview-cart"    // a real cart, with its shopper's name
)

// These need no role, so they have no rule. They appear only in the audit log.
const (
	AcceptInvitation Operation = "accept-invitation"
	SeasonStarted    Operation = "season-started"
	SeasonEnded      Operation = "season-ended"
	SeasonMissed     Operation = "season-missed"
)

type rule struct {
	roles   []Role // besides the host
	audited bool
}

var (
	everyone  = Roles()
	staff     = []Role{Owner, Marketer, Operator}
	marketers = []Role{Owner, Marketer}
	operators = []Role{Owner, Operator}
	owners    = []Role{Owner}
	hostOnly  []Role
)

func reads(roles []Role) rule   { return rule{roles: roles} }
func audited(roles []Role) rule { return rule{roles: roles, audited: true} }

var rules = map[Operation]rule{
	"get-store":          reads(everyone),
	"get-overview":       reads(everyone),
	"get-connection":     reads(everyone),
	"list-store-changes": reads(everyone),
	"list-store-alerts":  reads(everyone),
	"tick-step":          audited(marketers),
	"update-store":       audited(staff),
	ConfigureStore:       audited(owners),

	"list-channels":      reads(everyone),
	"connect-channel":    audited(owners),
	"disconnect-channel": audited(owners),
	"test-channel":       audited(marketers),
	"resume-channel":     audited(staff),
	"get-guard":          reads(everyone),
	"set-guard-limits":   audited(owners),

	"list-templates":    reads(everyone),
	"check-templates":   audited(marketers),
	"get-signup":        reads(owners),
	"sign-up":           audited(owners),
	"resume-signup":     audited(owners),
	"get-link-host":     reads(everyone),
	"set-link-host":     audited(owners),
	"remove-link-host":  audited(owners),
	"get-storefront":    reads(everyone),
	"reword-storefront": audited(marketers),
	"get-alert-emails":  reads(owners),
	"set-alert-emails":  audited(owners),
	"get-weekly-email":  reads(owners),
	"set-weekly-email":  audited(owners),
	"lift-plan-hold":    audited(hostOnly),

	"list-policies":      reads(everyone),
	"get-policy":         reads(everyone),
	"get-current-policy": reads(everyone),
	"get-draft":          reads(everyone),
	"preview-policy":     reads(everyone),
	"search-catalog":     reads(everyone),
	"plan-journey":       reads(everyone),
	"compare-policy":     reads(everyone),
	PreviewCart:          reads(staff),
	"save-draft":         audited(marketers),
	"discard-draft":      audited(marketers),
	"publish-draft":      audited(marketers),
	"publish-policy":     audited(marketers),
	"restore-policy":     audited(marketers),

	"list-programmes": reads(everyone),
	"use-programme":   audited(marketers),
	"list-seasons":    reads(everyone),
	"get-season":      reads(everyone),
	"schedule-draft":  audited(marketers),
	"change-season":   audited(marketers),
	"answer-season":   audited(marketers),
	"end-season":      audited(marketers),
	"cancel-season":   audited(marketers),

	"get-summary":       reads(everyone),
	"get-shadow-report": reads(everyone),
	"list-ab-tests":     reads(everyone),
	"backtest-policy":   reads(everyone),
	"get-prices":        reads(everyone),
	"set-prices":        audited(marketers),
	"set-holdout":       audited(marketers),
	"adopt-variant":     audited(marketers),
	"export-table":      audited(marketers),

	"look-up-consent":      reads(everyone),
	"get-attestation":      reads(everyone),
	"record-consents":      audited(staff),
	GrantConsents:          audited(marketers),
	"import-consents":      audited(marketers),
	"undo-import":          audited(marketers),
	"list-imports":         reads(everyone),
	"export-skipped-rows":  reads(everyone),
	"export-consents":      audited(owners),
	"export-shopper":       audited(owners),
	"erase-shopper":        audited(owners),
	"attest":               audited(owners),
	"withdraw-attestation": audited(owners),

	"list-carts":        reads(everyone),
	"find-carts":        reads(everyone),
	"get-cart-contents": reads(everyone),
	"get-cart":          reads(everyone),
	"decide-cart":       audited(operators),
	"get-review":        reads(everyone),
	"decide-carts":      audited(operators),
	"stop-carts":        audited(operators),
	"reread-cart":       audited(operators),
	"search-carts":      audited(operators),

	"list-conversations":      reads(everyone),
	"get-conversation":        reads(everyone),
	"get-conversation-media":  reads(staff),
	"note-writing":            reads(staff),
	"answer-conversation":     audited(staff),
	"close-conversation":      audited(staff),
	"opt-out-of-conversation": audited(staff),
	"list-saved-replies":      reads(staff),
	"save-reply":              audited(staff),
	"delete-saved-reply":      audited(staff),

	"list-unpaid-orders":        reads(everyone),
	"get-unpaid-order":          reads(everyone),
	"get-unpaid-order-contents": reads(everyone),
	"decide-unpaid-order":       audited(operators),
	"reread-unpaid-order":       audited(operators),

	"get-reconciliation":        reads(everyone),
	"list-sweeps":               reads(everyone),
	"list-findings":             reads(everyone),
	"list-store-dead-letters":   reads(everyone),
	"request-sweep":             audited(operators),
	"replay-store-dead-letter":  audited(operators),
	"discard-store-dead-letter": audited(operators),

	"list-events":            reads(everyone),
	"look-up-carts":          reads(everyone),
	"list-endpoints":         reads(operators),
	"get-endpoint":           reads(operators),
	"list-deliveries":        reads(operators),
	"get-delivery":           reads(operators),
	"ping-endpoint":          audited(operators),
	"resend-delivery":        audited(operators),
	"replay-deliveries":      audited(operators),
	"create-endpoint":        audited(owners),
	"update-endpoint":        audited(owners),
	"rotate-endpoint-secret": audited(owners),
	"delete-endpoint":        audited(owners),

	"list-sources":       reads(operators),
	"get-source":         reads(operators),
	"list-source-events": reads(operators),
	"try-mapping":        reads(operators),
	"create-source":      audited(owners),
	"update-source":      audited(owners),
	"delete-source":      audited(owners),

	"list-members":     reads(owners),
	"list-store-audit": reads(owners),
	"create-api-key":   audited(owners),
	"invite":           audited(owners),
	"invite-again":     audited(owners),
	"change-role":      audited(owners),
	"revoke-member":    audited(owners),

	"list-stores":         reads(hostOnly),
	"get-fleet":           reads(hostOnly),
	"list-alerts":         reads(hostOnly),
	"list-dead-letters":   reads(hostOnly),
	"list-audit":          reads(hostOnly),
	"update-fleet":        audited(hostOnly),
	"replay-dead-letter":  audited(hostOnly),
	"discard-dead-letter": audited(hostOnly),
}

// Operations lists those that have a rule.
func Operations() []Operation { return slices.Sorted(maps.Keys(rules)) }

// MustHaveRule panics if the operation has no rule, so that a program with an unguarded route does not start.
func (o Operation) MustHaveRule() {
	if _, ok := rules[o]; !ok {
		panic(fmt.Sprintf("access: the operation %q has no rule", o))
	}
}

// Audited reports whether the operation changes something, or takes personal data out.
func (o Operation) Audited() bool { return rules[o].audited }

// May reports whether the caller's role allows an operation.
func (c Caller) May(o Operation) bool {
	r, ok := rules[o]
	return ok && (c.Role == Host || slices.Contains(r.roles, c.Role))
}
