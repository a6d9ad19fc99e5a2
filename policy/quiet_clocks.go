package policy

import (
	"time"

	"github.com/awda/awda/shop"
)

// afterQuiet returns the first moment from t on that is outside quiet hours on the store's clock and on the shopper's.
// For a shopper so far away that the two clocks share no open hour, it goes by hers alone: she would otherwise never be
// reminded.
func (p *planner) afterQuiet(t time.Time, channel shop.Channel) time.Time {
	if p.ShopperZone == nil || p.ShopperZone.String() == p.Zone.String() {
		return p.afterQuietIn(t, channel, p.Zone)
	}
	for {
		next, shared := p.sharedOpening(t, channel)
		if !shared {
			next = p.afterQuietIn(t, channel, p.ShopperZone)
		}
		if shared || next.Equal(t) {
			return next
		}
		t = next // by then the clocks may share an hour after all, as when Ramadan has ended
	}
}

// sharedOpening looks for a moment that both clocks allow, within a day of the store's next opening.
func (p *planner) sharedOpening(t time.Time, channel shop.Channel) (opening time.Time, found bool) {
	t = p.afterQuietIn(t, channel, p.Zone)
	for limit := t.Add(24 * time.Hour); t.Before(limit); {
		next := p.afterQuietIn(p.afterQuietIn(t, channel, p.ShopperZone), channel, p.Zone)
		if next.Equal(t) {
			return t, true
		}
		t = next
	}
	return time.Time{}, false
}

func (p *planner) afterQuietIn(t time.Time, channel shop.Channel, zone *time.Location) time.Time {
	return afterQuietHours(p.QuietHours, channel, zone, t, p.expiresAt)
}
