package fakeproviders

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/awda/awda/shop"
)

const (
	metaUnregistered = 133010
	metaSyncedBefore = 2593107

	coexistenceFeature = "whatsapp_business_app_onboarding"
)

// OpenBusinessOnPhone is OpenBusiness for a number that is on the WhatsApp Business app. Only the dialogue for
// coexistence takes it, and it cannot be registered. Its business has another number, which is not on the app.
func (m *MetaApp) OpenBusinessOnPhone() *Account {
	account := m.OpenBusiness()
	account.onPhone, account.otherNumber = true, account.newID()
	return account
}

func (m *MetaApp) sync(w http.ResponseWriter, r *http.Request, account *Account) {
	request := readJSON(r)
	what, code := request.Get("sync_type").Str, 0
	switch done := m.Done(account); {
	case !account.onPhone, request.Get("messaging_product").Str != whatsapp, what != "smb_app_state_sync" && what != "history":
		code = metaBadParameter
	case slices.Contains(done, what):
		code = metaSyncedBefore
	}
	m.respondWith(w, account, what, cmp.Or(checkAccess(r, account, account.id), code), object{"request_id": rand.Text()})
}

// PastMessage is a message in a phone's history.
type PastMessage struct {
	At     time.Time
	ByShop bool
	Text   string
}

// SharedHistory returns the callback that brings a past chat from the merchant's phone.
func (a *Account) SharedHistory(with shop.Address, past ...PastMessage) Callback {
	var messages []object
	for _, p := range past {
		message := a.whatsAppMessage(Text(p.Text))
		message["from"], message["timestamp"] = digits(with), strconv.FormatInt(p.At.Unix(), 10)
		if p.ByShop {
			message["from"] = businessPhone
		}
		messages = append(messages, message)
	}
	return a.whatsAppUpdate("history", "history", object{"threads": []object{{"id": digits(with), "messages": messages}}})
}

// SharedPastFile returns the callback that brings a file of the phone's history. Only its field tells it from a new message.
func (a *Account) SharedPastFile(from shop.Address, file Content) Callback {
	return a.whatsAppUpdate("history", "messages", a.identityOf(from).addTo(a.whatsAppMessage(file), "from", "from_"))
}

// SharedContact returns the callback that brings an entry of the phone's address book.
func (a *Account) SharedContact(name string, phone shop.Address) Callback {
	contact := object{"type": "contact", "action": "add", "contact": object{"full_name": name, "phone_number": digits(phone)}}
	return a.whatsAppUpdate("smb_app_state_sync", "state_sync", contact)
}

// Disconnected returns the callback for a phone that lay unused for too long. The number refuses messages from now on.
func (a *Account) Disconnected() Callback {
	a.disconnected.Store(true)
	why := object{"reason": "PRIMARY_INACTIVITY", "initiated_by": "SYSTEM"}
	return a.accountUpdate(object{"event": "PARTNER_REMOVED", "phone_number": businessPhone, "disconnection_info": why})
}

// Offboarded returns the callback for a move to a new phone. The number refuses messages until Reconnected.
func (a *Account) Offboarded() Callback {
	a.disconnected.Store(true)
	return a.accountUpdate(object{"event": "ACCOUNT_OFFBOARDED"})
}

// Reconnected returns the callback for the end of a move to a new phone.
func (a *Account) Reconnected() Callback {
	a.disconnected.Store(false)
	return a.accountUpdate(object{"event": "ACCOUNT_RECONNECTED"})
}

func (a *Account) accountUpdate(value object) Callback {
	return a.whatsAppEntry(object{"time": a.now().Unix()}, []object{{"field": "account_update", "value": value}})
}

// checkLink returns Meta's error code if the number cannot send, and otherwise 0.
func (a *Account) checkLink() int {
	if a.disconnected.Load() {
		return metaUnregistered
	}
	return 0
}
