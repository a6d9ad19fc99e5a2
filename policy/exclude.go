package policy

import (
	"slices"
	"strings"

	"github.com/awda/awda/shop"
)

// crawlerDomains cover their subdomains. Google's shopping crawler fills carts
// as someone at storebotmail.joonix.net.
var crawlerDomains = []string{"joonix.net"}

func (p *planner) excluded() bool {
	excludedItem := func(item shop.Item) bool { return slices.Contains(p.Exclude.Products, item.Product) }
	return slices.ContainsFunc(p.Cart.Items, excludedItem) ||
		slices.Contains(p.Exclude.Customers, p.Cart.Person.Customer) ||
		slices.ContainsFunc(p.Exclude.EmailDomains, p.emailIsAt) ||
		p.crawler()
}

func (p *planner) crawler() bool {
	return p.Exclude.Crawlers && slices.ContainsFunc(crawlerDomains, p.emailIsAt)
}

// ExcludesAsCrawler reports whether carts with an email at the domain stay out of reports.
func (d *Document) ExcludesAsCrawler(emailDomain string) bool {
	return (&planner{Document: d, Facts: Facts{EmailDomain: emailDomain}}).crawler()
}

func (p *planner) emailIsAt(domain string) bool {
	prefix, ok := strings.CutSuffix(p.EmailDomain, domain)
	return ok && (prefix == "" || strings.HasSuffix(prefix, "."))
}
