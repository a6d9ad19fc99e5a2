package app_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/embeddedpg"
	"github.com/awda/awda/internal/base/seal"
	"github.com/awda/awda/internal/sandbox/fakesalla"
	"github.com/awda/awda/internal/sandbox/world"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/worldtest"
	"github.com/awda/awda/migrations"
	"github.com/awda/awda/shop"
)

func steps(s *world.Store, cart fakesalla.Cart) (all string) {
	for _, reminder := range s.Received(cart.Shopper) {
		all += reminder.Text[:len("[step n]")]
	}
	return all
}

func TestRestoreSendsNothingTwice(t *testing.T) {
	for name, restore := range map[string]func(context.Context, app.Config, string) error{
		"by awda restore": app.Restore,
		"by hand": func(ctx context.Context, c app.Config, file string) error {
			return embeddedpg.Restore(ctx, c.DatabaseURL, file)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := worldtest.New(t)
			s, file := w.LiveStore("Store", worldtest.Policy("", "1h", "24h")), filepath.Join(t.TempDir(), "backup")
			late := s.Consenting("Known only after the backup")
			known := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Waiting in the backup")})
			w.Settle()
			assert.NoError(t, app.Backup(t.Context(), w.Config, file))
			assert.ErrorContains(t, app.Backup(t.Context(), w.Config, file), "exists")
			assert.ErrorContains(t, app.Restore(t.Context(), w.Config, file), "not empty")
			forgotten := s.Abandon(fakesalla.Cart{Shopper: late})
			w.Pass(2 * time.Hour)
			forgotten.UpdatedAt = w.Clock.Now()
			s.PutCart(forgotten)

			w.StopProcesses()
			w.MoveTo(pgtest.Empty(t))
			assert.NoError(t, restore(t.Context(), w.Config, file))
			w.AddProcess()
			s.Sweep()
			if fleet := w.Must(http.MethodGet, "/fleet", "").Body; !strings.Contains(fleet, `"paused":true,"restored":true`) {
				t.Fatalf("the restored database is %s", fleet)
			}
			w.Must(http.MethodPatch, "/fleet", `{"paused": false}`)
			fresh := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("After the restore")})
			w.Pass(30 * time.Hour)
			for _, cart := range []fakesalla.Cart{known, forgotten, fresh} {
				if got := steps(s, cart); got != "[step 1][step 2]" {
					t.Errorf("%s got %s", cart.Shopper.Name, got)
				}
			}
		})
	}
}

func TestDatabaseRestoredByOtherMeansCanBeMarked(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("Store", worldtest.Policy("", "1h"))
	cart := s.Abandon(fakesalla.Cart{Shopper: s.Consenting("Sara")})
	assert.NoError(t, app.MarkRestored(t.Context(), w.Config))
	w.Pass(2 * time.Hour)
	w.Must(http.MethodPatch, "/fleet", `{"paused": false}`)
	if w.Pass(time.Hour); steps(s, cart) != "" || s.View(cart).Reason != "no_steps_left" {
		t.Errorf("the cart got %q, and is %+v", steps(s, cart), s.View(cart))
	}
}

