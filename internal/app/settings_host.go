package app

import (
	"errors"
	"fmt"

	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/web/public"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

// HostSettings say who runs the installation. The public pages show them to anyone, so AWDA_HOST_EMAIL, which is
// private, never stands in for the support address.
type HostSettings struct {
	HostName       string `env:"AWDA_HOST_NAME" placeholder:"NAME" help:"The business that runs Awda, as the privacy notice names it (default: the operator of the public URL's domain)."`
	HostNameArabic string `env:"AWDA_HOST_NAME_AR" name:"host-name-ar" placeholder:"NAME" help:"Its name on the Arabic pages, if that differs."`
	SupportEmail   string `env:"AWDA_SUPPORT_EMAIL" placeholder:"ADDRESS" help:"The address that the public pages give to merchants and shoppers."`
}

func (s HostSettings) checkHost(require func(ok bool, name, problem string)) {
	const notName = "must have at most 80 characters"
	require(shop.Label(s.HostName) == shop.OneLine(s.HostName), "AWDA_HOST_NAME", notName)
	require(shop.Label(s.HostNameArabic) == shop.OneLine(s.HostNameArabic), "AWDA_HOST_NAME_AR", notName)
	_, err := shop.ParseEmail(s.SupportEmail)
	require(s.SupportEmail == "" || err == nil, "AWDA_SUPPORT_EMAIL", fmt.Sprint(err))
}

// checkHostNamed says what the public pages lack. Awda starts without it, but Salla lists no such app.
func (s HostSettings) checkHostNamed() (err error) {
	if s.HostName == "" && s.HostNameArabic == "" {
		err = errors.New("AWDA_HOST_NAME is not set, so the notice names only your domain")
	}
	if s.SupportEmail == "" {
		err = errors.Join(err, errors.New("AWDA_SUPPORT_EMAIL is not set, so the notice gives no way to reach you"))
	}
	return err
}

func (s Settings) privacyURL(language shop.Language) string {
	return s.PublicURL + public.Path(public.PrivacyRoute, language)
}

func (p *parts) publicPages() public.Config {
	c, retention := p.config, p.retention()
	support, _ := shop.ParseEmail(c.SupportEmail) // empty if it is not set; checkHost has refused a bad one
	return public.Config{
		PublicURL: c.PublicURL, HostName: shop.OneLine(c.HostName), HostNameArabic: shop.OneLine(c.HostNameArabic), Support: support,
		KeepEvents: retention.KeepEvents, KeepCarts: retention.KeepCarts,
		Providers: sliceutil.Map(p.connectableProviders(), func(d providers.Description) string { return d.Name }),
	}
}
