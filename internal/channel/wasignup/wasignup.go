// Package wasignup connects a store's WhatsApp through the host's Meta app, by Embedded Signup. It also records which
// store each such number belongs to.
package wasignup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/throttle"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/shop"
)

var errNotAPIN = shop.NewProblem("not_a_pin", "must be six digits")

// Provider names the accounts that a sign-up makes.
const Provider = "whatsapp_signup"

var (
	idPattern  = regexp.MustCompile(`^[0-9]{1,32}$`)
	pinPattern = regexp.MustCompile(`^[0-9]{6}$`)
	limit      = throttle.Limit{What: "sign-ups", Max: 20, Per: time.Hour}

	// Meta locks a number after ten registrations in any 72 hours. Two of our windows
	// can fall within one of Meta's, so each allows half.
	registrations = throttle.Limit{What: "registrations", Max: 5, Per: 72 * time.Hour}

	errTooManyRegistrations = errors.New("too_many_registrations")
	errNoApp                = fmt.Errorf("the host's Meta app: %w", shop.ErrNotFound)
)

// Meta is the host's app. Its errors are short causes that are fit to show.
type Meta interface {
	Exchange(ctx context.Context, code string) (token string, err error)
	Numbers(ctx context.Context, token, business string) ([]string, error)
	OnPhone(ctx context.Context, token, number string) (onPhone, linked bool, err error)
	Subscribe(ctx context.Context, token, business string) error
	Register(ctx context.Context, token, number, pin string) error
	Sync(ctx context.Context, token, number string) error
}

// Page is what a browser needs to open Meta's dialogue.
type Page struct {
	AppID, ConfigID string
	Origin          string // of the page itself, which is not the console's
	ScriptOrigin    string
	DialogOrigin    string
}

// Signups runs sign-ups.
type Signups struct {
	Meta   Meta // nil if the host has no app
	Page   Page
	Pool   *pgxpool.Pool
	Stores *tenant.Stores
	Sealer shop.Sealer
	Hasher shop.Hasher

	CallTimeout time.Duration
	Now         func() time.Time
}

// Offered reports whether the host has a Meta app.
func (s Signups) Offered() bool { return s.Meta != nil }

// Step is a part of a sign-up.
type Step string

// The steps, in order. A number that stays on the WhatsApp Business app takes Sync in place of Register.
const (
	Exchange  Step = "exchange"
	Confirm   Step = "confirm"
	Subscribe Step = "subscribe"
	Register  Step = "register"
	Sync      Step = "sync"
	Done      Step = "done"
)

// Progress is how far a sign-up has come. It is zero if none is under way.
type Progress struct {
	Step    Step   `json:"step,omitempty" doc:"The one that failed, or done: exchange, confirm, subscribe, register or sync."`
	Failure string `json:"failure,omitempty" doc:"no_number, not_your_number, not_linked, number_taken, too_many_registrations, Meta's code."`
}

// Repeating a registration cannot get past these refusals, and each repeat would count toward Meta's limit.
const (
	numberUnverified = "whatsapp 133006"
	numberLocked     = "whatsapp 133016"
)

// Repeatable reports whether Resume can go on from here. A code works only once.
func (p Progress) Repeatable() bool {
	return p.Step != "" && p.Step != Exchange && p.Step != Done && p.Failure != numberUnverified && p.Failure != numberLocked
}

// Dialogue is what Meta's dialogue gave a browser, which may have changed it.
type Dialogue struct {
	Code     string `json:"code"`
	Business string `json:"business_account_id"`
	Number   string `json:"phone_number_id,omitempty" doc:"May be left out if the business has only one, or only one on the Business app."`
}

func (r Dialogue) check() error {
	switch {
	case r.Code == "" || len(r.Code) > 4096:
		return shop.Refuse("code", shop.ErrRequired)
	case !idPattern.MatchString(r.Business):
		return shop.Refuse("business_account_id", shop.ErrNotAMetaID)
	case r.Number != "" && !idPattern.MatchString(r.Number):
		return shop.Refuse("phone_number_id", shop.ErrNotAMetaID)
	}
	return nil
}

// attempt is a sign-up that has its token. Its JSON form is the account's settings.
type attempt struct {
	Business string `json:"business_account_id"`
	Number   string `json:"phone_number_id"`
	Token    string `json:"access_token"`

	Coexistence bool `json:"coexistence,omitempty"` // the number stays on the WhatsApp Business app

	store shop.StoreID
	pin   string
}

// Begin takes a sign-up as far as it will go. A step that fails is no error.
func (s Signups) Begin(ctx context.Context, store shop.StoreID, result Dialogue, actor string) (Progress, error) {
	if err := s.checkAllowed(ctx, store, result.check()); err != nil {
		return Progress{}, err
	}
	ctx, cancel := s.detach(ctx)
	defer cancel()
	token, failure := s.Meta.Exchange(ctx, result.Code)
	if failure != nil {
		return Progress{Step: Exchange, Failure: failure.Error()}, nil
	}
	_, err := s.Pool.Exec(ctx, `
		INSERT INTO signups (store_id, business_id, number_id, sealed_token, step, failure) VALUES ($1, $2, $3, $4, $5, '')
		ON CONFLICT (store_id) DO UPDATE SET `+db.Overwrite("business_id, number_id, sealed_token, step, failure"),
		store, result.Business, result.Number, s.Sealer.Seal(store, []byte(token)), Confirm)
	if err != nil {
		return Progress{}, err
	}
	return s.advance(ctx, attempt{store: store, Business: result.Business, Number: result.Number, Token: token}, actor)
}

