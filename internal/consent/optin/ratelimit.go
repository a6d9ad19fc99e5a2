package optin

import (
	"errors"
	"sync"
	"time"

	"github.com/awda/awda/shop"
)

const (
	rateWindow     = time.Minute
	postsPerClient = 120 // mobile networks put many shoppers behind one address
	postsPerStore  = 1200
)

var errTooMany = errors.New("too many posts; try again in a minute")

// rateLimiter counts posts in memory, so that refusing one costs the
// database nothing. A refused post adds no key, which bounds the map's size.
type rateLimiter struct {
	mu    sync.Mutex
	ends  time.Time
	taken map[rateKey]int
}

type rateKey struct {
	store  shop.StoreID
	client string // empty for all of them
}

func (r *rateLimiter) take(store shop.StoreID, client string, now time.Time) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !now.Before(r.ends) {
		r.ends, r.taken = now.Add(rateWindow), map[rateKey]int{}
	}
	one, all := rateKey{store, client}, rateKey{store: store}
	if r.taken[one] >= postsPerClient || r.taken[all] >= postsPerStore {
		return errTooMany
	}
	r.taken[one]++
	r.taken[all]++
	return nil
}
