package whatsapp

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/providers"
)

const limitField = "whatsapp_business_manager_messaging_limit"

// tierPattern reads a limit such as TIER_250 or TIER_10K.
var tierPattern = regexp.MustCompile(`^TIER_([0-9]{1,6})(K?)$`)

// Check tests that the token may read the phone number, and subscribes the token's app to the business account if it is
// not subscribed. Without the subscription messages still go out, but no receipt, reply or stop comes back.
func (s *sender) Check(ctx context.Context) providers.Result {
	if number, failure := s.read(ctx, s.numberID, url.Values{"fields": {"id,display_phone_number"}}); !number.Exists() {
		return failure
	}
	switch {
	case s.businessID == "":
		return service.WithCause(providers.BadConfig, "", providers.NoBusinessAccount)
	case s.numberIsElsewhere(ctx):
		return service.WithCause(providers.BadConfig, "", providers.WrongBusiness)
	case s.subscribed(ctx):
		return providers.Result{Outcome: providers.Accepted}
	}
	return s.subscribe(ctx)
}

// numberIsElsewhere reports true only if the business account's whole list of numbers lacks ours.
func (s *sender) numberIsElsewhere(ctx context.Context) bool {
	list, _ := s.read(ctx, s.businessID+"/phone_numbers", url.Values{"limit": {"100"}})
	return list.Get("data").IsArray() && list.Get("paging.next").Str == "" && !containsID(list.Get("data.#.id"), s.numberID)
}

// subscribed reports true only if Meta lists the token's own app. Other apps may be subscribed to the same account, but
// their callbacks do not reach Awda.
func (s *sender) subscribed(ctx context.Context) bool {
	app, _ := s.read(ctx, "app", nil)
	if app.Get("id").String() == "" {
		return false
	}
	list, _ := s.read(ctx, s.businessID+"/subscribed_apps", nil)
	return containsID(list.Get("data.#.whatsapp_business_api_data.id"), app.Get("id").String())
}

func (s *sender) subscribe(ctx context.Context) providers.Result {
	reply, failure := s.api.PostJSON(ctx, versionPath+s.businessID+"/subscribed_apps", nil, struct{}{})
	if reply != nil {
		if reply.OK() && reply.Body.Get("success").Bool() {
			return providers.Result{Outcome: providers.Accepted}
		}
		failure = errorResult(reply)
	}
	failure.Code += " " + string(providers.NotSubscribed)
	return failure
}

// DailyLimit reads the messaging limit, which all of a business's numbers share.
func (s *sender) DailyLimit(ctx context.Context) (int, error) {
	number, failure := s.read(ctx, s.numberID, url.Values{"fields": {limitField}})
	if !number.Exists() {
		return 0, errors.New("read the messaging limit: " + failure.Code)
	}
	tier := number.Get(limitField).Str
	if tier == "TIER_UNLIMITED" {
		return 0, nil
	}
	match := tierPattern.FindStringSubmatch(tier)
	if match == nil {
		return 0, fmt.Errorf("read the messaging limit: unknown tier %.40q", tier)
	}
	people, err := strconv.Atoi(match[1])
	if match[2] == "K" {
		people *= 1000
	}
	return people, err
}

// read returns an object of the Graph API, or else nothing and the failure.
func (s *sender) read(ctx context.Context, path string, query url.Values) (gjson.Result, providers.Result) {
	reply, failure := s.api.Get(ctx, versionPath+path, query)
	switch {
	case reply == nil:
		return gjson.Result{}, failure
	case !reply.OK() || !reply.Body.IsObject() || reply.Body.Get("error").Exists():
		return gjson.Result{}, errorResult(reply)
	}
	return reply.Body, providers.Result{}
}

func containsID(ids gjson.Result, wanted string) bool {
	return slices.ContainsFunc(ids.Array(), func(id gjson.Result) bool { return id.String() == wanted })
}