// Resume repeats a sign-up that failed after its code was exchanged. The PIN is for
// a number that has two-step verification already, and may be empty.
func (s Signups) Resume(ctx context.Context, store shop.StoreID, pin, actor string) (Progress, error) {
	var problem error
	if pin != "" && !pinPattern.MatchString(pin) {
		problem = shop.Refuse("pin", errNotAPIN)
	}
	if err := s.checkAllowed(ctx, store, problem); err != nil {
		return Progress{}, err
	}
	if progress, err := s.Progress(ctx, store); err != nil || progress.Step != "" && !progress.Repeatable() {
		return progress, err
	}
	a, err := db.One(ctx, s.Pool, func(row pgx.CollectableRow) (attempt, error) {
		a, token := attempt{store: store, pin: pin}, []byte(nil)
		err := row.Scan(&a.Business, &a.Number, &token)
		if err == nil {
			token, err = s.Sealer.Open(store, token)
		}
		a.Token = string(token)
		return a, err
	}, `SELECT business_id, number_id, sealed_token FROM signups WHERE store_id = $1`, store)
	if err != nil {
		return Progress{}, fmt.Errorf("unfinished sign-up: %w", err)
	}
	ctx, cancel := s.detach(ctx)
	defer cancel()
	return s.advance(ctx, a, actor)
}

// Progress returns a store's unfinished sign-up.
func (s Signups) Progress(ctx context.Context, store shop.StoreID) (Progress, error) {
	progress, err := db.One(ctx, s.Pool, pgx.RowToStructByPos[Progress], `SELECT step, failure FROM signups WHERE store_id = $1`, store)
	if errors.Is(err, shop.ErrNotFound) {
		return Progress{}, nil
	}
	return progress, err
}

func (s Signups) checkAllowed(ctx context.Context, store shop.StoreID, problem error) error {
	switch {
	case !s.Offered():
		return errNoApp
	case problem != nil:
		return problem
	}
	return limit.Take(ctx, s.Pool, store, "", s.Now())
}

// detach returns a context that goes on if the browser disconnects, because Meta's code cannot be used a second time.
func (s Signups) detach(ctx context.Context) (context.Context, context.CancelFunc) {
	const calls = 6
	return context.WithTimeout(context.WithoutCancel(ctx), calls*s.CallTimeout)
}

// advance runs the steps that follow the exchange. It always starts by confirming the number, since that is what
// entitles the store to it. Repeating the subscription is harmless.
func (s Signups) advance(ctx context.Context, a attempt, actor string) (Progress, error) {
	lasting := context.WithoutCancel(ctx)
	stop := func(step Step, failure error) (Progress, error) {
		progress := Progress{Step: step, Failure: failure.Error()}
		_, err := s.Pool.Exec(lasting, `UPDATE signups SET step = $2, failure = $3 WHERE store_id = $1`, a.store, step, progress.Failure)
		return progress, err
	}
	if failure := s.confirm(ctx, &a); failure != nil {
		return stop(Confirm, failure)
	}
	if err := s.claim(lasting, s.Pool, a, 0); errors.Is(err, errTaken) {
		return stop(Confirm, err)
	} else if err != nil {
		return Progress{}, err
	}
	if failure := s.Meta.Subscribe(ctx, a.Token, a.Business); failure != nil {
		return stop(Subscribe, failure)
	}
	if a.Coexistence { // the phone has registered the number, and Meta says not to do it again
		if failure := s.Meta.Sync(ctx, a.Token, a.Number); failure != nil {
			return stop(Sync, failure)
		}
		return Progress{Step: Done}, s.connect(lasting, a, actor)
	}
	err := registrations.Take(lasting, s.Pool, "", a.Number, s.Now())
	if _, exceeded := errors.AsType[*throttle.ExceededError](err); exceeded {
		return stop(Register, errTooManyRegistrations)
	}
	if err != nil {
		return Progress{}, err
	}
	if failure := s.Meta.Register(ctx, a.Token, a.Number, s.pinOf(a)); failure != nil {
		return stop(Register, failure)
	}
	return Progress{Step: Done}, s.connect(lasting, a, actor)
}

func (s Signups) connect(ctx context.Context, a attempt, actor string) error {
	settings, err := json.Marshal(a)
	if err != nil {
		return err
	}
	_, err = s.Stores.ConnectWith(ctx, a.store, Provider, settings, actor, func(tx pgx.Tx, account shop.AccountID) error {
		if err := Abandon(ctx, tx, a.store); err != nil {
			return err
		}
		return s.claim(ctx, tx, a, account)
	})
	return err
}

// Purge deletes a store's sign-ups, which frees its numbers.
func Purge(ctx context.Context, p db.Pruner) error {
	return p.DeleteAll(ctx, "signed_up_numbers", "signups")
}

// Abandon deletes a store's unfinished sign-up, with its token.
func Abandon(ctx context.Context, tx pgx.Tx, store shop.StoreID) error {
	_, err := tx.Exec(ctx, `DELETE FROM signups WHERE store_id = $1`, store)
	return err
}
