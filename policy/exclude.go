package policy

import (
	"slices"
	"strings"
)

// crawlerDomains cover their subdomains. Google's shopping crawler fills carts
// as someone at storebotmail.joonix.net.
var crawlerDomains = []string{"joonix.net"}

// excluded answers whether the cart is to get no reminder at all.
func (p *planner) excluded() answer {
	atExcludedDomain := slices.ContainsFunc(p.Exclude.EmailDomains, p.emailIsAt) || p.crawler()
	if atExcludedDomain || slices.Contains(p.Exclude.Customers, p.Cart.Person.Customer) {
		return yes
	}
	return max(p.anyProduct(p.Exclude.names), p.inGroups(p.Exclude.Selection))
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
