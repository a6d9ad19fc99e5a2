package fakeproviders

import (
	"net/http"

	"github.com/awda/awda/shop"
)

const taqnyat = "taqnyat"

// OpenTaqnyat opens an SMS account.
func (p *Providers) OpenTaqnyat() *Account {
	account := newAccount(taqnyat, shop.SMS)
	account.settings = object{"token": p.register(account), "sender": senderID}.encode()
	return account
}

func (p *Providers) routeTaqnyat(routes *http.ServeMux) {
	routes.Handle("POST /v1/messages", p.withBearer(taqnyat, refuseTaqnyatToken, sendTaqnyat))
	routes.Handle("GET /v1/messages/senders", p.withBearer(taqnyat, refuseTaqnyatToken, listTaqnyatSenders))
	routes.Handle("GET /account/balance", p.withBearer(taqnyat, refuseTaqnyatToken, showTaqnyatBalance))
}

func sendTaqnyat(w http.ResponseWriter, r *http.Request, account *Account) {
	request := readJSON(r)
	attempt := Attempt{ID: account.newID(), To: shop.Address("+" + request.Get("recipients.0").String()), Text: request.Get("body").Str}
	switch {
	case account.revoked.Load():
		refuseTaqnyatToken(w)
	case request.Get("sender").Str != senderID:
		refuseTaqnyat(w, http.StatusBadRequest, "Sender Name not active .")
	case attempt.Text == "" || request.Get("recipients.#").Int() != 1:
		refuseTaqnyat(w, http.StatusBadRequest, "The sandbox takes one body for one recipient.")
	case !phonePattern.MatchString(string(attempt.To)):
		answerTaqnyat(w, attempt, BadRecipient)
	default:
		answerTaqnyat(w, attempt, hangOrDrop(r, account.receive(attempt)))
		return
	}
	account.refuse(attempt)
}

func answerTaqnyat(w http.ResponseWriter, attempt Attempt, reply Reply) {
	list := "[" + digits(attempt.To) + ",]"
	answer := object{"statusCode": http.StatusCreated, "messageId": attempt.ID, "currency": "SAR", "msgLength": 1}
	switch reply {
	case Accept:
		answer["totalCount"], answer["accepted"], answer["rejected"] = 1, list, "[]"
		answer.write(w, http.StatusCreated)
	case BadRecipient, OptedOut: // still a success
		answer["totalCount"], answer["accepted"], answer["rejected"] = 0, "[]", list
		answer.write(w, http.StatusCreated)
	case Unlisted:
		refuseTaqnyat(w, http.StatusBadRequest, "Refused.")
	case NoBalance:
		refuseTaqnyat(w, http.StatusBadRequest, "Your balance is 0")
	case Busy: // Taqnyat documents no such answer
		refuseTaqnyat(w, http.StatusTooManyRequests, "Too many requests.")
	default:
		refuseTaqnyat(w, http.StatusInternalServerError, "Server error.")
	}
}

func listTaqnyatSenders(w http.ResponseWriter, _ *http.Request, account *Account) {
	if account.revoked.Load() {
		refuseTaqnyatToken(w)
		return
	}
	senders := []object{{"senderName": senderID, "status": "active", "destination": "KSA"}}
	object{"statusCode": http.StatusCreated, "senders": senders}.write(w, http.StatusCreated)
}

func showTaqnyatBalance(w http.ResponseWriter, _ *http.Request, account *Account) {
	balance := "0.0000"
	if account.hasBalance() {
		balance = "100.0000"
	}
	object{"statusCode": http.StatusOK, "balance": balance, "currency": "SAR"}.write(w, http.StatusOK)
}

func refuseTaqnyatToken(w http.ResponseWriter) {
	refuseTaqnyat(w, http.StatusUnauthorized, "The token is not valid.")
}

func refuseTaqnyat(w http.ResponseWriter, status int, message string) {
	object{"statusCode": status, "message": message}.write(w, status)
}
