package app_test

import (
	"context"
	"testing"

	"go.uber.org/goleak"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/base/seal"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestStopLeavesNoGoroutine(t *testing.T) {
	w := worldtest.New(t)
	w.StopProcesses()
	w.Config.OpenPools = nil           // the tests' own pools outlive a process
	standIns := goleak.IgnoreCurrent() // they stay up, so a connection left open to them shows

	// A write that is slow on a busy machine leaves this reader on its connection, which may be the test's own.
	slowWrite := goleak.IgnoreAnyFunction("github.com/jackc/pgx/v5/pgconn/internal/bgreader.(*BGReader).bgRead")

	w.AddProcess()
	store := w.LiveStore("Store", worldtest.Policy("", "1h"))
	emailed := fakesalla.Shopper{Email: "emailed@example.com"}
	store.Grant(emailed)
	remind(t, store, emailed)
	remind(t, store, store.Consenting("Texted"))
	w.StopProcesses()
	goleak.VerifyNone(t, standIns, slowWrite)

	w.Config.SecretKey = []string{seal.NewKey()}
	_ = wantRefusal(t, w.Config, "AWDA_SECRET_KEY")
	goleak.VerifyNone(t, standIns, slowWrite)
}

func TestStopWhileStartingIsNoFailure(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	stop()
	if err := app.Serve(ctx, idleConfig(t)); err != nil {
		t.Error(err)
	}
}
