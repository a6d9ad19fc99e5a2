package message

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/message/links"
	"github.com/awda/awda/internal/message/picture"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
	"github.com/awda/awda/workflow"
)

// Prepare does what takes time for a draft, so that Compose need not wait for anything: it has its picture uploaded.
func (c Composer) Prepare(ctx context.Context, store shop.Store, draft workflow.Draft) error {
	return c.uploadPicture(ctx, store, c.draft(store, draft, "", ""))
}

// Trial renders a draft as Sample does, but to be sent: in a template that is approved, and with its picture uploaded.
func (c Composer) Trial(ctx context.Context, store shop.Store, draft workflow.Draft) (providers.Message, error) {
	drafts := []Draft{c.draft(store, draft, links.SampleToken, links.SampleToken)}
	if err := c.uploadPicture(ctx, store, drafts[0]); err != nil {
		return providers.Message{}, err
	}
	err := c.addPictures(ctx, c.Pool, store, drafts)
	return Render(drafts[0]), err
}

// WithdrawPicture keeps a picture out of the next messages, since the provider has refused one that had it.
func (c Composer) WithdrawPicture(ctx context.Context, tx pgx.Tx, store shop.StoreID, refused providers.Picture) error {
	return c.Pictures.Withdraw(ctx, tx, store, refused)
}

func (c Composer) uploadPicture(ctx context.Context, store shop.Store, d Draft) error {
	url := d.wantedPicture()
	if url == "" {
		return nil
	}
	if err := c.Pictures.Prepare(ctx, picture.Key{Store: store.ID, Account: store.Accounts[shop.WhatsApp].ID, URL: url}); err != nil {
		return fmt.Errorf("prepare a picture: %w", err)
	}
	return nil
}

// addPictures gives the drafts their pictures as uploadPicture has left them.
func (c Composer) addPictures(ctx context.Context, q db.Querier, store shop.Store, drafts []Draft) error {
	urls := make([]string, len(drafts))
	for i, d := range drafts {
		urls[i] = d.wantedPicture()
	}
	pictures, err := c.Pictures.Lookup(ctx, q, store.ID, store.Accounts[shop.WhatsApp].ID, urls)
	for i, url := range urls {
		drafts[i].Extras.Picture = pictures[url]
	}
	return err
}

// wantedPicture returns the URL of the picture that is worth uploading for a draft, or "".
func (d Draft) wantedPicture() string {
	if !d.Wording.MayShowPicture(d.Extras.LinkURL, d.Extras.Approved) {
		return ""
	}
	return d.pictureURL()
}
