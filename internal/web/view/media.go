package view

import (
	"bytes"
	"mime"
	"net/http"
	"slices"
	"time"

	"github.com/awda/awda/providers"
)

// passiveTypes are those that a browser shows or plays, and never runs. SVG and PDF can hold scripts, so they are not here.
var passiveTypes = []string{
	"image/jpeg", "image/png", "image/webp", "image/gif",
	"audio/ogg", "audio/mpeg", "audio/mp4", "audio/aac", "audio/amr", "video/mp4", "video/3gpp",
}

// ServeMedia sends a file that came from a shopper, who chose both its bytes and its type. Only a passive type is shown, and
// the browser may not guess another. Anything else is a download. In either case a sandbox keeps it from acting as a page.
func ServeMedia(w http.ResponseWriter, r *http.Request, file providers.MediaFile) {
	mediaType, _, _ := mime.ParseMediaType(file.Type) // an unreadable type is not passive
	disposition := "inline"
	if !slices.Contains(passiveTypes, mediaType) {
		if disposition = `attachment; filename="file"`; mediaType == "application/pdf" {
			disposition = `attachment; filename="file.pdf"`
		}
		mediaType = "application/octet-stream"
	}
	header := w.Header()
	header.Set("Content-Type", mediaType)
	header.Set("Content-Disposition", disposition)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", "sandbox; default-src 'none'")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(file.Data)) // it answers for ranges, without which Safari plays no sound
}
