// Package reconcile repairs what webhooks missed. It compares a store's carts, orders and webhook subscriptions with
// Awda's record, and hands each difference to the workflow. It never sends a message.
//
// # Sweeps
//
// A [Sweep] is one round of comparing. It starts on a schedule, when a store is authorised, or on request. It reads the
// store's recent orders first, because a missed order could lead to a reminder after payment, and then its abandoned
// carts. Each difference is recorded as a [Finding], together with the [Repair] that was made.
//
// One sweep makes a bounded number of calls, so a long list takes several. A trip through the whole list of carts is
// called a pass, and one through the orders since the last trip is called a walk.
//
// A sweep runs as a series of steps, each with at most one call and one transaction. The transaction commits the step's
// findings, their repairs and the checkpoint together, so a crash loses no finding and repeats no repair.
//
// # Subscriptions
//
// [Reconciler.InspectSubscriptions] checks that the store has a webhook for each event that Awda needs, and
// [Reconciler.RepairSubscriptions] registers those that are missing or misconfigured.
//
// The platform is reached only through [Lists] and [SubscriptionAPI], which its adapter implements.
package reconcile
