// Package guess checks, on a real store, what Awda assumes about Salla.
//
// Each guess has a judge, which is a pure function of the evidence. [Checker.Examine] runs them all for `awda doctor`,
// with a few reads from the store. [Checker.Queue] runs those that can raise an alert, on what Awda has recorded anyway.
//
// A judge confirms a guess only on evidence that would have looked different if the guess were wrong. What it says holds
// counts, times and the names of Salla's fields and events, and never an id, a name or an address.
package guess

import (
	"fmt"
	"time"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/salla"
	"github.com/awda/awda/shop"
)

// Verdict is what the evidence says of a guess.
type Verdict string

// The verdicts.
const (
	Confirmed    Verdict = "confirmed"
	Contradicted Verdict = "contradicted"
	NotSeen      Verdict = "not seen yet"
)

// Guess is something about Salla that its documentation leaves open.
type Guess struct {
	Name      string
	Claim     string
	ToFindOut string // what to do in a demo store
	IfWrong   string // what that costs, and what to do about it

	judge func(*evidence) judgement
	alert alert.Kind // empty if a contradiction costs no reminder, or ordinary running cannot see it
}

// Finding is a guess with its verdict.
type Finding struct {
	Guess
	Verdict  Verdict
	Evidence string
}

// judgement is a judge's answer.
type judgement struct {
	verdict  Verdict
	evidence string
	unread   bool // a read failed, so nothing in the demo store would help
	// alarm is the detail of the guess's alert. It takes more than a contradiction does: whoever runs the doctor knows
	// what they have just done in the store, but an alert reaches a merchant unasked.
	alarm shop.Explanation
}

func confirmed(format string, args ...any) judgement {
	return judgement{verdict: Confirmed, evidence: fmt.Sprintf(format, args...)}
}

func contradicted(format string, args ...any) judgement {
	return judgement{verdict: Contradicted, evidence: fmt.Sprintf(format, args...)}
}

func notSeen(format string, args ...any) judgement {
	return judgement{verdict: NotSeen, evidence: fmt.Sprintf(format, args...)}
}

func unread(err error) judgement {
	j := notSeen("The store could not be read: %v.", err)
	j.unread = true
	return j
}

func (j judgement) withAlarmIf(enough bool, alarm shop.Explanation) judgement {
	if enough {
		j.alarm = alarm
	}
	return j
}

