package outbox

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// Notice is an inbox event that carries one item of a provider's callback, such as a receipt or a reply.
type Notice struct {
	shop.Extension
	providers.Notice

	Channel shop.Channel
	Account shop.AccountID // the account whose secret signed the callback
}

// Stops returns the identifiers that must get no permit while the notice waits in the inbox. They are its address, the
// provider's other ids for that person, and its message. The message is among them because a provider may leave the
// address out or spell it differently.
func (n Notice) Stops(hasher shop.Hasher, store shop.StoreID) []shop.Identifier {
	if !n.mayStop() {
		return nil
	}
	stops := messageNames(hasher, store, n.Reference, n.Result.ProviderID)
	if n.Address != "" {
		stops = append(stops, n.Address.Identifier(hasher, store))
	}
	for _, id := range n.Recipient.Hashed(hasher, store) {
		stops = append(stops, id.Identifier)
	}
	return stops
}

// mayStop reports whether applying the notice could prevent a reminder. A receipt of delivery could, because it cancels
// the fallback that an earlier receipt of failure planned. So could any notice that ties a provider's id to an address,
// because an opt-out may already have come under that id. A reply could open a conversation, which holds reminders.
func (n Notice) mayStop() bool {
	if n.Kind == providers.Receipt {
		return n.Result.Outcome != providers.Accepted || n.Channel == shop.WhatsApp
	}
	return n.Kind == providers.OptOut || n.Kind == providers.Reply || n.Recipient != shop.RecipientIDs{}
}

// RecipientIDs returns every id by which WhatsApp names the notice's person. The notice's address counts as one,
// because WhatsApp may report another number than the one that Awda sent to. Other channels have no such ids.
func (n Notice) RecipientIDs(hasher shop.Hasher, store shop.StoreID) []shop.RecipientID {
	if n.Channel != shop.WhatsApp {
		return nil
	}
	ids := n.Recipient
	ids.Number = cmp.Or(ids.Number, n.Address)
	return ids.Hashed(hasher, store)
}

// Names returns the identifiers by which [Notice.Stops] would refer to this message.
func (m *Message) Names(hasher shop.Hasher, store shop.StoreID) []shop.Identifier {
	return messageNames(hasher, store, m.Reference, m.ProviderID)
}

func messageNames(hasher shop.Hasher, store shop.StoreID, ids ...string) (names []shop.Identifier) {
	for _, id := range ids {
		if id != "" {
			names = append(names, hasher.Hash(store, "message:"+id))
		}
	}
	return names
}

// Subject is the message that a notice is about. It is zero if there is none.
type Subject struct {
	Cart      shop.CartID
	Attempt   int
	Reference string
}

// Subjects finds the message that each notice is about. It looks first by Awda's reference, which is stored before the
// call is made, and then by the provider's id. A notice signed by a replaced account never matches a message that a
// newer account sent.
func (*Outbox) Subjects(ctx context.Context, tx pgx.Tx, store shop.StoreID, notices []Notice) ([]Subject, error) {
	return reminderTable.subjects(ctx, tx, store, notices)
}

func (t table) subjects(ctx context.Context, tx pgx.Tx, store shop.StoreID, notices []Notice) ([]Subject, error) {
	subjects, err := db.Collect(ctx, tx, pgx.RowToStructByPos[Subject], `
		SELECT coalesce(m.cart_id, ''), coalesce(m.attempt, 0), coalesce(m.reference, '')
		FROM unnest($2::text[], $3::text[], $4::text[], $5::bigint[]) WITH ORDINALITY AS n (reference, provider_id, channel, account, position)
		LEFT JOIN LATERAL (
			SELECT * FROM (
				SELECT cart_id, attempt, reference, channel, account_id FROM `+t.name+` WHERE store_id = $1 AND reference = n.reference
				UNION ALL
				SELECT cart_id, attempt, reference, channel, account_id FROM `+t.name+` WHERE store_id = $1 AND provider_id = n.provider_id
			) named WHERE channel = n.channel AND account_id <= n.account LIMIT 1) m ON true
		ORDER BY position`, store,
		sliceutil.Map(notices, func(n Notice) string { return n.Reference }),
		sliceutil.Map(notices, func(n Notice) string { return n.Result.ProviderID }),
		sliceutil.Map(notices, func(n Notice) string { return string(n.Channel) }),
		sliceutil.Map(notices, func(n Notice) int64 { return int64(n.Account) }))
	if err != nil {
		return nil, fmt.Errorf("find the notices' messages: %w", err)
	}
	return subjects, nil
}

// Names returns the identifiers of the notice's message and of the provider's ids for its person. The inbox indexes the
// notice by them, so that an erasure finds it even if it holds no address.
func (n Notice) Names(hasher shop.Hasher, store shop.StoreID) []shop.Identifier {
	ids := sliceutil.Map(n.Recipient.Hashed(hasher, store), func(id shop.RecipientID) shop.Identifier { return id.Identifier })
	return append(ids, messageNames(hasher, store, n.Reference, n.Result.ProviderID)...)
}

// Addressees returns the address that each message was sent to, or "" if its content has been pruned or erased.
func (o *Outbox) Addressees(ctx context.Context, tx pgx.Tx, store shop.StoreID, subjects []Subject) ([]shop.Address, error) {
	return db.Collect(ctx, tx, func(row pgx.CollectableRow) (shop.Address, error) {
		var sealed []byte
		if err := row.Scan(&sealed); err != nil || sealed == nil {
			return "", err
		}
		content, err := o.openContent(store, sealed)
		return content.To, err
	}, `
		SELECT (SELECT sealed_content FROM outbox WHERE store_id = $1 AND cart_id = s.cart AND attempt = s.attempt)
		FROM unnest($2::text[], $3::int[]) WITH ORDINALITY AS s (cart, attempt, position) ORDER BY position`, store,
		sliceutil.Map(subjects, func(s Subject) string { return string(s.Cart) }),
		sliceutil.Map(subjects, func(s Subject) int { return s.Attempt }))
}

// ApplyNotice applies a receipt or a hint. A receipt is signed, so it needs no claim. Receipts may arrive in any order,
// so a failure always overrides an acceptance, and a delivery overrides both.
func (m *Message) ApplyNotice(notice Notice, now time.Time) {
	switch result := notice.Result; {
	case notice.Kind == providers.Hint:
		m.lookupWanted, m.changed = true, true
	case notice.Kind != providers.Receipt, m.Status == Delivered:
	case showsAcceptance(result):
		m.accept(result, now)
		if m.Status == Delivered {
			m.DeliveredAt = m.timeOf(notice, now)
		}
	case result.Outcome != providers.Unknown && m.Status != Failed:
		if m.Status == Sending {
			m.AnsweredAt = now
		}
		m.fail(result, now)
	}
	if notice.Read && m.Status == Delivered && m.ReadAt.IsZero() {
		m.ReadAt, m.changed = m.timeOf(notice, now), true
	}
	m.scheduleWantedLookup(now)
}

// timeOf returns a receipt's own time if that can be true, and otherwise the time of its arrival.
func (m *Message) timeOf(notice Notice, now time.Time) time.Time {
	if notice.At.After(m.PermittedAt) && notice.At.Before(now) {
		return notice.At
	}
	return now
}

// scheduleWantedLookup makes a lookup due, unless a call or another lookup is under way.
func (m *Message) scheduleWantedLookup(now time.Time) {
	if m.lookupWanted && m.claimToken == 0 && (m.Status == Sent || m.Status == Unknown) {
		m.DueAt = now
	}
}
