package whatsapp

import (
	"cmp"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/notice"
)

// mediaKinds are the types of message that carry a file, each under a member of its own name.
var mediaKinds = []providers.ContentKind{
	providers.ContentImage, providers.ContentAudio, providers.ContentVideo, providers.ContentDocument, providers.ContentSticker,
}

// eachMessage reads a list of messages. Any of them may be private, so of an unreadable one only a null is kept.
func (b *noticeBatch) eachMessage(messages gjson.Result, read func(message gjson.Result)) {
	for _, message := range messages.Array() {
		if message.IsObject() {
			read(message)
		} else {
			b.unreadable = append(b.unreadable, "null")
		}
	}
}

// reply reads what someone wrote to the number.
func (b *noticeBatch) reply(message gjson.Result) {
	from := personIn(message, "from", "from_")
	if from == (person{}) && len(b.contacts) == 1 {
		from = contactIn(b.contacts[0])
	}
	reply := b.written(providers.Reply, message, from)
	reply.Result.ProviderID = notice.MessageID(cmp.Or(message.Get("context.id").Str, message.Get("reaction.message_id").Str))
	if namesSomeone(reply) || reply.Result.ProviderID != "" {
		b.add(message, reply)
	}
}

// echo reads what the merchant wrote from the WhatsApp Business app. Its "from" is the shop.
func (b *noticeBatch) echo(message gjson.Result) {
	if echo := b.written(providers.Echo, message, personIn(message, "to", "to_")); namesSomeone(echo) {
		b.add(message, echo)
	}
}

// written returns the notice of a message to or from a person. One without an id is still read, since it may be a stop.
func (b *noticeBatch) written(kind providers.NoticeKind, message gjson.Result, who person) providers.Notice {
	n := b.withPerson(providers.Notice{Kind: kind, ID: notice.ID(cmp.Or(message.Get("id").Str, message.Raw))}, who)
	n.Content, n.Text = contentOf(message)
	return n
}

// contentOf goes by the members that a message has rather than by its type, so that a stop is read even under a type
// that Meta adds later.
func contentOf(message gjson.Result) (content providers.Content, text string) {
	content = providers.Content{Kind: providers.ContentUnknown, ID: notice.MessageID(message.Get("id").Str)}
	text = wordsIn(message)
	switch kind, file := fileIn(message); {
	case message.Get("edit").IsObject():
		content.Kind, content.Original = providers.ContentEdit, notice.MessageID(message.Get("edit.original_message_id").Str)
		text = wordsIn(message.Get("edit.message"))
	case message.Get("revoke").IsObject():
		content.Kind, content.Original = providers.ContentRevoke, notice.MessageID(message.Get("revoke.original_message_id").Str)
	case message.Get("reaction").IsObject():
		content.Kind, text = providers.ContentReaction, message.Get("reaction.emoji").Str
	case file.Exists():
		content.Kind = kind
		if id := file.Get("id").String(); idPattern.MatchString(id) {
			content.Media = providers.Media{ID: id, Type: notice.MessageID(file.Get("mime_type").Str)}
		}
	case text != "":
		content.Kind = providers.ContentText
	}
	return content, text
}

// wordsIn returns a message's text, the label of the button that sent it, or its caption.
func wordsIn(message gjson.Result) string {
	_, file := fileIn(message)
	return cmp.Or(
		message.Get("text.body").Str,
		message.Get("button.text").Str,
		message.Get("button.payload").Str,
		message.Get("interactive.button_reply.title").Str,
		message.Get("interactive.list_reply.title").Str,
		file.Get("caption").Str,
	)
}

func fileIn(message gjson.Result) (providers.ContentKind, gjson.Result) {
	for _, kind := range mediaKinds {
		if file := message.Get(string(kind)); file.IsObject() {
			if kind == providers.ContentAudio && file.Get("voice").Bool() {
				kind = providers.ContentVoice
			}
			return kind, file
		}
	}
	return "", gjson.Result{}
}
