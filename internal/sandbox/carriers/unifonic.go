package carriers

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/awda/awda/workflow/shop"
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

var recipientPattern = regexp.MustCompile(`^[1-9][0-9]{7,14}$`)

type smsReply[Data any] struct {
	Success   json.RawMessage `json:"success"`
	Message   string          `json:"message"`
	ErrorCode string          `json:"errorCode"`
	Data      Data            `json:"data"`
}

type smsRecord struct {
	MessageID     json.Number
	CorrelationID string
	Recipient     string
	Status        string
	DLR           string `json:",omitempty"`
	MessageBody   string `json:",omitempty"`
}

type smsPage struct {
	Messages          []smsRecord `json:"messages"`
	TotalTextMessages int
}

// UnifonicURL returns the origin of the stand-in for Unifonic.
func (c *Carriers) UnifonicURL() string { return "http://" + c.web.Addr().String() }

// OpenUnifonic opens an SMS account.
func (c *Carriers) OpenUnifonic() *Account {
	account := newAccount(unifonic, shop.SMS)
	account.settings = fmt.Appendf(nil, `{"app_sid":%q,"sender_id":%q}`, c.register(account), senderID)
	return account
}

func (c *Carriers) unifonicRoutes() http.Handler {
	routes := http.NewServeMux()
	routes.Handle("POST /rest/SMS/messages", c.withSMSAccount(c.sendSMS))
	routes.Handle("POST /rest/SMS/Messages/GetMessagesDetails", c.withSMSAccount(lookUpSMS))
	return routes
}

func (c *Carriers) withSMSAccount(handle func(http.ResponseWriter, *http.Request, *Account)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		appSID := r.FormValue("AppSid")
		switch account := c.account(unifonic, appSID); {
		case appSID == "":
			refuseSMS(w, statusNoAppSID)
		case account == nil:
			refuseSMS(w, http.StatusUnauthorized)
		default:
			handle(w, r, account)
		}
	}
}

func (c *Carriers) sendSMS(w http.ResponseWriter, r *http.Request, account *Account) {
	id := c.lastID.Add(1)
	attempt := Attempt{
		ID:        strconv.FormatInt(id, 10),
		Reference: r.FormValue("CorrelationID"),
		To:        shop.Address("+" + r.FormValue("Recipient")),
		Text:      r.FormValue("Body"),
	}
	if status := checkSMS(r, account); status != http.StatusOK {
		account.refuse(attempt)
		refuseSMS(w, status)
		return
	}
	switch account.receive(attempt) {
	case Accept:
		success := []string{`true`, `"true"`}[id%2] // Unifonic uses both
		answerSMS(w, success, describeSMS(attempt, "Queued"))
	case Busy:
		refuseSMS(w, http.StatusTooManyRequests)
	case BadRecipient:
		refuseSMS(w, statusBadRecipient)
	case ServerError:
		refuseSMS(w, http.StatusInternalServerError)
	case AcceptAndHang:
		<-r.Context().Done()
		panic(http.ErrAbortHandler)
	case AcceptAndDrop:
		panic(http.ErrAbortHandler)
	}
}

func checkSMS(r *http.Request, account *Account) int {
	switch {
	case account.revoked.Load():
		return http.StatusUnauthorized
	case r.FormValue("SenderID") != senderID:
		return statusBadSender
	case !recipientPattern.MatchString(r.FormValue("Recipient")):
		return statusBadRecipient
	case r.FormValue("Body") == "":
		return statusEmptyBody
	}
	return http.StatusOK
}

func lookUpSMS(w http.ResponseWriter, r *http.Request, account *Account) {
	account.lookups.Add(1)
	if account.revoked.Load() {
		refuseSMS(w, http.StatusUnauthorized)
		return
	}
	records := []smsRecord{}
	for _, found := range account.find(r.FormValue("CorrelationID")) {
		record := describeSMS(found.Attempt, "Sent")
		record.MessageBody = found.Text
		record.DLR = [...]string{Sent: "Sent", Delivered: "Delivered", Failed: "Undeliverable"}[found.status]
		records = append(records, record)
	}
	answerSMS(w, `true`, smsPage{records, len(records)})
}

func describeSMS(attempt Attempt, status string) smsRecord {
	return smsRecord{
		MessageID:     json.Number(attempt.ID),
		CorrelationID: attempt.Reference,
		Recipient:     strings.TrimPrefix(string(attempt.To), "+"),
		Status:        status,
	}
}

func answerSMS[Data any](w http.ResponseWriter, success string, data Data) {
	smsReply[Data]{Success: []byte(success), ErrorCode: "ER-00", Data: data}.write(w, http.StatusOK)
}

func refuseSMS(w http.ResponseWriter, status int) {
	smsReply[struct{}]{Success: []byte(`false`), Message: "Refused", ErrorCode: "ER-" + strconv.Itoa(status)}.write(w, status)
}

func (r smsReply[Data]) write(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(r) // fails only if the client has left
}
