package main

import (
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestDoctorsExitStatusForAStore(t *testing.T) {
	w := worldtest.NewAt(t, time.Now()) // the binary has the real clock
	sound, odd, failing := w.OpenStore("Sound"), w.OpenStore("Odd"), w.OpenStore("Failing")
	odd.SetQuirks(fakesalla.Quirks{NoQuotaHeaders: true})
	sound.Install()
	odd.Install()
	failing.Install()
	w.Settle()
	failing.OnCall(func(fakesalla.Call) *fakesalla.Fault { return new(fakesalla.Fault) })

	for flag, want := range map[string]struct {
		status int
		phrase string
	}{
		"--store=" + string(sound.StoreID()):   {0, "0 contradicted"},
		"--store=" + string(odd.StoreID()):     {3, "contradicted  quota"},
		"--store=" + string(failing.StoreID()): {1, "HTTP status 500"},
		"--store=1000000001":                   {1, "there is no store"},
		"--store=":                             {1, "there is no store"},
		"--watch=10m":                          {1, "--watch needs --store"},
	} {
		process := start(t, append(sallaVariables(w), "AWDA_PUBLIC_URL="+w.URL()), "doctor", flag)
		output := process.wantExit(want.status == 0)
		if status := process.command.ProcessState.ExitCode(); status != want.status || !strings.Contains(output, want.phrase) {
			t.Errorf("%s: got status %d, want %d and %q in:\n%s", flag, status, want.status, want.phrase, output)
		}
	}
}
