package console

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/awda/awda/internal/base/audit"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/shop"
)

// auditLine is an entry of the audit log in words.
type auditLine struct {
	access.AuditEntry
	What, Whom string
	Details    []string
	Unnamed    int // how many more carts or addresses it was about than it names
}

func showAudit(v *visit) error {
	lines, err := list(v,
		func(before int64, limit int) ([]auditLine, error) {
			entries, err := v.Access.AuditLog(v.ctx, v.store.ID, before, limit)
			return sliceutil.Map(entries, v.describeEntry), err
		},
		func(last auditLine) int64 { return last.ID })
	if err != nil {
		return err
	}
	return v.show("audit", lines)
}

func (v *visit) describeEntry(e access.AuditEntry) auditLine {
	line := auditLine{AuditEntry: e, What: v.term("operation", e.Operation), Whom: v.describeSubject(e)}
	if paused, err := strconv.ParseBool(e.Facts[audit.Paused]); err == nil && len(e.Facts) == 1 {
		line.What = v.describePause(paused)
		return line
	}
	if named := len(e.Carts) + len(e.Addresses); named > 0 {
		all, _ := strconv.Atoi(cmp.Or(e.Facts[audit.Carts], e.Facts[audit.Addresses]))
		line.Unnamed = max(0, all-named)
	}
	for _, name := range slices.Sorted(maps.Keys(e.Facts)) {
		if name != audit.Member { // it is the line's subject
			line.Details = append(line.Details, v.describeFact(name, e.Facts[name]))
		}
	}
	return line
}

func (v *visit) describePause(paused bool) string {
	switch all := v.store.ID == ""; {
	case all && paused:
		return v.t("audit.paused_all")
	case all:
		return v.t("audit.resumed_all")
	case paused:
		return v.t("audit.paused")
	default:
		return v.t("audit.resumed")
	}
}

func (v *visit) describeSubject(e access.AuditEntry) string {
	switch about := e.Operation.About(); {
	case e.Member != nil:
		return v.t("audit.member", "Name", v.nameOf(*e.Member), "Kind", v.term("kind", e.Member.Kind))
	case e.Subject == "":
		return ""
	case about == access.AboutCart && shop.CartID(e.Subject).Kind() == shop.UnpaidOrder: // decided in Review, among the carts
		return v.t("audit_subject.order", "ID", shop.CartID(e.Subject).Order())
	case about == access.AboutChannel:
		return v.term("channel", e.Subject)
	case about == access.AboutStep:
		return v.term("step", e.Subject)
	case about == access.AboutProgramme:
		return v.term("programme", e.Subject)
	case about == "":
		return isolated(e.Subject)
	default:
		return v.t("audit_subject."+string(about), "ID", e.Subject)
	}
}

// factGroups gives the group of terms that translates a fact's value.
var factGroups = map[string]string{
	audit.Role: "role", audit.PreviousRole: "role", audit.Action: "action", audit.Table: "table", audit.Choice: "season_choice",
}

func (v *visit) describeFact(name, value string) string {
	label := v.term("setting", name)
	if v.locale().has("fact." + name) {
		label = v.t("fact." + name)
	} else if status, ok := strings.CutPrefix(name, audit.Records); ok {
		label = v.term("record", status)
	}
	switch group, known := factGroups[name]; {
	case known:
		value = v.term(group, value)
	case name == audit.StartsAt || name == audit.EndsAt:
		at, _ := time.Parse(time.RFC3339, value) // Awda wrote it
		value = v.formatTime(at)
	case value == "":
		value = v.t("changes.default")
	case strings.HasPrefix(name, "channel.") && v.locale().has("provider."+value):
		value = v.term("provider", value)
	default:
		value = v.term("value", value)
	}
	return label + ": " + value
}
