package policy

import (
	"cmp"
	"maps"
	"net/url"
	"strconv"
	"strings"

	"github.com/awda/awda/shop"
)

// UTM holds the tags by which a store's analytics tell visits from reminders.
// The zero value tags nothing.
type UTM struct {
	Source   string `json:"source,omitzero" doc:"Required if another tag is given."`
	Medium   string `json:"medium,omitzero" doc:"The message's channel if omitted."`
	Campaign string `json:"campaign,omitzero"`
}

// Tag adds to a URL the tags that it lacks, with the step as utm_content. The
// rest stays byte for byte, since a store may have signed it.
func (u UTM) Tag(link string, channel shop.Channel, step int) string {
	if u == (UTM{}) {
		return link
	}
	address, _, _ := strings.Cut(link, "#")
	page, query, _ := strings.Cut(address, "?")
	present, _ := url.ParseQuery(query) // it returns the pairs that it can read

	tags := url.Values{
		"utm_source":   {u.Source},
		"utm_medium":   {cmp.Or(u.Medium, string(channel))},
		"utm_campaign": {u.Campaign},
		"utm_content":  {"step_" + strconv.Itoa(step)},
	}
	maps.DeleteFunc(tags, func(name string, values []string) bool { return values[0] == "" || present.Has(name) })
	if len(tags) == 0 {
		return link
	}
	if query != "" {
		query += "&"
	}
	return page + "?" + query + tags.Encode() + link[len(address):]
}
