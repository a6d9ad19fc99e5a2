package conversation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/inbox"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// Why an answer must pass the gate again.
const (
	stopWaiting    = "stop_waiting"
	earlierAnswer  = "earlier_answer" // answers go out in the order in which they were written
	accountChanged = "account_changed"
	claimLost      = "claim_lost"
)

// gate implements [outbox.Gate] for answers. An answer is no reminder, so the gate reads no cart, and knows nothing of
// purchases, quiet hours or caps. Where a reminder would wait for a pause to end, an answer is cancelled with the reason,
// and its conversation waits again.
type gate struct{ Service }

// Queues returns the queues that send answers and settle their unknown outcomes.
func (s Service) Queues() []queue.Queue { return s.Outbox.Chats().Queues(gate{s}) }

// queuedAnswer is an answer in the outbox, with its conversation.
type queuedAnswer struct {
	*outbox.ChatMessage
	conversation *row
	offers       bool
}

func (a queuedAnswer) lost() bool { return a.Status == outbox.Failed || a.Status == outbox.Cancelled }

// reopen takes back the closing of a conversation whose answer has been lost, since whoever closed it believed that the
// shopper had that answer. It reports whether it did.
func (a queuedAnswer) reopen(now time.Time) bool {
	c, until := a.conversation, a.CreatedAt.Add(maxSilence)
	closedSince := c.closedBy != "" && c.closedBy != string(Shopper) && c.openUntil.After(a.CreatedAt)
	if !closedSince || !until.After(now) || Refusal(a.Reason) == OptedOut || Refusal(a.Reason) == Uninstalled {
		return false
	}
	c.openUntil, c.closedBy, c.mailed = until, "", false
	c.logEvent(openedEvent, c.lastEntry, now)
	return true
}

// byAnswerSQL finds an answer's conversation. It is a format, for a clause that locks it.
const byAnswerSQL = `
	SELECT c.*, e.offers FROM conversation_entries e, LATERAL (` + selectRows + `id = e.conversation_id %s) c
	WHERE e.store_id = $1 AND e.cart_id = $2 AND e.chat_message = $3`

func scanAnswer(from pgx.CollectableRow) (queuedAnswer, error) {
	a := queuedAnswer{conversation: new(row)}
	err := from.Scan(append(a.conversation.targets(), &a.offers)...)
	return a, err
}

func (s Service) lockAnswer(ctx context.Context, tx pgx.Tx, store shop.StoreID, ref shop.MessageRef) (queuedAnswer, error) {
	a, err := db.One(ctx, tx, scanAnswer, fmt.Sprintf(byAnswerSQL, "FOR UPDATE"), store, ref.Cart, ref.Attempt)
	if err == nil {
		a.ChatMessage, err = s.Outbox.Chats().Lock(ctx, tx, store, ref)
	}
	return a, err
}

