package wasignup

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/shop"
)

// reservedFor is how long a number is reserved for a sign-up. It is longer than one run through the steps can take.
const reservedFor = 10 * time.Minute

var errTaken = errors.New("number_taken")

// claimSQL assigns a number to a store, unless another store has it. A store has a number while it is signing it up,
// and while it is installed and sends with it.
const claimSQL = `
	INSERT INTO signed_up_numbers AS n (number_id, store_id, business_id, account_id, held_until) VALUES ($1, $2, $3, $4, $6)
	ON CONFLICT (number_id) DO UPDATE SET store_id = $2, business_id = $3, held_until = $6,
		account_id = coalesce($4, CASE WHEN n.store_id = $2 THEN n.account_id END)
	WHERE n.store_id = $2 OR coalesce(n.held_until <= $5, true) AND NOT EXISTS (
		SELECT FROM accounts a JOIN stores s ON s.id = a.store_id
		WHERE a.store_id = n.store_id AND a.id = n.account_id AND a.replaced_at IS NULL AND s.connection <> 'uninstalled')`

// claim assigns a number to the store's account. If the account is zero, it only reserves the number for the sign-up.
func (s Signups) claim(ctx context.Context, q db.Querier, a attempt, account shop.AccountID) error {
	var until time.Time
	if account == 0 {
		until = s.Now().Add(reservedFor)
	}
	err := db.Found(q.Exec(ctx, claimSQL, a.Number, a.store, a.Business, db.Int(account), s.Now(), db.Time(until)))
	if errors.Is(err, shop.ErrNotFound) {
		return errTaken
	}
	return err
}

// pinOf returns the PIN that the merchant gave, or else derives one from the permanent hash key. The first registration
// sets a number's PIN, and every later one must give the same.
func (s Signups) pinOf(a attempt) string {
	if a.pin != "" {
		return a.pin
	}
	digest := sha256.Sum256([]byte(s.Hasher.Hash("", "pin:"+a.Number)))
	return fmt.Sprintf("%06d", binary.BigEndian.Uint64(digest[:])%1_000_000)
}

// CallbackAccounts returns the accounts that signed up under some business accounts. It includes one that was replaced
// recently, since a shopper may still answer its messages with an opt-out.
func (s Signups) CallbackAccounts(ctx context.Context, businesses []string) ([]tenant.CallbackAccount, error) {
	found, err := db.Collect(ctx, s.Pool, pgx.RowToStructByNameLax[tenant.CallbackAccount], `
		SELECT a.store_id AS store, a.channel, a.id AS account
		FROM signed_up_numbers n JOIN accounts a ON a.store_id = n.store_id AND a.id = n.account_id
		WHERE n.business_id = ANY($1) AND coalesce(a.replaced_at > $2, true) ORDER BY a.id DESC`, businesses, s.Now().Add(-tenant.CallbackGrace))
	if err != nil {
		return nil, err
	}
	return s.Stores.WithListeners(ctx, found)
}