func TestRestoreThatFailsLaterIsPausedAllTheSame(t *testing.T) {
	w := worldtest.New(t)
	w.StopProcesses()
	_, err := w.Pool.Exec(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, true)`)
	file := filepath.Join(t.TempDir(), "plain")
	assert.NoError(t, errors.Join(err, embeddedpg.Dump(t.Context(), w.Config.DatabaseURL, file, "sessions"))) // with the fleet's row, unpaused
	w.MoveTo(pgtest.Empty(t))
	assert.ErrorContains(t, app.Restore(t.Context(), w.Config, file), "restored and paused, but: migrate: the database is newer")
	assert.Equal(t, "paused fleets", worldtest.Rows(w, "fleet WHERE paused AND restored"), 1)
}

func TestCommandWithoutTheServersSettingsMakesNoDatabase(t *testing.T) {
	config := worldtest.New(t).Config
	config.DatabaseURL, config.DataDir = "", filepath.Join(t.TempDir(), "data")
	for _, err := range []error{
		app.Migrate(t.Context(), config, false, io.Discard), app.Backup(t.Context(), config, filepath.Join(t.TempDir(), "backup")),
		app.MarkRestored(t.Context(), config), app.RotateKeys(t.Context(), config, io.Discard),
	} {
		assert.ErrorContains(t, err, "there is no database in "+config.DataDir)
	}
	if _, err := os.Stat(config.DataDir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the data directory was made: %v", err)
	}
}

func TestCommandWithANewKeyLeavesTheServerAbleToRestart(t *testing.T) {
	w := worldtest.New(t)
	early := w.Config
	early.SecretKey = []string{seal.NewKey(), w.Config.SecretKey[0]}
	assert.ErrorContains(t, app.RotateKeys(t.Context(), early, io.Discard), "still connected")
	var out strings.Builder
	if app.Doctor(t.Context(), early, &out) == nil || !strings.Contains(out.String(), "has not taken up") {
		t.Errorf("the doctor said:\n%s", &out)
	}
	w.Restart()
}

func TestDamagedBackupRestoresNothing(t *testing.T) {
	w := worldtest.New(t)
	file := filepath.Join(t.TempDir(), "backup")
	assert.NoError(t, app.Backup(t.Context(), w.Config, file))
	info, err := os.Stat(file)
	assert.NoError(t, errors.Join(err, os.Truncate(file, info.Size()-200)))
	config := w.Config
	config.DatabaseURL = pgtest.Empty(t)
	assert.ErrorContains(t, app.Restore(t.Context(), config, file), "pg_restore")
	if tables := dump(t, config.DatabaseURL); len(tables) > 0 || info.Mode().Perm() != 0o600 {
		t.Errorf("%d tables were left, and the backup's mode was %s", len(tables), info.Mode())
	}
}

// cancellingWriter ends a context at the first line that it is given.
type cancellingWriter context.CancelFunc

func (i cancellingWriter) Write(line []byte) (int, error) {
	i()
	return len(line), nil
}

func TestRotationLetsTheOldKeyGoAndKeepsOptOuts(t *testing.T) {
	w := worldtest.New(t)
	s := w.LiveStore("Store", worldtest.Policy("", "1h"))
	gone, crowd := s.Consenting("Gone"), make([]fakesalla.Shopper, 600)
	for i := range crowd {
		crowd[i] = s.NewShopper("One of several batches")
	}
	s.Grant(crowd...)
	cart, lastReminder := remind(t, s, gone)
	s.Decide(cart, "stop")
	optOut(t, w, w.UnsubscribeLink(lastReminder))

	w.Config.SecretKey = []string{seal.NewKey(), w.Config.SecretKey[0]}
	assert.ErrorContains(t, app.RotateKeys(t.Context(), w.Config, io.Discard), "still connected")
	w.Restart()
	w.Await("the old process's connections to end", func() bool {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		return errors.Is(app.RotateKeys(ctx, w.Config, cancellingWriter(cancel)), context.Canceled)
	})
	alone := w.Config
	alone.SecretKey = alone.SecretKey[:1]
	_ = wantRefusal(t, alone, "AWDA_SECRET_KEY is wrong")

	assert.NoError(t, app.RotateKeys(t.Context(), w.Config, io.Discard))
	w.Config = alone
	w.Restart()
	again := s.Abandon(fakesalla.Cart{Shopper: gone})
	remind(t, s, crowd[599])
	if view := s.View(again); view.Reason != "opted_out" || len(s.Received(gone)) != 1 {
		t.Errorf("the opt-out did not hold: %+v", view)
	}
	for _, path := range []string{"/carts/" + string(cart.ID), "/carts/" + string(cart.ID) + "/contents", "/consents/export"} {
		w.Must(http.MethodGet, s.Path(path), "")
	}
}

func TestSchemaMustBeThisBinarys(t *testing.T) {
	w := worldtest.New(t)
	empty := w.Config
	empty.DatabaseURL = pgtest.Empty(t)
	assert.ErrorContains(t, app.Migrate(t.Context(), empty, true, io.Discard), "run `awda migrate`")
	if tables := dump(t, empty.DatabaseURL); len(tables) > 0 {
		t.Errorf("asking made %d tables", len(tables))
	}
	assert.NoError(t, app.Migrate(t.Context(), empty, false, io.Discard))
	assert.NoError(t, app.Migrate(t.Context(), empty, true, io.Discard))

	_, err := w.Pool.Exec(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, true)`)
	assert.NoError(t, err)
	_ = wantRefusal(t, w.Config, migrations.ErrNewer.Error())
}

func TestDoctorNamesEachFaultAndItsRemedy(t *testing.T) {
	w := worldtest.New(t)
	w.UseMailServer()
	working, broken := w.LiveStore("Sound", ""), w.LiveStore("Broken", "")
	runDoctor := func(config app.Config, healthy bool, phrases ...string) {
		t.Helper()
		var out strings.Builder
		err := app.Doctor(t.Context(), config, &out)
		for _, phrase := range phrases {
			if (err == nil) != healthy || !strings.Contains(out.String(), phrase) {
				t.Errorf("got %v, want %q in:\n%s", err, phrase, &out)
			}
		}
	}
	config := w.Config
	config.PublicURL = w.URL()
	runDoctor(config, true, "ok   "+string(working.StoreID()))

	working.OnCall(func(fakesalla.Call) *fakesalla.Fault {
		return &fakesalla.Fault{Status: http.StatusTooManyRequests, RetryAfter: time.Second}
	})
	runDoctor(config, true, "skip "+string(working.StoreID()))
	assert.NoError(t,
		alert.Raise(t.Context(), w.Pool, alert.Condition{Kind: alert.InstallLost, Subject: "salla:1"},
			shop.Quote("Ask them to reinstall."), w.Clock.Now()))
	runDoctor(config, false, "FAIL The installation's alerts")
	working.OnCall(nil)
	w.Skip(time.Minute)

	broken.RefuseUser(fakesalla.UserDeleted)
	broken.Sweep()
	config.PublicURL, config.SallaAppID = w.Salla.URL(), ""
	runDoctor(config, false, "ok   "+string(working.StoreID()), "FAIL "+string(broken.StoreID()), "reinstall",
		"AWDA_SALLA_APP_ID is not set", "404")
	config.SecretKey = []string{seal.NewKey()}
	runDoctor(config, false, "AWDA_SECRET_KEY is wrong")
}
