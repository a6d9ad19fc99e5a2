package api

import (
	"context"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/policy"
)

// warnings lists what someone should know before a document replaces the version in force.
func (s *server) warnings(ctx context.Context, document *policy.Document) ([]remark, error) {
	return s.warningsAgainst(ctx, document, tenant.Current)
}

func (s *server) warningsAgainst(ctx context.Context, document *policy.Document, version int) ([]remark, error) {
	replaced, err := s.Stores.Policy(ctx, storeOf(ctx).ID, version)
	if err != nil {
		return nil, err
	}
	warnings := append(document.EndsTest(&replaced.Document), s.Channels.Previews.Warnings(ctx, storeOf(ctx), document)...)
	return sliceutil.Map(warnings, showRemark), nil
}

// showPublished answers a request that has published a version. Its warnings include any A/B test that it has ended.
func (s *server) showPublished(ctx context.Context, number int) (*reply[publishedPolicy], error) {
	version, err := s.Stores.Policy(ctx, storeOf(ctx).ID, number)
	if err != nil {
		return nil, err
	}
	warnings, err := s.warningsAgainst(ctx, &version.Document, number-1)
	return replyWith(publishedPolicy{Version: number, Warnings: warnings}, err)
}
