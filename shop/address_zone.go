package shop

import (
	"cmp"
	"strconv"
	"sync"
	"time"
	_ "time/tzdata" // a zone must not depend on the host's files

	"github.com/nyaruka/phonenumbers"
)

// ZoneName names a time zone, such as "Asia/Dubai". The empty name stands for an unknown one.
type ZoneName string

var loadedZones sync.Map // ZoneName → *time.Location, since loading one parses a file

// Location returns the zone, or nil if it is unknown.
func (n ZoneName) Location() *time.Location {
	cached, _ := loadedZones.Load(n)
	if zone, ok := cached.(*time.Location); ok {
		return zone
	}
	if n == "" || n == "Local" { // the library would take these for UTC and the host's zone
		return nil
	}
	zone, err := time.LoadLocation(string(n))
	if err != nil {
		return nil
	}
	loadedZones.Store(n, zone)
	return zone
}

// PhoneDetails is what a phone's number tells of it.
type PhoneDetails struct {
	Landline bool     // see Address.Landline
	Country  Country  // of its calling code
	Zone     ZoneName // of that country, and empty where its clocks differ
}

// PhoneDetails gives them all at once, since parsing a number is slow. An email address has none.
func (a Address) PhoneDetails() PhoneDetails {
	number, isPhone := a.phoneNumber()
	if !isPhone {
		return PhoneDetails{}
	}
	country := cmp.Or(phonenumbers.GetRegionCodeForNumber(number), phonenumbers.UNKNOWN_REGION)
	return PhoneDetails{Landline: isLandline(number), Country: Country(country), Zone: zoneOf(number)}
}

func zoneOf(number *phonenumbers.PhoneNumber) ZoneName {
	names, err := phonenumbers.GetTimezonesForPrefix(strconv.Itoa(int(number.GetCountryCode())))
	if err != nil {
		return ""
	}
	first := ZoneName(names[0])
	for _, name := range names {
		if !sameClock(first.Location(), ZoneName(name).Location()) {
			return ""
		}
	}
	return first
}

// Country is a country's two-letter code, such as "SA".
type Country string

// HomeCountry is the country of a number that is written without a calling code.
const HomeCountry Country = homeRegion

// Valid reports whether a phone number can be of this country.
func (c Country) Valid() bool { return phonenumbers.GetSupportedRegions()[string(c)] }

// sameClock reports whether two zones show the same time in winter and in summer, as London and Guernsey do.
func sameClock(a, b *time.Location) bool {
	agreeIn := func(month time.Month) bool {
		return time.Date(2026, month, 15, 0, 0, 0, 0, a).Equal(time.Date(2026, month, 15, 0, 0, 0, 0, b))
	}
	return a != nil && b != nil && agreeIn(time.January) && agreeIn(time.July)
}
