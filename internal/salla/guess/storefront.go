package guess

import (
	"math"
	"slices"
	"time"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

const (
	// matchCounts is how long one match settles the question, whatever else is posted.
	matchCounts = 7 * 24 * time.Hour

	// A yes follows the adding of a product by the time that it takes to answer. It may seem to come a little sooner,
	// since the two are timed by different clocks.
	answerEarly, answerLate = 10 * time.Second, time.Minute

	// A store's shoppers post about once for each cart. Far more posts than that are a flood, and prove nothing.
	postsPerCart, sparePosts = 5, 10

	coincidencesForAlarm = 5
)

// chanceShifts move the carts in time, to learn how many would coincide with a post by chance.
var chanceShifts = []time.Duration{
	-30 * time.Minute, -20 * time.Minute, -10 * time.Minute, 10 * time.Minute, 20 * time.Minute, 30 * time.Minute,
}

func (e *evidence) matchedLately() bool { return e.now.Sub(e.lastMatch) < matchCounts }

// judgeStorefrontIDs counts the store's own carts, and never the posts. Those can be forged, and a true one matches
// nothing either if its shopper goes on to buy.
func judgeStorefrontIDs(e *evidence) judgement {
	const matched = "A yes on the storefront named the same cart and customer as the store did, on %s."
	if e.matchedLately() {
		return confirmed(matched, when(e.lastMatch))
	}
	carts := sliceutil.WithoutFunc(e.carts, func(c cartEvent) bool {
		return c.cart.Person.Customer == "" || !c.cart.UpdatedAt.After(e.lastMatch)
	})
	near := e.compareWithPosts(carts)
	if !near.matchedAt.IsZero() {
		return confirmed(matched, when(near.matchedAt))
	}
	flooded := isFlood(e.posts, carts)
	alarming := e.store.StorefrontConsent && !flooded
	if n := len(near.otherCustomer); n > 0 {
		return contradicted("For %s, a yes named their cart with another customer id.", count(n, "customer")).
			withAlarmIf(alarming && n >= casesForAlarm, sayCustomerIDsDiffer(n))
	}
	if n := len(near.otherCart); n > 0 {
		return contradicted("For %s, a yes named them with another id than that of the cart that they had then.", count(n, "customer")).
			withAlarmIf(alarming && n >= casesForAlarm, sayCartIDsDiffer(n))
	}
	n := coincidences(carts, e.posts, 0)
	chance := float64(slices.Max(sliceutil.Map(chanceShifts, func(shift time.Duration) int { return coincidences(carts, e.posts, shift) })))
	switch beyondChance := float64(n) - chance - 3*math.Sqrt(chance); {
	case beyondChance >= casesForAlarm && !flooded:
		return contradicted("For %s, a yes came within a minute of a change to their cart, and had neither of its ids. Chance explains %.0f.",
			count(n, "customer"), chance).withAlarmIf(alarming && beyondChance >= coincidencesForAlarm, sayBothIDsDiffer(n))
	case !e.lastMatch.IsZero():
		return confirmed(matched, when(e.lastMatch))
	case !e.store.StorefrontConsent:
		return notSeen("The store does not ask on its storefront.")
	case len(e.posts) == 0:
		return notSeen("Nobody has said yes in the last week.")
	default:
		return notSeen("No cart has matched %s of a yes, as when shoppers go on to buy or posts are forged.", count(len(e.posts), "post"))
	}
}

// nearMatches says how near the unmatched posts came to some carts.
type nearMatches struct {
	matchedAt time.Time // a post has both ids of a cart that Awda has yet to read

	otherCustomer, otherCart map[shop.CustomerID]bool // for whom a post had only one of the ids right
}

func (e *evidence) compareWithPosts(carts []cartEvent) nearMatches {
	byCart, byCustomer := map[shop.CartID][]Post{}, map[shop.Identifier][]Post{}
	for _, post := range e.posts {
		byCart[post.Cart], byCustomer[post.Customer] = append(byCart[post.Cart], post), append(byCustomer[post.Customer], post)
	}
	near := nearMatches{otherCustomer: map[shop.CustomerID]bool{}, otherCart: map[shop.CustomerID]bool{}}
	for _, c := range carts {
		customer := c.cart.Person.Customer
		if len(byCart[c.cart.ID]) > 0 {
			near.otherCustomer[customer] = true
		}
		for _, post := range byCustomer[e.identify(customer)] {
			if post.Cart == c.cart.ID {
				return nearMatches{matchedAt: post.At}
			}
			// At any other time, the post may be about a cart that the customer bought.
			if post.At.After(c.cart.CreatedAt.Add(-answerEarly)) && post.At.Before(c.cart.UpdatedAt.Add(answerLate)) {
				near.otherCart[customer] = true
			}
		}
	}
	return near
}

// coincidences counts the customers whose cart was begun or changed just before a post, once the carts are shifted in
// time. No post counts for two customers.
func coincidences(carts []cartEvent, posts []Post, shift time.Duration) int {
	customers, used := map[shop.CustomerID]bool{}, map[int]bool{}
	for _, c := range carts {
		for _, active := range []time.Time{c.cart.CreatedAt.Add(shift), c.cart.UpdatedAt.Add(shift)} {
			i := firstPostSince(posts, active.Add(-answerEarly))
			for used[i] {
				i++
			}
			if customer := c.cart.Person.Customer; !customers[customer] && i < len(posts) && posts[i].At.Before(active.Add(answerLate)) {
				customers[customer], used[i] = true, true
			}
		}
	}
	return len(customers)
}

func isFlood(posts []Post, carts []cartEvent) bool {
	if len(carts) == 0 {
		return false
	}
	first := slices.MinFunc(carts, func(a, b cartEvent) int { return a.cart.UpdatedAt.Compare(b.cart.UpdatedAt) })
	return len(posts)-firstPostSince(posts, first.cart.UpdatedAt.Add(-answerEarly)) > postsPerCart*len(carts)+sparePosts
}

func firstPostSince(posts []Post, t time.Time) int {
	i, _ := slices.BinarySearchFunc(posts, t, func(p Post, t time.Time) int { return p.At.Compare(t) })
	return i
}
