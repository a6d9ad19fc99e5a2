package fakeproviders

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"image"
	"image/color"
	_ "image/jpeg" // the formats that WhatsApp takes
	_ "image/png"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const maxMediaBytes = 5_000_000

// mediaStore holds the two kinds of upload, of which neither stands in for the other. Account.mu guards it.
type mediaStore struct {
	uploads  int
	pictures map[string][]byte // for messages, by media id

	sessions map[string]uploadSession // for templates' examples, by id
	handles  []string
}

// uploadSession is a file that has been announced, and not yet sent.
type uploadSession struct {
	signature, mimeType string
	length              int
}

// Uploads returns how many pictures for messages the number has taken.
func (a *Account) Uploads() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.media.uploads
}

// ExpireMedia forgets the pictures that have been uploaded so far, as Meta does after 30 days.
func (a *Account) ExpireMedia() {
	a.mu.Lock()
	defer a.mu.Unlock()
	clear(a.media.pictures)
}

func (a *Account) mediaByID(id string) []byte {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.media.pictures[id]
}

func (a *Account) hasHandle(handle string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Contains(a.media.handles, handle)
}

func uploadMedia(w http.ResponseWriter, r *http.Request, account *Account) {
	picture, code := readMediaForm(r)
	if code = cmp.Or(checkAccess(r, account, account.id), code); code != 0 {
		refuseWhatsApp(w, code)
		return
	}
	id := account.newID()
	account.mu.Lock()
	account.media.uploads++
	account.media.pictures[id] = picture
	account.mu.Unlock()
	object{"id": id}.write(w, http.StatusOK)
}

// readMediaForm returns the picture in a request, or else Meta's code.
func readMediaForm(r *http.Request) (picture []byte, code int) {
	file, header, err := r.FormFile("file")
	if err != nil {
		return nil, metaBadParameter
	}
	defer file.Close()
	switch picture, err = io.ReadAll(file); {
	case err != nil || r.FormValue("messaging_product") != whatsapp:
		return nil, metaBadParameter
	case !isPicture(picture, header.Header.Get("Content-Type")):
		return nil, metaBadMedia
	}
	return picture, 0
}

// isPicture reports whether a file is what its type says, and is a JPEG or PNG in 8-bit colour of at most 5 MB.
func isPicture(file []byte, mimeType string) bool {
	config, format, err := image.DecodeConfig(bytes.NewReader(file))
	eightBitColor := config.ColorModel == color.YCbCrModel || config.ColorModel == color.RGBAModel || config.ColorModel == color.NRGBAModel
	return err == nil && isPictureType(mimeType) && mimeType == "image/"+format && eightBitColor && len(file) <= maxMediaBytes
}

func isPictureType(mimeType string) bool { return mimeType == "image/jpeg" || mimeType == "image/png" }

func (p *Providers) openUpload(w http.ResponseWriter, r *http.Request, account *Account) {
	length, _ := strconv.Atoi(r.FormValue("file_length")) // zero is refused
	session := uploadSession{signature: rand.Text(), mimeType: r.FormValue("file_type"), length: length}
	code := checkAccess(r, account, p.Meta.ID)
	if code != 0 || length <= 0 || r.FormValue("file_name") == "" || !isPictureType(session.mimeType) {
		refuseWhatsApp(w, cmp.Or(code, metaBadParameter))
		return
	}
	id := "upload:" + rand.Text()
	account.mu.Lock()
	account.media.sessions[id] = session
	account.mu.Unlock()
	object{"id": id + "?sig=" + session.signature}.write(w, http.StatusOK)
}

func finishUpload(w http.ResponseWriter, r *http.Request, account *Account) {
	file, err := io.ReadAll(r.Body)
	account.mu.Lock()
	defer account.mu.Unlock()
	session, opened := account.media.sessions[r.PathValue("id")]
	whole := err == nil && r.Header.Get("File_offset") == "0" && len(file) == session.length
	if !opened || r.URL.Query().Get("sig") != session.signature || !whole || !isPicture(file, session.mimeType) {
		refuseWhatsApp(w, metaBadParameter)
		return
	}
	handle := "4::" + strings.ToLower(rand.Text())
	account.media.handles = append(account.media.handles, handle)
	object{"h": handle}.write(w, http.StatusOK)
}
