package salla

import (
	"sync"
	"time"
	_ "time/tzdata" // date objects name their zone, and the host may know none

	"github.com/tidwall/gjson"
)

// A time outside these years is a placeholder, not a fact.
const (
	firstYear = 2000
	lastYear  = 2200
)

var (
	riyadh = time.FixedZone("Asia/Riyadh", 3*60*60)

	timeLayouts = []string{"Mon Jan 02 2006 15:04:05 GMT-0700", time.DateTime, time.RFC3339, time.DateOnly}

	loadedZones sync.Map // name → *time.Location
)

// readTime reads a date object or any of Salla's time strings, as UTC. It
// returns the zero time for anything else.
func readTime(v gjson.Result) time.Time {
	zone := riyadh
	if v.IsObject() {
		v, zone = v.Get("date"), zoneNamed(scalar(v.Get("timezone")))
	}
	if zone == nil {
		return time.Time{}
	}
	for _, layout := range timeLayouts {
		if t, err := time.ParseInLocation(layout, v.Str, zone); err == nil && isPlausible(t) {
			return t.UTC()
		}
	}
	return time.Time{}
}

func isPlausible(t time.Time) bool { return firstYear <= t.Year() && t.Year() <= lastYear }

// zoneNamed finds a zone by its name or its offset, and returns nil if there is none.
func zoneNamed(name string) *time.Location {
	switch name {
	case "", riyadh.String():
		return riyadh
	case "Local": // would mean this host's zone
		return nil
	}
	if t, err := time.Parse("Z07:00", name); err == nil {
		_, offset := t.Zone()
		return time.FixedZone(name, offset)
	}
	if loaded, ok := loadedZones.Load(name); ok {
		zone, _ := loaded.(*time.Location)
		return zone
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil
	}
	loadedZones.Store(name, zone)
	return zone
}
