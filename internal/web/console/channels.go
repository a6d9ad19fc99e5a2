package console

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/merchant/tenant"
	"github.com/awda/awda/internal/message/preview"
	"github.com/awda/awda/providers"
	"github.com/awda/awda/shop"
)

func channelRoutes() []Route {
	return []Route{
		page("/channels", showChannels, "list-channels", "list-store-alerts"),
		page("/channels/{channel}", showChannel, "list-channels"),
		form("/channels/{channel}", connectChannel, showChannel, "connect-channel"),
		form("/channels/{channel}/test", testChannel, showChannel, "test-channel"),
		form("/channels/{channel}/disconnect", disconnectChannel, nil, "disconnect-channel"),
	}
}

// channels returns every channel, connected or not.
func (v *visit) channels() ([]tenant.Channel, error) {
	connected, err := v.View.Channels(v.ctx, v.Caller, v.store.ID)
	return sliceutil.Map(shop.Channels(), func(name shop.Channel) tenant.Channel {
		if i := slices.IndexFunc(connected, func(c tenant.Channel) bool { return c.Channel == name }); i >= 0 {
			return connected[i]
		}
		return tenant.Channel{Channel: name}
	}), err
}

// cause translates the cause at the end of a provider's result code. It returns "" if the code names no cause that has a
// sentence.
func (r *renderer) cause(code string) string {
	if key := "cause." + string(providers.CauseIn(code)); r.locale().has(key) {
		return r.t(key)
	}
	return ""
}

type channelsPage struct {
	Channels []tenant.Channel
	Limits   []shownAlert // that hold reminders back although the channel works
}

func showChannels(v *visit) error {
	channels, err := v.channels()
	if err != nil {
		return err
	}
	kinds := []alert.Kind{alert.ChannelLimited, alert.ChannelDailyLimit}
	alerts, err := v.View.Alerts(v.ctx, alert.Query{Store: v.store.ID, Kinds: kinds, OpenOnly: true, Limit: pageSize})
	if err != nil {
		return err
	}
	limits := sliceutil.Map(alerts, func(a alert.Alert) shownAlert { return shownAlert{Alert: a} })
	return v.show("channels", channelsPage{Channels: channels, Limits: limits})
}

type channelPage struct {
	tenant.Channel
	Offered []providers.Description
	Chosen  providers.Description
	Report  *preview.TestResult

	SignupOffered bool
}

func (v *visit) channelPage() (p channelPage, err error) {
	name := shop.Channel(v.param("channel"))
	for _, provider := range v.Channels.Providers {
		if provider.Channel == name {
			p.Offered = append(p.Offered, provider)
		}
	}
	if p.Offered == nil {
		return p, shop.ErrNotFound
	}
	channels, err := v.channels()
	p.Channel = channels[slices.Index(shop.Channels(), name)]
	p.SignupOffered = v.Channels.Signups.Offered()
	wanted := cmp.Or(v.text("provider"), p.Provider)
	i := slices.IndexFunc(p.Offered, func(offered providers.Description) bool { return offered.Name == wanted })
	p.Chosen = p.Offered[max(0, i)]
	return p, err
}

func showChannel(v *visit) error {
	p, err := v.channelPage()
	if err != nil {
		return err
	}
	return v.show("channel", p)
}

func connectChannel(v *visit) error {
	p, err := v.channelPage()
	if err != nil {
		return err
	}
	settings := map[string]json.RawMessage{}
	for _, s := range p.Chosen.Settings() {
		switch text := v.text("settings." + s.Name); {
		case text == "":
		case s.Number:
			n, err := v.intField("settings." + s.Name)
			if err != nil {
				return err
			}
			settings[s.Name] = json.RawMessage(strconv.Itoa(n))
		default:
			settings[s.Name] = asJSON(text)
		}
	}
	if _, err := v.Stores.Connect(v.ctx, v.store.ID, p.Channel.Channel, p.Chosen.Name, asJSON(settings), v.Actor()); err != nil {
		return err
	}
	return v.done("/channels/"+string(p.Channel.Channel), "connected")
}

func testChannel(v *visit) error {
	p, err := v.channelPage()
	if err != nil {
		return err
	}
	current, err := v.currentPolicy()
	if err != nil {
		return err
	}
	test := preview.Test{Sample: preview.Sample{Document: current.Document}, Channel: p.Channel.Channel, To: v.text("to")}
	report, err := v.Channels.Previews.Test(v.ctx, v.store, test)
	if err != nil {
		return err
	}
	p.Report = &report
	return v.show("channel", p)
}

func disconnectChannel(v *visit) error {
	p, err := v.channelPage()
	if err == nil {
		err = v.Stores.Disconnect(v.ctx, v.store.ID, p.Channel.Channel, v.Actor())
	}
	if err != nil {
		return err
	}
	return v.done("/channels", "disconnected")
}
