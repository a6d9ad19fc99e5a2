package console_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/awda/awda/internal/merchant/access"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

var (
	// englishPattern matches two English words in a row, or a code that has not been translated.
	englishPattern = regexp.MustCompile(`\b[A-Za-z]+,? [a-z]{2,}\b|\b[a-z]+_[a-z_]+\b`)

	// notEnglishPattern matches what the tests' users typed, placeholders, and the names that events have in Awda and at Meta.
	notEnglishPattern = regexp.MustCompile(regexp.QuoteMeta(markup) +
		`|The (owner|marketer|operator|viewer)|\{\{\w+\}\}|\w+\.\w+|user_preferences`)
)

func attribute(n *html.Node, name string) string {
	if i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name }); i >= 0 {
		return n.Attr[i].Val
	}
	return ""
}

// linkIn returns what an element has a browser ask for by GET: a link, a part that the page loads, or a form that only chooses.
func linkIn(n *html.Node) string {
	switch {
	case n.Data == "a":
		return attribute(n, "href")
	case n.Data == "form" && attribute(n, "method") != "post":
		return attribute(n, "action")
	default:
		return attribute(n, "hx-get")
	}
}

// crawl visits every page that can be reached from some paths, and checks that each link on the way opens. Of the links
// that differ only in the values of their query, it follows the first.
func crawl(t *testing.T, visitor world.Visitor, from []string, visit func(path string, page *html.Node)) {
	type link struct{ from, to string }
	var queue []link
	seen := map[string]bool{}
	follow := func(from string, to *url.URL) {
		shape := to.Path + "?" + to.Query().Get("cart") + strings.Join(slices.Sorted(maps.Keys(to.Query())), "&")
		if to.Host == "" && !seen[shape] {
			seen[shape], queue = true, append(queue, link{from, to.RequestURI()})
		}
	}
	for ; len(queue)+len(from) > 0; queue = queue[1:] {
		for ; len(queue) == 0 && len(from) > 0; from = from[1:] { // a page that no link has led to
			follow("", &url.URL{Path: from[0]})
		}
		if len(queue) == 0 {
			return
		}
		next := queue[0]
		reply := visitor.Get(next.to)
		if reply.Status >= http.StatusBadRequest && next.from != "" {
			t.Errorf("%s links to %s, which answers %d", next.from, next.to, reply.Status)
		}
		if reply.Status != http.StatusOK || !strings.HasPrefix(reply.Header.Get("Content-Type"), "text/html") {
			continue
		}
		page, err := html.Parse(strings.NewReader(reply.Body))
		assert.NoError(t, err)
		visit(next.to, page)
		base, err := url.Parse(next.to)
		assert.NoError(t, err)
		for n := range page.Descendants() {
			target, err := base.Parse(linkIn(n))
			assert.NoError(t, err)
			follow(next.to, target)
		}
	}
}

// englishIn returns the English in an Arabic page, apart from what is marked as an id, a quotation or a user's text.
func englishIn(n *html.Node) (found []string) {
	switch {
	case n.Type == html.TextNode:
		return englishPattern.FindAllString(notEnglishPattern.ReplaceAllString(n.Data, ""), -1)
	case slices.Contains([]string{"bdi", "code", "pre", "q", "textarea"}, n.Data), attribute(n, "lang") == "en", attribute(n, "dir") == "auto":
		return nil
	}
	for child := range n.ChildNodes() {
		found = append(found, englishIn(child)...)
	}
	return found
}

// leaveLooseEnds gives a store records that point to things which are gone, or were never there.
func leaveLooseEnds(s *world.Store, ids map[string]string) {
	w := s.World
	erased := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("مها")})
	postSourceEvent(s, "msg_3", `{"type": "sale.closed", "data": {"mobile": "`+erased.Shopper.Phone+`"}}`)
	w.Must(http.MethodPost, s.Path("/shoppers/erase"), `{"address": "`+erased.Shopper.Phone+`"}`)
	w.Deliver(s.CartPurchased(s.PutCart(fakesalla.Cart{Shopper: s.NewShopper("دانة")})))
	w.Deliver(w.OpenStore("متجر آخر").Event("abandoned.cart", json.RawMessage(`"unreadable"`)))
	w.Must(http.MethodPost, s.Path("/webhook-endpoints/"+ids["/endpoints/"]+"/ping"), "")
	deleted := s.OpenEndpoint(`"events": ["consent.granted"]`)
	s.Consenting("جود")
	w.Settle()
	w.Must(http.MethodDelete, s.Path("/webhook-endpoints/"+deleted.ID), "")
	imports := s.Path("/consents/imports?channel=sms&all_consented=true")
	w.Must(http.MethodPost, imports, "Phone\n0551234501")
	undone := world.Decode[struct{ ID string }](w, w.Must(http.MethodPost, imports, "Phone\n0551234502\n0552"))
	w.Must(http.MethodDelete, s.Path("/consents/imports/"+undone.ID), "")
	w.Settle()
}

func TestEveryLinkOpensForEachRoleAndNoArabicPageHasEnglish(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	s := w.LiveStore("دار الورد", "")
	ids := populate(w, s)
	leaveLooseEnds(s, ids)
	reported := map[string]bool{}
	wantArabic := func(path string, page *html.Node) {
		for _, english := range englishIn(page) {
			if !reported[english] {
				t.Errorf("%s has English: %q", path, english)
			}
			reported[english] = true
		}
	}
	for _, role := range access.Roles() {
		t.Run(string(role), func(t *testing.T) { crawl(t, w.SignIn(s.Key(string(role)), "ar"), pagePaths(t, s, ids), wantArabic) })
	}
	host := w.SignIn(w.Config.AdminToken, "ar")
	crawl(t, host, pagePaths(t, s, ids), wantArabic)

	ledger := host.Post(s.Page("/consent"), url.Values{"address": {"0551234501"}})
	expectPage(t, ledger, http.StatusOK, "ورد في ملف مستورد. أقرّ من استورد")
}
