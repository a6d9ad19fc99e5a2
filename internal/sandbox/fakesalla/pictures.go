package fakesalla

import (
	"embed"
	"net/http"
	"strconv"
)

//go:embed pictures
var pictures embed.FS

// Picture is a drawing of a product.
type Picture string

// The pictures, in the formats that Salla's hosts serve.
const (
	Coffee  Picture = "coffee.webp" // lossy, square
	Dates   Picture = "dates.webp"  // lossy, wide, on white
	Dallah  Picture = "dallah.webp" // lossless, tall
	Oud     Picture = "oud.jpg"     // tall
	Incense Picture = "incense.jpg" // square
	Honey   Picture = "honey.png"   // square, on nothing
)

// PictureURL returns a new address for a picture, to be a Product's ImageURL. Like a CDN, it is on another site than the
// API, and needs no token.
func (s *Salla) PictureURL(picture Picture) string {
	return s.DashboardURL() + "/products/" + strconv.FormatInt(s.serial.Add(1), 10) + "/" + string(picture)
}

func servePicture(w http.ResponseWriter, r *http.Request) {
	http.ServeFileFS(w, r, pictures, "pictures/"+r.PathValue("name"))
}
