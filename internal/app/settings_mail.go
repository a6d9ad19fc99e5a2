package app

import (
	"cmp"
	"errors"
	"net/netip"
	"net/url"
	"strconv"

	"github.com/awda/awda/providers"
	"github.com/awda/awda/providers/smtp"
	"github.com/awda/awda/shop"
)

// MailSettings are for Awda's own email: alerts and invitations.
type MailSettings struct {
	SMTPURL    string   `env:"AWDA_SMTP_URL" name:"smtp-url" placeholder:"URL" help:"The mail server for alerts and invitations: smtp://user:password@host:587?from=awda@example.com."`
	HostEmails []string `env:"AWDA_HOST_EMAIL" name:"host-email" placeholder:"ADDRESS" help:"Who is emailed the installation's own alerts."`
}

// The host chooses this mail server, and no merchant does, so it may be on any network.
var allNetworks = []netip.Prefix{netip.MustParsePrefix("0.0.0.0/0"), netip.MustParsePrefix("::/0")}

// mailSender returns the sender of Awda's own email, or nil if no server is set. Its errors do not quote the URL,
// which holds a password.
func (s MailSettings) mailSender() (providers.Sender, error) {
	if s.SMTPURL == "" {
		return nil, nil
	}
	u, err := url.Parse(s.SMTPURL)
	if err != nil || u.Scheme != "smtp" && u.Scheme != "smtps" {
		return nil, errors.New("must be a URL that begins with smtp:// or smtps://")
	}
	security, usualPort := "starttls", "587"
	if u.Scheme == "smtps" {
		security, usualPort = "implicit", "465"
	}
	port, _ := strconv.Atoi(cmp.Or(u.Port(), usualPort)) // smtp.New refuses a bad port
	password, _ := u.User.Password()
	return smtp.New(smtp.Config{
		Host: u.Hostname(), Port: port, TLS: cmp.Or(u.Query().Get("tls"), security), Trusted: allNetworks,
		From: cmp.Or(u.Query().Get("from"), u.User.Username()), Username: u.User.Username(), Password: password,
	})
}

func (s MailSettings) hostAddresses() (addresses []shop.Address, err error) {
	for _, text := range s.HostEmails {
		address, err := shop.ParseEmail(text)
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, address)
	}
	return addresses, nil
}
