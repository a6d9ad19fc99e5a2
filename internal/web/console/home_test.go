package console_test

import (
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestHomeSaysHowManyCartsTheDailyCapHolds(t *testing.T) {
	t.Parallel()
	w, s := liveStore(t)
	s.Publish(worldtest.Policy(`"daily_cap": 1`, "1h"))
	for range 3 {
		s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")})
	}
	w.Pass(90 * time.Minute)

	b := signIn(t, w, s.Key("owner"))
	b.Go(w.URL() + s.Page(""))
	b.Sees("#capped", "Carts that wait for the next day: 2.")
	b.Audit("home at the daily cap")
	b.Screenshot("home-capped")
}
