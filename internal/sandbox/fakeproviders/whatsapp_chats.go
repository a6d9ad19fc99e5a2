package fakeproviders

import (
	"maps"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/shop"
)

const (
	serviceWindow    = 24 * time.Hour
	maxFreeTextRunes = 4096
)

// chats is what WhatsApp knows of the messages that people wrote to a number. Account.mu guards it.
type chats struct {
	lastWritten map[string]time.Time   // by each id of the writer
	files       map[string]sentFile    // by media id
	addresses   map[string]fileAddress // by the last part of the URL
	charged     bool                   // the month's free answers are used up
}

// Content is what a person's WhatsApp message holds.
type Content struct {
	kind    string
	members object    // under the key that its kind names
	file    *sentFile // if it carries one
}

// Text is a typed message.
func Text(text string) Content { return Content{kind: "text", members: object{"body": text}} }

// File is a message of the kind "image", "audio", "video", "document" or "sticker". Its caption may be empty.
func File(kind, mimeType string, data []byte, caption string) Content {
	members := object{}
	if caption != "" {
		members["caption"] = caption
	}
	return Content{kind: kind, members: members, file: &sentFile{mimeType: mimeType, data: data}}
}

// VoiceNote is a recorded note.
func VoiceNote(data []byte) Content {
	note := File("audio", "audio/ogg; codecs=opus", data, "")
	note.members["voice"] = true
	return note
}

// Reaction puts an emoji on a message. An empty one takes the reaction back.
func Reaction(messageID, emoji string) Content {
	members := object{"message_id": messageID}
	if emoji != "" {
		members["emoji"] = emoji
	}
	return Content{kind: "reaction", members: members}
}

// Edit gives an earlier message a new text.
func Edit(messageID, text string) Content {
	edited := object{"type": "text", "text": object{"body": text}}
	return Content{kind: "edit", members: object{"original_message_id": messageID, "message": edited}}
}

// Revocation deletes an earlier message.
func Revocation(messageID string) Content {
	return Content{kind: "revoke", members: object{"original_message_id": messageID}}
}

// Other is a message of any other type, such as "location" or "unsupported".
func Other(kind string) Content { return Content{kind: kind, members: object{}} }

// Wrote returns the callback for a shopper's WhatsApp message. Her window opens now, whenever the callback is posted.
func (a *Account) Wrote(from shop.Address, content Content) Callback {
	return a.incoming(a.identityOf(from), content)
}

// Echoed returns the callback for what the merchant wrote to someone from the WhatsApp Business app. It opens no window.
func (a *Account) Echoed(to shop.Address, content Content) Callback {
	message := a.whatsAppMessage(content)
	message["from"] = businessPhone
	return a.messageCallback("smb_message_echoes", "message_echoes", a.identityOf(to).addTo(message, "to", "to_"))
}

// CloseWindow has answers to an address fail with 131047 until it writes again, as Meta sometimes does too early.
func (a *Account) CloseWindow(address shop.Address) {
	identity := a.identityOf(address)
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.chats.lastWritten, identity.Number)
	delete(a.chats.lastWritten, identity.User)
}

// UseUpFreeAnswers has the receipts of answers say from now on that they are charged.
func (a *Account) UseUpFreeAnswers() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.chats.charged = true
}

func (a *Account) incoming(from Identity, content Content) Callback {
	// Meta does not say that these open a window, so here they do not.
	if content.kind != "reaction" && content.kind != "edit" && content.kind != "revoke" {
		a.openWindow(from)
	}
	return a.messageCallback("messages", "messages", from.addTo(a.whatsAppMessage(content), "from", "from_"))
}

func (a *Account) messageCallback(subscription, list string, message object) Callback {
	callback := a.whatsAppUpdate(subscription, list, message)
	callback.messageID, _ = message["id"].(string)
	return callback
}

func (a *Account) whatsAppMessage(content Content) object {
	members := maps.Clone(content.members)
	if content.file != nil {
		members["id"], members["mime_type"] = a.keepSentFile(*content.file), content.file.mimeType
	}
	return object{"id": "wamid." + a.newID(), "timestamp": strconv.FormatInt(a.now().Unix(), 10), "type": content.kind, content.kind: members}
}

func (a *Account) openWindow(writer Identity) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, id := range []string{writer.Number, writer.User} {
		if id != "" {
			a.chats.lastWritten[id] = a.now().Truncate(time.Second) // the message's timestamp
		}
	}
}

func (a *Account) windowIsOpen(address shop.Address) bool {
	identity, opening := a.identityOf(address), a.now().Add(-serviceWindow)
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.chats.lastWritten[identity.Number].After(opening) || a.chats.lastWritten[identity.User].After(opening)
}

// readFreeText returns the text of a request without a template, and Meta's code if it refuses it.
func readFreeText(request gjson.Result) (text string, code int) {
	text = request.Get("text.body").Str
	if strings.TrimSpace(text) == "" || utf8.RuneCountInString(text) > maxFreeTextRunes || request.Get("template").Exists() {
		code = metaBadParameter
	}
	return text, code
}

// pricingOf goes on a message's "sent" receipt alone, which is the least that Meta is reported to do.
func (a *Account) pricingOf(attempt Attempt) object {
	a.mu.Lock()
	defer a.mu.Unlock()
	pricing := object{"pricing_model": "PMP", "type": "regular", "category": "marketing"}
	if attempt.FreeText {
		pricing["category"] = "service"
		if !a.chats.charged {
			pricing["type"] = "free_customer_service"
		}
	}
	return pricing
}