// changeAnswer locks an answer, lets change alter it, and saves it. It does nothing if the answer has been erased.
func (s Service) changeAnswer(
	ctx context.Context, tx pgx.Tx, store shop.StoreID, ref shop.MessageRef, change func(queuedAnswer) error,
) error {
	a, err := s.lockAnswer(ctx, tx, store, ref)
	if errors.Is(err, shop.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	wasLost := a.lost()
	if err := change(a); err != nil {
		return err
	}
	if a.lost() && !wasLost && a.reopen(s.Now()) {
		if err := s.Inbox.Put(ctx, tx, store, shop.ConversationChanged{Cart: ref.Cart}); err != nil {
			return err
		}
	}
	if err := s.Outbox.Chats().Save(ctx, tx, store, a.ChatMessage); err != nil {
		return err
	}
	return a.conversation.save(ctx, tx)
}

func refOf(claim outbox.Claim) shop.MessageRef {
	return shop.MessageRef{Cart: claim.Cart, Attempt: claim.Attempt}
}

// verdict is why an answer must be cancelled, or else why it must pass the gate again. It is zero if the answer may go.
type verdict struct {
	refusal Refusal
	wait    string
}

func (g gate) judge(ctx context.Context, tx pgx.Tx, a queuedAnswer, account shop.AccountID) (verdict, error) {
	isNext, err := g.Outbox.Chats().IsNext(ctx, tx, a.conversation.store, a.ChatMessage)
	if err != nil {
		return verdict{}, err
	}
	facts, err := g.factsOf(ctx, tx, a.conversation)
	if err != nil {
		return verdict{}, err
	}
	now := g.Now()
	switch refusal := facts.refusal(a.offers, now); {
	case refusal != "":
		return verdict{refusal: refusal}, nil //nolint:nilerr // a refusal is the verdict here, and no failure
	case !now.Before(a.Deadline):
		return verdict{refusal: TooLate}, nil
	case facts.eventWaits:
		return verdict{wait: stopWaiting}, nil
	case !isNext:
		return verdict{wait: earlierAnswer}, nil
	case facts.store.Accounts[a.Channel].ID != account:
		return verdict{wait: accountChanged}, nil
	default:
		return verdict{}, nil
	}
}

// Admit returns the lanes that may send now. It first cancels the answers that cannot go, since an answer in a lane that is
// closed or at its provider's limit would otherwise never come to Permit.
func (g gate) Admit(ctx context.Context, lanes []outbox.Lane) (map[outbox.Lane]shop.Account, error) {
	admitted := map[outbox.Lane]shop.Account{}
	for _, lane := range lanes {
		if account, connected := g.admit(ctx, lane); connected {
			admitted[lane] = shop.Account{ID: account} // with no daily limit, which counts only the people whom a store writes to first
		}
	}
	return admitted, nil
}

// admit only logs a failure, since one store's fault must not hold the others' answers.
func (g gate) admit(ctx context.Context, lane outbox.Lane) (_ shop.AccountID, connected bool) {
	store, err := g.Stores.Get(ctx, lane.Store)
	if err := errors.Join(err, g.cancelRefused(ctx, lane)); err != nil {
		g.Logger.Error("cannot look at a store's answers", "store", lane.Store, "error", err)
		return 0, false
	}
	account, connected := store.Accounts[lane.Channel]
	return account.ID, connected
}

// cancelRefused locks only the answers that it cancels, since a claim skips a locked one.
func (g gate) cancelRefused(ctx context.Context, lane outbox.Lane) error {
	return db.Tx(ctx, g.Pool, func(tx pgx.Tx) error {
		pending, err := g.Outbox.Chats().Pending(ctx, tx, lane)
		for _, m := range pending {
			if err := g.cancelIfRefused(ctx, tx, lane.Store, m); err != nil {
				return err
			}
		}
		return err
	})
}

func (g gate) cancelIfRefused(ctx context.Context, tx pgx.Tx, store shop.StoreID, m *outbox.ChatMessage) error {
	a, err := db.One(ctx, tx, scanAnswer, fmt.Sprintf(byAnswerSQL, ""), store, m.Cart, m.Attempt)
	if err != nil {
		return err
	}
	a.ChatMessage = m
	v, err := g.judge(ctx, tx, a, 0)
	if v.refusal == "" {
		return err
	}
	return g.changeAnswer(ctx, tx, store, shop.MessageRef{Cart: m.Cart, Attempt: m.Attempt}, func(locked queuedAnswer) error {
		locked.Cancel(string(v.refusal))
		return nil
	})
}

// Room sets no limit, since an answer costs none of the store's quota.
func (gate) Room(context.Context, shop.StoreID, bool) (outbox.Room, error) {
	return outbox.Unlimited(), nil
}

// Expect counts nothing, since there is always room.
func (gate) Expect(outbox.Claim) (answered func()) { return func() {} }

// Permit decides on a claimed answer. It never permits a replay: no provider that carries replies recognises one.
func (g gate) Permit(ctx context.Context, claim outbox.Claim) (permit *outbox.Permit, err error) {
	err = db.Tx(ctx, g.Pool, func(tx pgx.Tx) error {
		permit = nil
		return g.changeAnswer(ctx, tx, claim.Store, refOf(claim), func(a queuedAnswer) error {
			if claim.Replay || !a.AwaitsPermit(claim) {
				return nil
			}
			checkedAt := time.Now()
			v, err := g.judge(ctx, tx, a, claim.Account)
			switch {
			case err != nil:
			case v.refusal != "":
				a.Cancel(string(v.refusal))
			case v.wait != "":
				g.Outbox.Chats().Postpone(a.ChatMessage, v.wait, g.Now())
			default:
				permit = &outbox.Permit{Issued: checkedAt}
				permit.Content, err = g.Outbox.Chats().Begin(a.ChatMessage, claim, g.Now())
			}
			return err
		})
	})
	return permit, err
}

// errOnlyLooked rolls a second look back. Committing would wait for the disk, which may be why the permit was slow.
var errOnlyLooked = errors.New("the transaction only looked")

// LookAgain judges a permitted answer afresh.
func (g gate) LookAgain(ctx context.Context, claim outbox.Claim, deadline time.Time) (look outbox.Look, err error) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	err = db.Tx(ctx, g.Pool, func(tx pgx.Tx) error {
		a, err := g.lockAnswer(ctx, tx, claim.Store, refOf(claim))
		if err != nil {
			return err
		}
		if look = (outbox.Look{At: time.Now(), Obstacle: claimLost}); a.AwaitsCall(claim) {
			v, err := g.judge(ctx, tx, a, claim.Account)
			if err != nil {
				return err
			}
			look.Obstacle = cmp.Or(string(v.refusal), v.wait)
		}
		return errOnlyLooked
	})
	if !errors.Is(err, errOnlyLooked) {
		return outbox.Look{}, err
	}
	return look, nil
}

