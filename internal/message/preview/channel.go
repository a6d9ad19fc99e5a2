package preview

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/awda/awda/internal/base/throttle"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

var (
	checkLimit = throttle.Limit{What: "channel tests", Max: 60, Per: time.Hour}
	// Test messages need no consent, so the limit is too low for them to be used as marketing.
	sendLimit = throttle.Limit{What: "test messages", Max: 10, Per: time.Hour}
)

// Test asks for a channel to be tried.
type Test struct {
	Sample
	Channel  shop.Channel
	To       string // as typed; empty to send nothing
	Step     int    // whose message is sent; zero for the first that uses the channel
	Couponed bool
}

// TestResult is what a test found. A part that was not tried is nil.
type TestResult struct {
	Credentials *providers.Result
	Templates   *TemplateCheck
	Message     *providers.Result
	Warnings    []*shop.Problem // about settings that the provider accepts but mobile networks may not
}

// Passed reports whether every part that was tried works.
func (r TestResult) Passed() bool {
	return works(r.Credentials) && works(r.Message) && (r.Templates == nil || len(r.Templates.Problems) == 0 && r.Templates.Failure.IsZero())
}

func works(r *providers.Result) bool {
	return r == nil || r.Outcome == providers.Accepted || r.Outcome == providers.Delivered
}

// Test checks a channel's account and templates, and sends one sample message if it is given an address. It neither
// pauses nor resumes the channel. If a paused channel passes, its next probe becomes due at once.
func (s Service) Test(ctx context.Context, store shop.Store, test Test) (TestResult, error) {
	connected, ok := store.Accounts[test.Channel]
	if !ok {
		return TestResult{}, fmt.Errorf("connected channel: %w", shop.ErrNotFound)
	}
	account, err := s.Stores.Account(ctx, store.ID, connected.ID)
	if err != nil {
		return TestResult{}, err
	}
	result, err := s.try(ctx, store, account, test)
	if err != nil || !works(result.Credentials) || !works(result.Message) {
		return result, err
	}
	return result, s.Stores.AccountPassedTest(ctx, store.ID, connected.ID)
}

func (s Service) try(ctx context.Context, store shop.Store, account outbox.Account, test Test) (result TestResult, err error) {
	sample, err := s.sampleToSend(ctx, store, test)
	if err != nil {
		return result, err
	}
	if err := checkLimit.Take(ctx, s.Pool, store.ID, "", s.Now()); err != nil {
		return result, err
	}
	result.Warnings = senderWarnings(account.Sender)
	if checker, ok := account.Sender.(providers.Checker); ok {
		if result.Credentials = new(call(ctx, account, checker.Check)); cannotSend(*result.Credentials) {
			return result, nil
		}
	}
	if lister, ok := account.Sender.(providers.TemplateLister); ok {
		result.Templates = call(ctx, account, func(ctx context.Context) *TemplateCheck {
			return checkTemplates(ctx, lister, test.Document, s.Composer.CartLinkBases(store))
		})
	}
	if sample.To == "" {
		return result, nil
	}
	if err := sendLimit.Take(ctx, s.Pool, store.ID, "", s.Now()); err != nil {
		return result, err
	}
	result.Message = new(call(ctx, account, func(ctx context.Context) providers.Result { return account.Sender.Send(ctx, sample) }))
	if !works(result.Message) {
		return result, nil
	}
	if checked := result.Credentials; checked != nil && providers.CauseIn(checked.Code) == providers.SenderUntried {
		checked.Code = "" // the sample has tried it
	}
	return result, s.Stores.Tick(ctx, store.ID, tenant.StepTest)
}

// cannotSend reports whether a check shows that the account cannot send. Faults that only keep its callbacks from
// arriving do not count.
func cannotSend(check providers.Result) bool {
	callbackFaults := []providers.Cause{providers.NoBusinessAccount, providers.WrongBusiness, providers.NotSubscribed}
	return check.BlamesAccount() && !slices.Contains(callbackFaults, providers.CauseIn(check.Code))
}

func call[T any](ctx context.Context, account outbox.Account, ask func(context.Context) T) T {
	ctx, cancel := context.WithTimeout(ctx, account.Timeout)
	defer cancel()
	return ask(ctx)
}

// sampleToSend returns the zero message if the test has no address.
func (s Service) sampleToSend(ctx context.Context, store shop.Store, test Test) (sample providers.Message, err error) {
	if test.To == "" {
		return sample, nil
	}
	to, err := shop.ParseAddress(test.Channel, test.To)
	if err != nil {
		return sample, shop.Refuse("to", shop.AsProblem(err))
	}
	if to.Landline() {
		return sample, shop.Refuse("to", shop.ErrLandline)
	}
	history, err := s.Consents.History(ctx, store.ID, string(to))
	if err != nil {
		return sample, err
	}
	if history.InForce.OptedOut || history.InForce.Bars(test.Channel) {
		return sample, shop.Refuse("to", errOptedOut)
	}
	previews, err := s.Preview(ctx, store, test.Sample)
	if err != nil {
		return sample, err
	}
	i := slices.IndexFunc(previews, func(p Preview) bool {
		return p.Channel == test.Channel && p.Couponed == test.Couponed && (test.Step == 0 || p.Step == test.Step)
	})
	if i < 0 {
		return sample, shop.Refuse("step", errNoSuchMessage)
	}
	sample, err = s.Composer.Trial(ctx, store, previews[i].draft)
	sample.To, sample.Reference = to, providers.NewReference()
	return sample, err
}
