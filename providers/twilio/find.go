package twilio

import (
	"context"
	"net/url"
	"regexp"
	"strings"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/internal/results"
)

// maxPages bounds a lookup. Twilio lists the newest first, 50 to a page.
const maxPages = 5

// linkPattern finds a link that ends in a route of one letter and a token. Its
// group is what comes before them.
var linkPattern = regexp.MustCompile(`(https?://[\w.:/-]+?)/[a-z]/[0-9A-Za-z]+`)

// Find searches the messages to the recipient. Twilio keeps no reference of ours,
// so a message can be found only by a link that no other message has.
func (s *sender) Find(ctx context.Context, message providers.Message) providers.Result {
	link := ownLink(message)
	if link == "" {
		return service.Result(providers.Unknown, "no link to search for")
	}
	query := url.Values{"To": {string(message.To)}} // a filter by date would hide what is still queued
	for range maxPages {
		reply, failure := s.api.Get(ctx, s.messagesPath(), query)
		if reply == nil {
			return results.AsUnknown(failure)
		}
		if !reply.OK() || !reply.Body.IsObject() {
			return results.AsUnknown(errorResult(reply, message.To))
		}
		var hits []providers.Result
		for _, record := range reply.Body.Get("messages").Array() {
			if record.Get("to").Str == string(message.To) && strings.Contains(record.Get("body").Str, link) {
				hits = append(hits, recordResult(record, message.To))
			}
		}
		next, err := url.Parse(reply.Body.Get("next_page_uri").Str)
		if len(hits) > 0 || err != nil || next.Host != "" || next.Path != s.messagesPath() {
			return service.Strongest(hits)
		}
		query = next.Query()
	}
	return service.Strongest(nil)
}

// ownLink returns a link in the text that was made for this message: its
// unsubscribe URL, or else another with the same base.
func ownLink(message providers.Message) string {
	if strings.Contains(message.Text, message.UnsubscribeURL) {
		return message.UnsubscribeURL
	}
	ours := linkPattern.FindStringSubmatch(message.UnsubscribeURL)
	for _, link := range linkPattern.FindAllStringSubmatch(message.Text, -1) {
		if ours != nil && link[1] == ours[1] {
			return link[0]
		}
	}
	return ""
}