// TakeBack makes an answer pending again. If a refusal was the reason, the next look at its lane cancels it.
func (g gate) TakeBack(ctx context.Context, claim outbox.Claim, reason string) error {
	return db.Tx(ctx, g.Pool, func(tx pgx.Tx) error {
		return g.changeAnswer(ctx, tx, claim.Store, refOf(claim), func(a queuedAnswer) error {
			if a.AwaitsCall(claim) {
				g.Outbox.Chats().Postpone(a.ChatMessage, reason, g.Now())
			}
			return nil
		})
	})
}

// Record commits what a provider said of an answer.
func (g gate) Record(ctx context.Context, said outbox.Answer) error {
	return db.Tx(ctx, g.Pool, func(tx pgx.Tx) error {
		return g.changeAnswer(ctx, tx, said.Store, refOf(said.Claim), func(a queuedAnswer) error {
			g.Outbox.Chats().Record(a.ChatMessage, said, g.Now())
			return nil
		})
	})
}

// ApplyReceipts applies those of a store's events that say what became of an answer, in the inbox's transaction.
func (s Service) ApplyReceipts(ctx context.Context, tx pgx.Tx, store shop.StoreID, events []inbox.Event) error {
	var notices []outbox.Notice
	for _, event := range events {
		if n, ok := event.Data.(outbox.Notice); ok && (n.Kind == providers.Receipt || n.Kind == providers.Hint) {
			notices = append(notices, n)
		}
	}
	if len(notices) == 0 {
		return nil
	}
	subjects, err := s.Outbox.Chats().Subjects(ctx, tx, store, notices)
	for i, subject := range subjects {
		if subject.Cart == "" || err != nil {
			continue
		}
		err = s.changeAnswer(ctx, tx, store, shop.MessageRef{Cart: subject.Cart, Attempt: subject.Attempt}, func(a queuedAnswer) error {
			if a.Reference == subject.Reference { // otherwise it was tried anew while we waited for the lock
				a.ApplyNotice(notices[i], s.Now())
			}
			return nil
		})
	}
	return err
}
