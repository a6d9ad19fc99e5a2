package providers

import "context"

// PictureUploader is a Sender whose messages can show a picture that was uploaded beforehand.
type PictureUploader interface {
	// UploadPicture returns the id by which the account may send a JPEG for the next 30 days. It sends nothing to
	// anybody, so it is safe to repeat.
	UploadPicture(ctx context.Context, jpeg []byte) (id string, err error)
}

// Picture is the picture above a template's text, or the reason why a message that should have one has none.
type Picture struct {
	ID      string    `json:"id,omitempty"`      // from UploadPicture
	URL     string    `json:"url,omitempty"`     // where it came from
	Missing NoPicture `json:"missing,omitempty"` // in place of the others
}

// NoPicture is why a message goes without the picture that its wording asks for.
type NoPicture string

// The reasons.
const (
	PictureAbsent      NoPicture = "absent"          // the product has none, or the store has not said
	PictureUnapproved  NoPicture = "unapproved"      // no template with a picture may be sent
	PictureNotReady    NoPicture = "not_ready"       // the message did not wait for it
	PictureForbidden   NoPicture = "private_address" // its host may not be dialled
	PictureUnreachable NoPicture = "unreachable"
	PictureSlow        NoPicture = "too_slow"
	PictureTooLarge    NoPicture = "too_large"
	PictureUnreadable  NoPicture = "not_a_picture"
	PictureNotUploaded NoPicture = "not_uploaded"
	PictureRefused     NoPicture = "refused" // the service refused a message that had it
)
