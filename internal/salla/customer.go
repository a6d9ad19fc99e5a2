package salla

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/awda/awda/shop"
)

// readPerson reads the short customer of carts, or the full one of orders and
// customer events. With an error it still returns what it could read.
func readPerson(customer gjson.Result) (shop.Person, error) {
	if isEmpty(customer) {
		return shop.Person{}, nil
	}
	if !customer.IsObject() {
		return shop.Person{}, unreadableError("customer")
	}
	id, ok := readID[shop.CustomerID](customer.Get("id"))
	email, _ := shop.ParseEmail(scalar(customer.Get("email"))) // invalid or masked: no address
	person := shop.Person{
		Customer: id,
		Country:  readName(customer.Get("country")),
		Name:     readFullName(customer),
		Phone:    readPhone(customer),
		Email:    email,
	}
	if !ok {
		return person, unreadableError("customer.id")
	}
	return person, nil
}

func readFullName(customer gjson.Result) string {
	if name := readName(customer.Get("name")); name != "" {
		return name
	}
	return cleanText(scalar(customer.Get("first_name"))+" "+scalar(customer.Get("last_name")), maxNameRunes)
}

func readPhone(customer gjson.Result) shop.Address {
	for _, spelling := range phoneSpellings(customer) {
		if phone, err := shop.ParsePhone(spelling); err == nil {
			return phone
		}
	}
	return ""
}

// phoneSpellings lists what a customer's mobile may mean. A foreign number must
// never be tried as a Saudi one, which would reach a stranger.
func phoneSpellings(customer gjson.Result) []string {
	mobile := strings.TrimSpace(scalar(customer.Get("mobile")))
	code := strings.TrimLeft(scalar(customer.Get("mobile_code")), "+0 ")
	country := scalar(customer.Get("country_code"))
	switch {
	case mobile == "":
		return nil
	case strings.HasPrefix(mobile, "+"), strings.HasPrefix(mobile, "00"):
		return []string{mobile}
	case code != "" && strings.HasPrefix(mobile, code): // the code may be there already
		return []string{"+" + code + mobile, "+" + mobile}
	case code != "":
		return []string{"+" + code + mobile}
	case country != "" && !strings.EqualFold(country, "SA"):
		return []string{"+" + mobile}
	default:
		return []string{mobile}
	}
}

// readNotifications reads the setting under both of Salla's spellings. A no wins.
func readNotifications(customer gjson.Result) shop.Preference {
	spelled, misspelled := customer.Get("is_notifications_enabled"), customer.Get("is_notifications_enabiled")
	switch {
	case isFalse(spelled), isFalse(misspelled):
		return shop.Disabled
	case isTrue(spelled), isTrue(misspelled):
		return shop.Enabled
	default:
		return shop.Unstated
	}
}
