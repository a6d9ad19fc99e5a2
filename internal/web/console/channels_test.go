package console_test

import (
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakeproviders"
	"github.com/awda/awda/internal/sandbox/fakesalla"
)

func TestPausedChannelShowsItsCauseAndResumesAfterATest(t *testing.T) {
	w, s := liveStore(t)
	s.SMS = w.Carriers.OpenTaqnyat()
	s.Connect(s.SMS)
	w.Skip(5 * time.Minute)
	s.SMS.RefuseAll(fakeproviders.NoBalance)
	s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")})
	w.Pass(90 * time.Minute)

	b := signIn(t, w, s.Key("owner"))
	b.Go(w.URL() + s.Page("/channels"))
	b.Sees(".paused", "The balance has run out")
	b.Sees(".paused", "taqnyat 400 no_balance")
	b.Audit("a paused channel")
	b.Screenshot("channels-paused")

	b.Go(w.URL() + s.Page("/channels/sms"))
	b.Click("form[action*='/test'] button")
	b.Sees("#report", "The balance has run out")
	b.Screenshot("channel-paused")
	s.SMS.Recover()
	b.Click("form[action*='/test'] button")
	b.Sees("#report", "The test passed")
	w.Settle()
	b.Go(w.URL() + s.Page("/channels/sms"))
	b.Sees(".head .badge", "Connected")
}
