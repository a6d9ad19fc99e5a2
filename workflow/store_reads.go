package workflow

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/pack"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

type readRow struct {
	cart     shop.CartID
	number   int
	at       time.Time
	trigger  string
	result   string
	snapshot []byte
}

func (r readRow) packedSnapshot() []byte {
	if r.snapshot == nil {
		return nil
	}
	return pack.Snapshots.Pack(r.snapshot)
}

// ScanBytes lets pgx read a snapshot from the view cart_reads. NULL gives a blank one.
func (s *Snapshot) ScanBytes(stored []byte) error {
	*s = Snapshot{}
	if err := (*pack.JSON)(&s.encoded).ScanBytes(stored); err != nil || stored == nil {
		return err
	}
	return json.Unmarshal(s.encoded, s)
}

func (u *unit) loadSnapshots(reads *pgx.Batch) {
	var carts []*cart
	for _, c := range u.carts {
		if c.snapshotRead > 0 && c.state != Converted {
			carts = append(carts, c)
		}
	}
	if len(carts) == 0 {
		return
	}
	var (
		id       shop.CartID
		snapshot Snapshot
	)
	query := reads.Queue(`
		SELECT id, (SELECT snapshot FROM cart_reads WHERE store_id = $1 AND cart_id = t.id AND number = t.number)
		FROM unnest($2::text[], $3::int[]) AS t (id, number)`, u.store.ID,
		sliceutil.Map(carts, func(c *cart) string { return string(c.id) }),
		sliceutil.Map(carts, func(c *cart) int { return c.snapshotRead }),
	)
	db.EachRow(query, []any{&id, &snapshot}, func() error {
		if snapshot.encoded == nil {
			return fmt.Errorf("cart %s has lost its snapshot", id)
		}
		u.carts[id].snapshot = new(snapshot)
		return nil
	})
}
