package app_test

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/awda/awda/internal/app"
	"github.com/awda/awda/internal/base/seal"
	"github.com/awda/awda/internal/testkit/pgtest"
)

func TestInvalidSettingIsRefusedByNameAndCreatesNothing(t *testing.T) {
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	const secret = "hunter2"

	for name, invalidate := range map[string]func(*app.Config){
		"AWDA_LISTEN without a port":          func(c *app.Config) { c.Listen = "127.0.0.1" },
		"AWDA_LISTEN past the last port":      func(c *app.Config) { c.Listen = "127.0.0.1:65536" },
		"AWDA_LISTEN in use":                  func(c *app.Config) { c.Listen = taken.Addr().String() },
		"AWDA_PUBLIC_URL without a scheme":    func(c *app.Config) { c.PublicURL = "awda.example.com" },
		"AWDA_PUBLIC_URL with a query":        func(c *app.Config) { c.PublicURL = "https://awda.example.com/?a=b" },
		"AWDA_SALLA_API_URL not HTTP":         func(c *app.Config) { c.SallaAPIURL = "ftp://127.0.0.1" },
		"AWDA_UNIFONIC_API_URL with no host":  func(c *app.Config) { c.UnifonicAPIURL = "http://" },
		"AWDA_WHATSAPP_API_URL empty":         func(c *app.Config) { c.WhatsAppAPIURL = "" },
		"AWDA_RECONCILE_SCHEDULE in words":    func(c *app.Config) { c.ReconcileSchedule = "every ten minutes" },
		"AWDA_RECONCILE_SCHEDULE of no time":  func(c *app.Config) { c.ReconcileSchedule = "@every 0s" },
		"AWDA_RECONCILE_SCHEDULE on no day":   func(c *app.Config) { c.ReconcileSchedule = "0 0 30 2 *" },
		"AWDA_RECONCILE_SCHEDULE only a zone": func(c *app.Config) { c.ReconcileSchedule = "TZ=Asia/Riyadh" },
		"AWDA_CALL_TIMEOUT zero":              func(c *app.Config) { c.CallTimeout = 0 },
		"AWDA_LEASE under four timeouts":      func(c *app.Config) { c.Lease = 4*c.CallTimeout - time.Millisecond },
		"AWDA_RETRY_BASE zero":                func(c *app.Config) { c.RetryBase = 0 },
		"AWDA_UNKNOWN_GRACE negative":         func(c *app.Config) { c.UnknownGrace = -time.Second },
		"AWDA_SECRET_KEY not base64":          func(c *app.Config) { c.SecretKey = []string{secret} },
		"AWDA_SECRET_KEY with a short one":    func(c *app.Config) { c.SecretKey = []string{seal.NewKey(), "c2hvcnQ="} },
		"AWDA_DATA_DIR below a file":          func(c *app.Config) { c.DataDir = os.DevNull + "/awda" },
		"AWDA_SUPPORT_EMAIL without a domain": func(c *app.Config) { c.SupportEmail = "help" },
		"AWDA_HOST_NAME too long":             func(c *app.Config) { c.HostName = strings.Repeat("x", 81) },
		"AWDA_DATABASE_URL malformed": func(c *app.Config) {
			c.DatabaseURL, c.SecretKey, c.AdminToken = "postgres://awda:"+secret+"@127.0.0.1:port/awda", []string{seal.NewKey()}, "admin"
		},
	} {
		t.Run(name, func(t *testing.T) {
			config := idleConfig(t)
			dir := config.DataDir
			invalidate(&config)
			if err := wantRefusal(t, config, strings.Fields(name)[0]+":"); strings.Contains(err.Error(), secret) {
				t.Errorf("the refusal shows a secret: %v", err)
			}
			if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("the data directory was made: %v", err)
			}
		})
	}
}

func TestExternalDatabaseNeedsItsSecrets(t *testing.T) {
	config := idleConfig(t)
	config.DatabaseURL = pgtest.Empty(t)
	_ = wantRefusal(t, config, "AWDA_SECRET_KEY: missing", "AWDA_ADMIN_TOKEN: missing")
	if tables := dump(t, config.DatabaseURL); len(tables) > 0 {
		t.Errorf("a refused start made %d tables", len(tables))
	}
}
