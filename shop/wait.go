package shop

import "slices"

// WaitCause is what a cart's next step waits for.
type WaitCause string

var waitCauses []WaitCause

func newWaitCause(name string) WaitCause {
	waitCauses = append(waitCauses, WaitCause(name))
	return WaitCause(name)
}

// WaitCauses lists the causes in the order in which they are declared.
func WaitCauses() []WaitCause { return slices.Clone(waitCauses) }

// The policy's causes. They shift a sequence, and each has the name of its rule.
var (
	WaitTime              = newWaitCause("time")
	WaitMinGap            = newWaitCause("min_gap")
	WaitFrequencyCap      = newWaitCause("frequency_cap")
	WaitSequenceCap       = newWaitCause("sequence_cap")
	WaitQuietHours        = newWaitCause("quiet_hours")
	WaitShopperQuietHours = newWaitCause("shopper_quiet_hours")
)

// The causes that hold many carts at once. Where several hold one cart, it names the first of them.
var (
	WaitToken        = newWaitCause("token")
	WaitPlan         = newWaitCause("plan")
	WaitHostPause    = newWaitCause("host_pause")
	WaitPause        = newWaitCause("pause")
	WaitGuard        = newWaitCause("guard")
	WaitChannel      = newWaitCause("channel")       // its account fails
	WaitChannelLimit = newWaitCause("channel_limit") // a limit of its provider's
	WaitPlatform     = newWaitCause("platform")      // it fails for every store
	WaitQuota        = newWaitCause("quota")
)

// The causes that are found for one cart at a time.
var (
	WaitDailyCap      = newWaitCause("daily_cap")
	WaitConversation  = newWaitCause("conversation") // the shopper has written back
	WaitConsent       = newWaitCause("consent")
	WaitNoChannel     = newWaitCause("no_channel")
	WaitTemplate      = newWaitCause("template")
	WaitStock         = newWaitCause("stock")   // nothing in the cart can be bought
	WaitChange        = newWaitCause("change")  // a click, a lower price or a return to stock, which its next step requires
	WaitDetails       = newWaitCause("details") // categories or groups that the policy goes by are not known
	WaitRead          = newWaitCause("read")    // the last one failed
	WaitOrdersUnclear = newWaitCause("orders_unclear")
	WaitEvent         = newWaitCause("event") // one that may stop the cart is yet to be applied
	WaitDeadLetter    = newWaitCause("dead_letter")
	WaitProvider      = newWaitCause("provider") // it asked for a later try
	WaitEvidence      = newWaitCause("evidence") // of whether an earlier message went out
	WaitReview        = newWaitCause("review")
	WaitStopped       = newWaitCause("stopped")   // the cart was closed, and has been reopened since
	WaitLateNews      = newWaitCause("late_news") // the step was due before Awda heard of the cart's activity
	WaitTurn          = newWaitCause("turn")      // it is due, and nothing but the queue holds it
)

// Planned reports whether the policy itself asks for such a wait.
func (c WaitCause) Planned() bool {
	return slices.Contains([]WaitCause{WaitTime, WaitMinGap, WaitFrequencyCap, WaitSequenceCap, WaitQuietHours, WaitShopperQuietHours}, c)
}
