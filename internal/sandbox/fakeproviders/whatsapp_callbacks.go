package fakeproviders

import (
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strconv"
	"time"

	"github.com/awda/awda/shop"
)

const businessPhone = "966500000099"

var whatsAppWireStatuses = map[Status]wireStatus{
	Sent: {"sent", 0}, Delivered: {"delivered", 0}, Read: {"read", 0},
	Failed: {"failed", metaUndeliverable}, Refused: {"failed", metaOptedOut},
}

// StoppedMarketing returns the callback for a shopper who has turned the business's marketing off in WhatsApp.
func (a *Account) StoppedMarketing(address shop.Address) Callback {
	preference := object{"category": "marketing_messages", "value": "stop", "timestamp": time.Now().Unix()}
	return a.whatsAppUpdate("user_preferences", "user_preferences", a.identityOf(address).addTo(preference, "wa_id", ""))
}

// Quoted returns the callback for a WhatsApp reply from a shopper who hides their number
// behind a username. Only the message that the reply quotes shows who wrote it.
func (a *Account) Quoted(attempt Attempt, text string) Callback {
	message := a.whatsAppMessage(Text(text))
	a.openWindow(a.identityOf(attempt.To))
	message["context"] = object{"id": attempt.ID}
	return a.whatsAppUpdate("messages", "messages", message)
}

// Batch joins WhatsApp callbacks into one.
func (a *Account) Batch(callbacks ...Callback) Callback {
	var changes []object
	for _, callback := range callbacks {
		changes = append(changes, callback.changes...)
	}
	return a.whatsAppCallback(changes)
}

func (a *Account) whatsAppReceipt(attempt Attempt, f wireStatus) Callback {
	if f.status == "" {
		return Callback{}
	}
	if attempt.OutsideWindow {
		f = wireStatus{"failed", metaWindowClosed}
	}
	status := object{"id": attempt.ID, "status": f.status, "timestamp": unixText()}
	a.identityOf(attempt.To).addTo(status, "recipient_id", "recipient_")
	if attempt.Reference != "" {
		status["biz_opaque_callback_data"] = attempt.Reference
	}
	if f.status == "sent" {
		status["pricing"] = a.pricingOf(attempt)
	}
	if f.code != 0 {
		status["errors"] = []object{{"code": f.code, "title": "Failed"}}
	}
	return a.whatsAppUpdate("messages", "statuses", status)
}

func (a *Account) whatsAppUpdate(subscription, list string, update object) Callback {
	metadata := object{"display_phone_number": businessPhone, "phone_number_id": a.id}
	value := object{"messaging_product": whatsapp, "metadata": metadata, list: []object{update}}
	return a.whatsAppCallback([]object{{"field": subscription, "value": value}})
}

func (a *Account) whatsAppCallback(changes []object) Callback {
	return a.whatsAppEntry(object{}, changes)
}

func (a *Account) whatsAppEntry(entry object, changes []object) Callback {
	if a.Provider != whatsapp {
		return Callback{}
	}
	entry["id"], entry["changes"] = a.businessID, changes
	body := object{"object": "whatsapp_business_account", "entry": []object{entry}}.encode()
	sign := func(request *http.Request, key string, body []byte) {
		request.Header.Set("X-Hub-Signature-256", "sha256="+hex.EncodeToString(mac(sha256.New, key, string(body))))
	}
	return Callback{contentType: jsonType, body: body, key: a.signingKey, sign: sign, changes: changes}
}

func unixText() string { return strconv.FormatInt(time.Now().Unix(), 10) }
