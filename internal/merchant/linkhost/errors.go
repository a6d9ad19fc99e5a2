package linkhost

import "github.com/awda/awda/shop"

// A merchant learns no more of a failed call to their host than these problems say.
var (
	errNotALinkHost    = shop.NewProblem("not_a_link_host", "must be a host name such as go.example.com")
	errHostShared      = shop.NewProblem("host_shared", "is the host that all stores share")
	errHostTaken       = shop.NewProblem("host_taken", "is another store's")
	errHostNotPublic   = shop.NewProblem("host_not_public", "leads to an address that is not allowed")
	errHostCertificate = shop.NewProblem("host_certificate", "has no valid certificate")
	errHostSilent      = shop.NewProblem("host_silent", "does not answer")
	errHostElsewhere   = shop.NewProblem("host_elsewhere", "does not lead to this installation")
)

// troubles gives the alert's detail for each way in which a probe can fail.
var troubles = map[error]func(host string) shop.Explanation{
	errHostNotPublic:   shop.NewSentence1[string]("host_not_public", "$host leads to an address that is not allowed."),
	errHostCertificate: shop.NewSentence1[string]("host_certificate", "$host has no valid certificate."),
	errHostSilent:      shop.NewSentence1[string]("host_silent", "$host does not answer."),
	errHostElsewhere:   shop.NewSentence1[string]("host_elsewhere", "$host does not lead to this installation."),
}
