package fakeproviders

import (
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/awda/awda/shop"
)

const (
	unifonic = "unifonic"
	senderID = "Sandbox-AD"
)

// Unifonic's own statuses.
const (
	statusNoAppSID     = 402
	statusEmptyBody    = 412
	statusBadSender    = 480
	statusBadRecipient = 482
)

var unifonicWireStatuses = map[Status]string{Sent: "Sent", Delivered: "Delivered", Failed: "Undeliverable"}

// OpenUnifonic opens an SMS account.
func (p *Providers) OpenUnifonic() *Account {
	account := newAccount(unifonic, shop.SMS)
	account.settings = object{"app_sid": p.register(account), "sender_id": senderID}.encode()
	return account
}

func (p *Providers) routeUnifonic(routes *http.ServeMux) {
	routes.Handle("POST /rest/SMS/messages", p.withAppSID(sendUnifonic))
	routes.Handle("POST /rest/SMS/Messages/GetMessagesDetails", p.withAppSID(lookUpUnifonic))
}

func (p *Providers) withAppSID(handle accountHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		appSID := r.FormValue("AppSid")
		switch account := p.account(unifonic, appSID); {
		case appSID == "":
			refuseUnifonic(w, statusNoAppSID)
		case account == nil:
			refuseUnifonic(w, http.StatusUnauthorized)
		default:
			handle(w, r, account)
		}
	}
}

func sendUnifonic(w http.ResponseWriter, r *http.Request, account *Account) {
	id := account.lastID.Add(1)
	attempt := Attempt{
		ID:          strconv.FormatInt(id, 10),
		Reference:   r.FormValue("CorrelationID"),
		To:          shop.Address("+" + r.FormValue("Recipient")),
		Text:        r.FormValue("Body"),
		CallbackURL: r.FormValue("statusCallback"),
	}
	if status := checkUnifonic(r, account, attempt); status != http.StatusOK {
		account.refuse(attempt)
		refuseUnifonic(w, status)
		return
	}
	switch hangOrDrop(r, account.receive(attempt)) {
	case Accept:
		success := []string{`true`, `"true"`}[id%2] // Unifonic uses both
		answerUnifonic(w, success, unifonicRecord(attempt, "Queued"))
	case Busy:
		refuseUnifonic(w, http.StatusTooManyRequests)
	case BadRecipient, OptedOut:
		refuseUnifonic(w, statusBadRecipient)
	case Unlisted:
		refuseUnifonicWith(w, http.StatusBadRequest, "ER-98", "Refused")
	case NoBalance: // the real code is not published
		refuseUnifonicWith(w, http.StatusBadRequest, "ER-99", "Insufficient balance")
	default:
		refuseUnifonic(w, http.StatusInternalServerError)
	}
}

func checkUnifonic(r *http.Request, account *Account, attempt Attempt) int {
	switch {
	case account.revoked.Load():
		return http.StatusUnauthorized
	case r.FormValue("SenderID") != senderID:
		return statusBadSender
	case !phonePattern.MatchString(string(attempt.To)):
		return statusBadRecipient
	case attempt.Text == "":
		return statusEmptyBody
	}
	return http.StatusOK
}

func lookUpUnifonic(w http.ResponseWriter, r *http.Request, account *Account) {
	if len(r.FormValue("CorrelationID")) > 1 { // a check of the account names no message
		account.lookups.Add(1)
	}
	if account.revoked.Load() {
		refuseUnifonic(w, http.StatusUnauthorized)
		return
	}
	records := []object{}
	for _, found := range account.findByReference(r.FormValue("CorrelationID")) {
		record := unifonicRecord(found.Attempt, "Sent")
		record["MessageBody"], record["DLR"] = found.Text, unifonicWireStatuses[found.status]
		records = append(records, record)
	}
	answerUnifonic(w, `true`, object{"messages": records, "TotalTextMessages": len(records)})
}

// unifonicReceipt is unsigned, and has the fields of Unifonic's older platform:
// the present ones are not published.
func unifonicReceipt(attempt Attempt, status Status) Callback {
	receipt, known := unifonicWireStatuses[status]
	if !known {
		return Callback{}
	}
	body := object{"MessageID": attempt.ID, "DLR": receipt, "Recipient": digits(attempt.To)}.encode()
	return Callback{contentType: jsonType, body: body, query: attempt.callbackQuery().Encode()}
}

func unifonicRecord(attempt Attempt, status string) object {
	return object{"MessageID": json.Number(attempt.ID), "CorrelationID": attempt.Reference, "Recipient": digits(attempt.To), "Status": status}
}

func answerUnifonic(w http.ResponseWriter, success string, data object) {
	object{"success": json.RawMessage(success), "message": "", "errorCode": "ER-00", "data": data}.write(w, http.StatusOK)
}

func refuseUnifonic(w http.ResponseWriter, status int) {
	refuseUnifonicWith(w, status, "ER-"+strconv.Itoa(status), "Refused")
}

func refuseUnifonicWith(w http.ResponseWriter, status int, code, explanation string) {
	object{"success": false, "message": explanation, "errorCode": code, "data": object{}}.write(w, status)
}
