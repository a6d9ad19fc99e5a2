package providers

import (
	"context"
	"errors"
)

// Content describes a message that a person wrote: a shopper's Reply, or the Echo of a merchant's. Its words, if it has
// any, are the notice's Text. The inbox keeps it as JSON.
type Content struct {
	Kind     ContentKind `json:"kind"`
	ID       string      `json:"id,omitempty"`       // the service's id for this message
	Original string      `json:"original,omitempty"` // the ID of the message that an edit changes or a revocation deletes
	Media    Media       `json:"media,omitzero"`     // zero if there is no file that a MediaFetcher could fetch
}

// ContentKind says what a message holds.
type ContentKind string

// The kinds of content. The text of a picture, a video or a document is its caption.
const (
	ContentText     ContentKind = "text" // typed, or the label of a button
	ContentImage    ContentKind = "image"
	ContentVoice    ContentKind = "voice" // a recorded note
	ContentAudio    ContentKind = "audio" // any other sound
	ContentVideo    ContentKind = "video"
	ContentDocument ContentKind = "document"
	ContentSticker  ContentKind = "sticker"
	ContentReaction ContentKind = "reaction" // its text is the emoji, or empty if the reaction is taken back
	ContentEdit     ContentKind = "edit"     // its text replaces that of the original
	ContentRevoke   ContentKind = "revoke"   // its writer deleted the original
	ContentUnknown  ContentKind = "unknown"  // something that Awda cannot show, with any text that came with it
)

// Media is a file that the service holds.
type Media struct {
	ID   string `json:"id"`
	Type string `json:"type,omitempty"` // its MIME type, which its sender may have chosen
}

// MediaFetcher is a Listener whose service holds the files that people send.
type MediaFetcher interface {
	// FetchMedia downloads the file with a Media's ID. It returns ErrMediaTooLarge for one of over maxBytes, and
	// ErrMediaGone if the service no longer has it. After any other error it may be tried again.
	FetchMedia(ctx context.Context, id string, maxBytes int64) (MediaFile, error)
}

// MediaFile is a downloaded file. Its sender chose its bytes, and perhaps its type, so neither can be trusted.
type MediaFile struct {
	Type string
	Data []byte
}

// The errors of a MediaFetcher.
var (
	ErrMediaTooLarge = errors.New("the file is too large")
	ErrMediaGone     = errors.New("the service no longer has the file")
)