// casesForAlarm is how many carts, orders or shoppers must contradict a guess before that raises an alert.
const casesForAlarm = 3

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func when(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

const (
	leaveCart    = "Sign in to the storefront as a customer, add a product, and leave until Salla calls the cart abandoned. "
	buyCart      = leaveCart + "Then buy it. "
	watchBuying  = "Run this command with --watch 10m, and meanwhile "
	placeByDay   = "Place an order between 03:00 and 21:00, Riyadh time."
	reportIt     = " Report this output as a bug."
	checkTheTime = " Check this machine's clock. If it is right, report this output as a bug."
)

var guesses = []Guess{
	{
		Name: "storefront_ids", judge: judgeStorefrontIDs, alert: alert.OptInsUnmatched,
		Claim: "The storefront's cart and customer ids equal the API's.",
		ToFindOut: "Register the snippet, and switch the question on under Consent. Sign in to the storefront, add a product, say yes " +
			"at once, and leave until Salla calls the cart abandoned. If that settles nothing, do it as three customers.",
		IfWrong: "No yes on the storefront becomes consent, so those shoppers get no reminder. Collect consent in another way." + reportIt,
	},
	{
		Name: "order_names_cart", judge: judgeOrderNamesCart,
		Claim:     "An order names its cart in checkout_id or cart_reference_id.",
		ToFindOut: buyCart,
		IfWrong:   "Reminders still stop, by the order's customer. Reports can tie an order to a cart only by its shopper." + reportIt,
	},
	{
		Name: "hooks_signed", judge: judgeHooksSigned, alert: alert.WebhooksRefused,
		Claim: "Hooks that Awda registers through the API are signed with the app's secret.",
		ToFindOut: "Give the app webhooks.read_write, and place an order. If Awda has no hook of its own, delete those that lead to " +
			"it in the store's dashboard, and run `awda subscriptions` first.",
		IfWrong: "Their deliveries are refused. Check AWDA_SALLA_WEBHOOK_SECRET, and choose every cart and order event in the " +
			"Partners portal.",
	},
	{
		Name: "portal_hooks_kept", judge: judgePortalHooksKept,
		Claim:     "Awda's hooks do not replace the portal's subscriptions.",
		ToFindOut: "Choose order.created in the Partners portal, install the app, place an order, and wait a minute.",
		IfWrong:   "Nothing is lost while Awda's hooks are signed. If they are not, take webhooks.read_write from the app and reinstall it.",
	},
	{
		Name: "hooks_add_up", judge: judgeHooksAddUp,
		Claim:     "A second event at one URL adds a hook, and leaves the first.",
		ToFindOut: "Give the app webhooks.read_write, and run `awda subscriptions`.",
		IfWrong:   "Only one event comes by Awda's hook. Choose every cart and order event in the Partners portal.",
	},
	{
		Name: "purchase_in_cart", judge: judgePurchaseInCart, alert: alert.PurchasesLag,
		Claim:     "A purchase shows in its cart's details within 30 seconds.",
		ToFindOut: leaveCart + watchBuying + "buy it.",
		IfWrong:   "If a purchase's events are late too, only the list of orders keeps a reminder from following it." + reportIt,
	},
	{
		Name: "purchase_in_list", judge: judgePurchaseInList,
		Claim:     "A new order shows in its customer's list of orders within 30 seconds.",
		ToFindOut: watchBuying + "place an order.",
		IfWrong:   "If an order's event is late too, a shopper who has just bought another cart may be reminded." + reportIt,
	},
	{
		Name: "list_not_cached", judge: judgeListNotCached,
		Claim:     "A list of orders that is asked for again is not served from a cache.",
		ToFindOut: watchBuying + "place an order.",
		IfWrong:   "A read that repeats an earlier one may miss an order whose event is late." + reportIt,
	},
	{
		Name: "app_event_times", judge: judgeAppEventTimes,
		Claim:     "The times of the app's events, which have no zone, are Riyadh's.",
		ToFindOut: "Install the app again.",
		IfWrong:   "The store's dates of installation and of its plan are off by as much." + checkTheTime,
	},
	{
		Name: "store_event_times", judge: judgeStoreEventTimes, alert: alert.TimesShifted,
		Claim:     "Cart and order events are stamped in the zone that they name.",
		ToFindOut: "Place an order.",
		IfWrong:   "Purchases are dated wrongly, so reports and the guard misjudge which messages came after one." + checkTheTime,
	},
	{
		Name: "cart_times", judge: judgeCartTimes, alert: alert.TimesShifted,
		Claim:     "A cart's times are in the zone that they name.",
		ToFindOut: leaveCart,
		IfWrong:   "Reminders go out too soon or too late by as much." + checkTheTime,
	},
	{
		Name: "order_times", judge: judgeOrderTimes, alert: alert.TimesShifted,
		Claim:     "An order's date is in the zone that it names, or three hours early.",
		ToFindOut: "Place an order.",
		IfWrong:   "An order may fail to stop its shopper's other carts, or stop a later one." + checkTheTime,
	},
	{
		Name: "api_times", judge: judgeAPITimes,
		Claim:     "The API dates carts and orders as their events do.",
		ToFindOut: leaveCart + "Place an order as another customer.",
		IfWrong:   "Reminders are timed by the API's dates, so they go out too soon or too late." + reportIt,
	},
	{
		Name: "from_date", judge: judgeDateFilter(salla.FromDate),
		Claim:     "A list of orders includes the day of its from_date.",
		ToFindOut: placeByDay,
		IfWrong:   "Nothing is lost, since Awda asks for a day more.",
	},
	{
		Name: "to_date", judge: judgeDateFilter(salla.ToDate),
		Claim:     "A list of orders includes the day of its to_date.",
		ToFindOut: placeByDay,
		IfWrong:   "Nothing is lost, since Awda asks for a day more.",
	},
	{
		Name: "quota", judge: judgeQuota,
		Claim:     "Replies state the store's quota, and what is left of it.",
		ToFindOut: "Run this command again in a minute.",
		IfWrong:   "Awda goes by the stated quota, or else 60 calls a minute, and waits after each refusal. Reminders may be late.",
	},
	{
		Name: "refill_keeps_id", judge: judgeRefillKeepsID,
		Claim:     "A cart keeps its id when a product is added.",
		ToFindOut: leaveCart + "Then add another product, and leave it again.",
		IfWrong:   "Each refill begins the reminders anew, up to the policy's sequence_cap.",
	},
	{
		Name: "bought_id_retired", judge: judgeBoughtIDRetired, alert: alert.CartIDsReused,
		Claim:     "After a purchase, the customer's next cart has a new id.",
		ToFindOut: buyCart + "After a quarter of an hour, leave another cart as the same customer.",
		IfWrong:   "Awda never reopens a bought cart, so a customer who has bought once is not reminded again." + reportIt,
	},
	{
		Name: "dashboard_token", judge: judgeDashboardToken,
		Claim:     "The dashboard's token names the store.",
		ToFindOut: "Open the app in the store's dashboard, as the user who installed it.",
		IfWrong:   "The merchant is told that Awda is not installed. Invite them by email instead." + reportIt,
	},
}
