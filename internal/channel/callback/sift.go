package callback

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// Question asks something about the person whom a notice concerns.
type Question func(ctx context.Context, store shop.StoreID, notice outbox.Notice) (bool, error)

// sift drops the chats that have nothing to do with a reminder, so that they are never stored. A store's number may also
// be the merchant's own. A stop is no longer a reply by now, so it always stays.
func (c Routes) sift(ctx context.Context, envelopes []inbox.Envelope) (kept []inbox.Envelope, _ error) {
	for _, envelope := range envelopes {
		var s storedNotice
		if json.Unmarshal(envelope.Body, &s) == nil && (s.Kind == providers.Reply || s.Kind == providers.Echo) {
			var err error
			if envelope.Body, err = c.siftChat(ctx, envelope, s); err != nil {
				return nil, fmt.Errorf("find out whose chat it is: %w", err)
			}
			if envelope.Body == nil {
				continue
			}
		}
		kept = append(kept, envelope)
	}
	return kept, nil
}

// siftChat returns the body to store for a reply or an echo, or nil for none.
func (c Routes) siftChat(ctx context.Context, envelope inbox.Envelope, s storedNotice) ([]byte, error) {
	if ours, err := c.FollowsReminder(ctx, envelope.Store, s.notice()); ours || err != nil {
		return envelope.Body, err
	}
	if needed, err := c.NeedsIDs(ctx, envelope.Store, s.notice()); !needed || err != nil {
		return nil, err
	}
	// A stop may come under any of the person's ids, so which number they belong to is kept, without what was written.
	return json.Marshal(storedNotice{
		Kind: providers.Hint, Channel: s.Channel, Account: s.Account, Address: s.Address, Recipient: s.Recipient,
	})
}
