package fakeproviders

import (
	"crypto/rand"
	"net/http"
	"time"
)

const (
	filesPath = "/whatsapp_business/attachments/"

	sentFileLife    = 7 * 24 * time.Hour
	fileAddressLife = 5 * time.Minute
)

// sentFile is a file in a person's message.
type sentFile struct {
	mimeType string
	data     []byte
	expires  time.Time
}

// fileAddress is a URL that was given out for a sentFile.
type fileAddress struct {
	mediaID string
	expires time.Time
}

func (a *Account) keepSentFile(file sentFile) (mediaID string) {
	mediaID, file.expires = a.newID(), a.now().Add(sentFileLife)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.chats.files[mediaID] = file
	return mediaID
}

func showSentFile(w http.ResponseWriter, r *http.Request, account *Account) {
	id, address, now := r.PathValue("id"), rand.Text(), account.now()
	account.mu.Lock()
	defer account.mu.Unlock()
	file := account.chats.files[id]
	if number := r.FormValue("phone_number_id"); !file.expires.After(now) || number != "" && number != account.id {
		refuseWhatsApp(w, metaBadParameter)
		return
	}
	account.chats.addresses[address] = fileAddress{mediaID: id, expires: now.Add(fileAddressLife)}
	object{
		"id": id, "url": "http://" + r.Host + filesPath + address, "mime_type": file.mimeType, "file_size": len(file.data),
	}.write(w, http.StatusOK)
}

func serveSentFile(w http.ResponseWriter, r *http.Request, account *Account) {
	account.mu.Lock()
	address := account.chats.addresses[r.PathValue("address")]
	file := account.chats.files[address.mediaID]
	account.mu.Unlock()
	switch {
	case account.revoked.Load():
		refuseWhatsApp(w, metaBadToken)
	case !address.expires.After(account.now()):
		http.NotFound(w, r)
	default:
		w.Header().Set("Content-Type", file.mimeType)
		_, _ = w.Write(file.data) // fails only if the client has left
	}
}
