package guess

import (
	"cmp"
	"slices"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/salla/quota"
)

// judgeQuota goes by the examination's own calls. It does not use the quota up to see where it ends, since that would hold
// back the store's reminders and its other apps.
func judgeQuota(e *evidence) judgement {
	for i := 1; i < len(e.replies); i++ {
		before, reply := e.replies[i-1], e.replies[i]
		if reply.RetryAfter > 0 && !reply.Failed && 2*before.Remaining > before.Limit {
			return contradicted("A call was refused for quota, just after a reply had stated that %d of %d calls were left.",
				before.Remaining, before.Limit)
		}
	}
	stated := sliceutil.WithoutFunc(e.replies, func(r quota.Reply) bool { return r.Limit == 0 })
	switch {
	case e.plan.err != nil && len(stated) == 0:
		return unread(e.plan.err)
	case len(stated) == 0:
		return contradicted("No reply had X-RateLimit-Limit and X-RateLimit-Remaining.")
	}
	lowest := slices.MinFunc(stated, func(a, b quota.Reply) int { return cmp.Compare(a.Remaining, b.Remaining) })
	// A quota that refills between two calls shows one call used each time. Any other figure that never moves counts nothing.
	moves := slices.ContainsFunc(stated, func(r quota.Reply) bool { return r.Remaining != lowest.Remaining })
	if !moves && lowest.Remaining != lowest.Limit-1 {
		return notSeen("Replies stated %d calls a minute, but did not count these calls against that.", lowest.Limit)
	}
	return confirmed("Replies stated %d calls a minute on the plan %q, and at least %d left. The limit itself was not tried.",
		lowest.Limit, cmp.Or(e.plan.value, "unknown"), lowest.Remaining)
}
