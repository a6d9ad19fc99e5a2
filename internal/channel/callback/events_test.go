package callback_test

import (
	"testing"

	"github.com/awda/awda/internal/channel/callback"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/outbox"
	"github.com/awda/awda/providers"
)

func TestStoredNoticesDecode(t *testing.T) {
	for body, want := range map[string]providers.Notice{
		`{"kind":"reply","text":"Hello"}`: {Kind: providers.Reply, Text: "Hello", Content: providers.Content{Kind: providers.ContentText}},
		`{"kind":"echo","content":{"kind":"image","id":"w1","media":{"id":"31","type":"image/png"}}}`: {
			Kind:    providers.Echo,
			Content: providers.Content{Kind: providers.ContentImage, ID: "w1", Media: providers.Media{ID: "31", Type: "image/png"}},
		},
		`{"kind":"receipt","pricing":{"type":"regular","category":"service"}}`: {
			Kind: providers.Receipt, Pricing: providers.Pricing{Type: "regular", Category: "service"},
		},
	} {
		if got := assert.Must(callback.Decoder{}.Decode([]byte(body))).(outbox.Notice).Notice; got != want {
			t.Errorf("%s: got %+v, want %+v", body, got, want)
		}
	}
}
