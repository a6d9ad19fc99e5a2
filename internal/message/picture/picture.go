// Package picture gets products' pictures ready for WhatsApp. It fetches each one, makes a JPEG of it, and uploads that
// once for each sending account, however many messages and processes want it.
//
// A picture that cannot be had is no error. Its fault is stored in its place, and messages go without it.
package picture

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"github.com/awda/awda/internal/base/queue"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

const (
	// maxWaiting is how many of an account's messages may wait for pictures at once. It is half of what the outbox has in
	// hand for one channel, so the other half goes on however slow the pictures are.
	maxWaiting = 100
	// maxConverting bounds the memory that decoded pictures take.
	maxConverting = 2
	// watchEvery is how often a process looks whether another one has finished an upload.
	watchEvery = 50 * time.Millisecond
)

var errNoUploader = errors.New("the account takes no pictures")

// Config is what Uploads needs.
type Config struct {
	Pool     *pgxpool.Pool
	Accounts outbox.Accounts
	Trusted  []netip.Prefix // private networks that pictures may come from
	Timeout  time.Duration  // for fetching, converting and uploading one picture
	Now      func() time.Time
	Logger   *slog.Logger
}

// Uploads keeps what each account has uploaded. Any number may share a database.
type Uploads struct {
	config     Config
	client     *http.Client
	converting *semaphore.Weighted
	flights    singleflight.Group
	waiting    sync.Map // shop.AccountID → *semaphore.Weighted
}

// Key names a picture as one account has it.
type Key struct {
	Store   shop.StoreID
	Account shop.AccountID
	URL     string
}

// New makes no outside call.
func New(config Config) *Uploads {
	return &Uploads{config: config, client: guardedClient(config.Trusted), converting: semaphore.NewWeighted(maxConverting)}
}

// Prepare uploads a picture, unless that has been done or has failed lately. It returns when Lookup has the outcome or
// Timeout has passed, and at once if too many messages are waiting. No fault of the picture makes it fail.
func (u *Uploads) Prepare(ctx context.Context, key Key) error {
	if state, err := u.state(ctx, key); err != nil || !state.worthWaiting() {
		return err
	}
	entry, _ := u.waiting.LoadOrStore(key.Account, semaphore.NewWeighted(maxWaiting))
	waiting, _ := entry.(*semaphore.Weighted)
	if !waiting.TryAcquire(1) {
		return nil
	}
	defer waiting.Release(1)
	flight := u.flights.DoChan(fmt.Sprint(key), func() (any, error) {
		// Others may be waiting for it too, so it outlives the caller that began it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*(u.config.Timeout+leaseMargin))
		defer cancel()
		return nil, u.uploadOrWatch(ctx, key)
	})
	select {
	case landed := <-flight:
		return landed.Err
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(u.config.Timeout + leaseMargin): // decoding cannot be interrupted
		return nil
	}
}

// uploadOrWatch uploads a picture, or waits for the process that is doing so.
func (u *Uploads) uploadOrWatch(ctx context.Context, key Key) error {
	lease, err := u.claim(ctx, key)
	if errors.Is(err, shop.ErrNotFound) {
		return u.watch(ctx, key)
	}
	if err != nil {
		return err
	}
	id, failed := u.upload(ctx, key)
	if failed != nil {
		u.config.Logger.Info("messages go without a picture", "store", key.Store, "url", key.URL, "reason", failed.reason, "error", failed.cause)
		return u.saveFault(ctx, key, lease, failed.reason)
	}
	return u.saveUpload(ctx, key, lease, id)
}

func (u *Uploads) watch(ctx context.Context, key Key) error {
	for {
		if state, err := u.state(ctx, key); err != nil || !state.Leased {
			return err
		}
		queue.Sleep(ctx, watchEvery)
	}
}

// upload returns the picture's media id.
func (u *Uploads) upload(ctx context.Context, key Key) (string, *fault) {
	ctx, cancel := context.WithTimeout(ctx, u.config.Timeout)
	defer cancel()
	file, failed := fetch(ctx, u.client, key.URL)
	if failed != nil {
		return "", failed
	}
	if err := u.converting.Acquire(ctx, 1); err != nil {
		return "", &fault{providers.PictureSlow, err}
	}
	jpeg, failed := convert(file)
	u.converting.Release(1)
	if failed != nil {
		return "", failed
	}
	return u.hand(ctx, key, jpeg)
}

// hand gives a JPEG to an account, and returns its media id.
func (u *Uploads) hand(ctx context.Context, key Key, jpeg []byte) (string, *fault) {
	account, err := u.config.Accounts.Account(ctx, key.Store, key.Account)
	if err != nil {
		return "", &fault{providers.PictureNotUploaded, err}
	}
	uploader, ok := account.Sender.(providers.PictureUploader)
	if !ok {
		return "", &fault{providers.PictureNotUploaded, errNoUploader}
	}
	id, err := uploader.UploadPicture(ctx, jpeg)
	if err != nil {
		return "", &fault{providers.PictureNotUploaded, err}
	}
	return id, nil
}

// fault is why a picture cannot be had: the reason that a merchant is told, and the cause for the log.
type fault struct {
	reason providers.NoPicture
	cause  error
}
