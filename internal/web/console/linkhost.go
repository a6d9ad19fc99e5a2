package console

import (
	"net/url"

	"github.com/awda/awda/internal/merchant/linkhost"
)

const linkHostPath = "/channels/link-host"

func linkHostRoutes() []Route {
	return []Route{
		page(linkHostPath, showLinkHost, "get-link-host"),
		form(linkHostPath, setLinkHost, showLinkHost, "set-link-host"),
		form(linkHostPath+"/remove", removeLinkHost, nil, "remove-link-host"),
	}
}

func showLinkHost(v *visit) error {
	own, err := v.Channels.LinkHosts.Get(v.ctx, v.store.ID)
	if err != nil {
		return err
	}
	shared, err := url.Parse(v.PublicURL)
	if err != nil {
		return err
	}
	v.prefill("host", own.Host)
	return v.show("link_host", struct {
		Own    linkhost.Host
		Shared string
	}{own, shared.Host})
}

func setLinkHost(v *visit) error {
	if _, err := v.Channels.LinkHosts.Set(v.ctx, v.store.ID, v.text("host"), v.Actor()); err != nil {
		return err
	}
	return v.done(linkHostPath, "saved")
}

func removeLinkHost(v *visit) error {
	if err := v.Channels.LinkHosts.Remove(v.ctx, v.store.ID, v.Actor()); err != nil {
		return err
	}
	return v.done(linkHostPath, "saved")
}
