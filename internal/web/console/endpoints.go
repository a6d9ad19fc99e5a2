package console

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/awda/awda/internal/base/bodylimit"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/internal/integration/feed"
	"github.com/awda/awda/internal/integration/outgoing"
	"github.com/awda/awda/shop"
)

func endpointRoutes() []Route {
	const one = "/webhooks/endpoints/{id}"
	return []Route{
		page("/webhooks", showEndpoints, "list-endpoints"),
		form("/webhooks/endpoints", createEndpoint, showEndpoints, "create-endpoint"),
		page(one, showEndpoint, "get-endpoint"),
		form(one, updateEndpoint, showEndpoint, "update-endpoint"),
		form(one+"/switch", switchEndpoint, nil, "update-endpoint"),
		form(one+"/secret", rotateSecret, showEndpoint, "rotate-endpoint-secret"),
		form(one+"/delete", deleteEndpoint, nil, "delete-endpoint"),
		form(one+"/ping", pingEndpoint, showEndpoint, "ping-endpoint"),
		form(one+"/replay", replayDeliveries, showEndpoint, "replay-deliveries"),
	}
}

// eventChoices holds the checkboxes for one family of events.
type eventChoices struct {
	Family  feed.Family
	Options []option
}

func (v *visit) eventChoices() []eventChoices {
	return sliceutil.Map(feed.Families(), func(family feed.Family) eventChoices {
		return eventChoices{Family: family, Options: sliceutil.Map(family.Types(), func(t feed.Type) option {
			return option{Value: string(t), Label: v.eventName(t), Chosen: slices.Contains(v.form["events"], string(t))}
		})}
	})
}

// eventName translates an event, using the words that other pages use for that state or status.
func (v *visit) eventName(t feed.Type) string {
	groups := map[feed.Family]string{feed.Carts: "state", feed.Messages: "status", feed.PaymentMessages: "status"}
	if t.Family() == feed.UnpaidOrders {
		return v.termAbout(shop.UnpaidOrder, "state", t.Change())
	}
	return v.term(cmp.Or(groups[t.Family()], "happened"), t.Change())
}

type endpointList struct {
	Endpoints []outgoing.Endpoint
	Choices   []eventChoices
	Full      bool
}

func showEndpoints(v *visit) error {
	endpoints, err := v.Webhooks.Outgoing.Endpoints(v.ctx, v.store.ID)
	if err != nil {
		return err
	}
	v.prefill("failure_limit", strconv.Itoa(outgoing.MaxFailureLimit))
	return v.show("endpoints", endpointList{Endpoints: endpoints, Choices: v.eventChoices(), Full: len(endpoints) >= outgoing.MaxEndpoints})
}

type endpointPage struct {
	outgoing.Endpoint
	Choices []eventChoices
	Recent  []outgoing.Delivery
	Secret  string // just made, and shown this once
}

func (v *visit) endpoint() outgoing.EndpointID { return outgoing.EndpointID(parseID(v.param("id"))) }

func endpointPath(id outgoing.EndpointID) string { return fmt.Sprint("/webhooks/endpoints/", id) }

func showEndpoint(v *visit) error {
	e, err := v.Webhooks.Outgoing.Endpoint(v.ctx, v.store.ID, v.endpoint())
	if err != nil {
		return err
	}
	return v.showEndpoint(e, "")
}

func (v *visit) showEndpoint(e outgoing.Endpoint, secret string) error {
	const shown = 5
	recent, err := v.Webhooks.Outgoing.Deliveries(v.ctx, v.store.ID, outgoing.Query{Endpoint: e.ID, Limit: shown})
	if err != nil {
		return err
	}
	if !v.form.Has("url") || secret != "" {
		v.form = endpointForm(e.Settings)
	}
	return v.show("endpoint", endpointPage{Endpoint: e, Choices: v.eventChoices(), Recent: recent, Secret: secret})
}

func endpointForm(s outgoing.Settings) url.Values {
	form := url.Values{
		"url": {s.URL}, "events": sliceutil.Strings(s.Events), "description": {s.Description}, "failure_limit": {strconv.Itoa(s.FailureLimit)},
	}
	for name, ticked := range map[string]bool{"batches": s.Batches, "addresses": s.Addresses} {
		if ticked {
			form.Set(name, "on")
		}
	}
	if len(s.Metadata) > 0 {
		text, _ := json.Marshal(s.Metadata) // strings always encode
		form.Set("metadata", string(text))
	}
	return form
}

func (v *visit) endpointSettings() (outgoing.Patch, error) {
	limit, err := v.intField("failure_limit")
	if err != nil {
		return outgoing.Patch{}, err
	}
	patch := outgoing.Patch{
		URL: new(v.text("url")), Events: sliceutil.FromStrings[feed.Type](v.form["events"]),
		Description: new(v.text("description")), Batches: new(v.checked("batches")), Addresses: new(v.checked("addresses")), FailureLimit: &limit,
	}
	metadata := []byte(cmp.Or(v.text("metadata"), "{}"))
	if exceeded, ok := errors.AsType[*bodylimit.Error](bodylimit.Input().Check(metadata)); ok {
		return patch, shop.Refuse("metadata", exceeded.Problem)
	}
	if json.Unmarshal(metadata, &patch.Metadata) != nil {
		return patch, shop.Refuse("metadata", errMetadataNotJSON)
	}
	return patch, nil
}

func createEndpoint(v *visit) error {
	settings, err := v.endpointSettings()
	if err != nil {
		return err
	}
	e, secret, err := v.Webhooks.Outgoing.Create(v.ctx, v.store.ID, settings)
	if err != nil {
		return err
	}
	return v.showEndpoint(e, secret)
}

func updateEndpoint(v *visit) error {
	settings, err := v.endpointSettings()
	if err != nil {
		return err
	}
	return v.patchEndpoint(settings)
}

func switchEndpoint(v *visit) error {
	return v.patchEndpoint(outgoing.Patch{Enabled: new(v.checked("enabled"))})
}

func (v *visit) patchEndpoint(patch outgoing.Patch) error {
	if _, err := v.Webhooks.Outgoing.Update(v.ctx, v.store.ID, v.endpoint(), patch); err != nil {
		return err
	}
	return v.done(endpointPath(v.endpoint()), "saved")
}

func rotateSecret(v *visit) error {
	hours, err := v.intField("overlap")
	if err != nil {
		return err
	}
	e, secret, err := v.Webhooks.Outgoing.Rotate(v.ctx, v.store.ID, v.endpoint(), time.Duration(hours)*time.Hour)
	if err != nil {
		return err
	}
	return v.showEndpoint(e, secret)
}

func deleteEndpoint(v *visit) error {
	if err := v.Webhooks.Outgoing.Delete(v.ctx, v.store.ID, v.endpoint()); err != nil {
		return err
	}
	return v.done("/webhooks", "deleted")
}

func pingEndpoint(v *visit) error {
	return v.redirectToDelivery(v.Webhooks.Outgoing.Ping(v.ctx, v.store.ID, v.endpoint()))
}

func replayDeliveries(v *visit) error {
	count, err := v.Webhooks.Outgoing.Replay(v.ctx, v.store.ID, v.endpoint())
	if err != nil {
		return err
	}
	v.notice = notice{Text: v.t("endpoint.replayed", "Count", count), Tone: good}
	return showEndpoint(v)
}
