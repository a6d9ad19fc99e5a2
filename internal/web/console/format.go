package console

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/awda/awda/internal/message"
	"github.com/awda/awda/policy"
	"github.com/awda/awda/shop"
)

func (*renderer) number(n int) string { return grouped(n) }

func (v *visit) formatMoney(amount shop.Money) string {
	return isolated(cmp.Or(message.FormatMoney(amount, v.Language), "–"))
}

func (r *renderer) money(amount shop.Money) string { return r.formatMoney(amount) }

func (v *visit) zone() *time.Location { return cmp.Or(v.store.Zone, time.UTC) }

// formatTime writes a time in the store's time zone. Where there is no store, it writes it in UTC and says so.
func (v *visit) formatTime(t time.Time) string {
	if t.IsZero() {
		return "–"
	}
	local := t.In(v.zone())
	text := v.joinList([]string{v.formatDate(local), local.Format("15:04")})
	if v.store.Zone == nil {
		return v.t("time.in_utc", "Time", text)
	}
	return text
}

// formatDate writes a date without changing its time zone. It leaves out the year if that is the current one.
func (v *visit) formatDate(t time.Time) string {
	text := strconv.Itoa(t.Day()) + " " + v.term("month", int(t.Month()))
	if t.Year() != v.Now().In(v.zone()).Year() {
		text += " " + strconv.Itoa(t.Year())
	}
	return text
}

func (r *renderer) when(t time.Time) string { return r.formatTime(t) }

// day writes the date on which a moment falls in the store's time zone.
func (r *renderer) day(t time.Time) string { return r.formatDate(t.In(r.zone())) }

// date writes a calendar date, which has no time zone.
func (r *renderer) date(t time.Time) string { return r.formatDate(t) }

// A unit is one in which a form takes a length of time.
type unit struct {
	name   string
	length time.Duration
}

var units = []unit{{"days", 24 * time.Hour}, {"hours", time.Hour}, {"minutes", time.Minute}, {"seconds", time.Second}}

// unitOf returns the largest unit that measures a duration exactly, or the smallest.
func unitOf(d policy.Duration) unit {
	if i := slices.IndexFunc(units, func(u unit) bool { return time.Duration(d)%u.length == 0 }); i >= 0 {
		return units[i]
	}
	return units[len(units)-1]
}

// formatDuration writes a duration in the grammatical form that follows "after" or "within".
func (v *visit) formatDuration(d policy.Duration) string {
	u := unitOf(d)
	return v.t("time."+u.name, "Count", int(time.Duration(d)/u.length))
}

func (r *renderer) span(d policy.Duration) string { return r.formatDuration(d) }

// A tone is the colour of a badge or a notice.
type tone string

const (
	plain   tone = "plain"
	good    tone = "good"
	busy    tone = "busy"
	careful tone = "careful"
	bad     tone = "bad"
)

var tones = map[string]tone{
	"converted": good, "delivered": good, "sent": good, "live": good, "ok": good, "granted": good, "in_place": good,
	"accepted": good, "gain": good, "won": good, "success": good, "applied": good,

	"observed": busy, "verified_abandoned": busy, "eligible": busy, "scheduled": busy, "dispatched": busy,
	"pending": busy, "sending": busy, "shadow": busy, "unclear": busy,

	"review_required": careful, "unknown": careful, "missing": careful, "unsound": careful, "bounced": careful,
	"retry": careful, "declined": careful, "held": careful, "names_nobody": careful,

	"failed": bad, "reauthorize": bad, "revoked": bad, "bad_credential": bad, "bad_config": bad, "rejected": bad,
	"unreachable": bad, "unsubscribed": bad, "loss": bad, "exhausted": bad,
}

func toneOf(value any) tone { return cmp.Or(tones[fmt.Sprint(value)], plain) }
