package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/base/alert"
	"github.com/awda/awda/internal/base/db"
	"github.com/awda/awda/internal/base/embeddedpg"
	"github.com/awda/awda/internal/base/netguard"
	"github.com/awda/awda/internal/base/sliceutil"
	"github.com/awda/awda/shop"
)

// Doctor checks an installation and says how to mend what is wrong. It fails if anything is.
func Doctor(ctx context.Context, config Config, out io.Writer) error {
	e := checklist{out: out}
	e.report("Salla's app", config.checkSallaApp())
	e.report("The public URL", config.checkPublicURL(ctx))
	e.report("The settings, database and key", withParts(ctx, config, func(p *parts) error {
		e.report("The database's limits", p.checkDatabase(ctx))
		e.report("The pause of all stores", p.checkFleet(ctx))
		e.report("The installation's alerts", p.checkAlerts(ctx, alert.Query{Storeless: true}))
		stores, err := p.stores.List(ctx, "", math.MaxInt32)
		live := sliceutil.WithoutFunc(stores, func(store shop.Store) bool {
			return store.Mode != shop.Live || store.Connection == shop.Disconnected
		})
		e.report("The links in messages", p.checkLinks(live))
		e.report("The mail server for alerts", config.checkMail(len(live) > 0))
		e.report("The privacy notice", asWarning(config.checkHostNamed()))
		e.report("The tools for backups", asWarning(embeddedpg.CheckBackupTools(ctx, p.config.DatabaseURL)))
		for _, store := range stores {
			if store.Connection != shop.Disconnected {
				e.report(string(store.ID), p.checkStore(ctx, store))
			}
		}
		return err
	}))
	if e.failed > 0 {
		return fmt.Errorf("%d of %d checks failed", e.failed, e.checks)
	}
	return nil
}

// checklist prints the result of each check, and counts the failures.
type checklist struct {
	out            io.Writer
	checks, failed int
}

var errSkipped = errors.New("not checked, since its quota is spent or Salla is being left alone; try again in a minute")

// warningError is a problem that harms no shopper yet, and so fails no check.
type warningError struct{ error }

func asWarning(problem error) error {
	if problem == nil {
		return nil
	}
	return warningError{problem}
}

func (e *checklist) report(what string, problem error) {
	_, isWarning := errors.AsType[warningError](problem)
	switch e.checks++; {
	case problem == nil:
		fmt.Fprintln(e.out, "ok  ", what)
		return
	case errors.Is(problem, errSkipped):
		fmt.Fprintln(e.out, "skip", what)
	case isWarning:
		fmt.Fprintln(e.out, "warn", what)
	default:
		e.failed++
		fmt.Fprintln(e.out, "FAIL", what)
	}
	for line := range strings.SplitSeq(problem.Error(), "\n") {
		fmt.Fprintln(e.out, "      ", line)
	}
}

func (s Settings) checkSallaApp() (err error) {
	for _, setting := range []struct{ name, value, without string }{
		{"AWDA_SALLA_WEBHOOK_SECRET", strings.Join(s.SallaWebhookSecret, ""), "every webhook is refused"},
		{"AWDA_SALLA_CLIENT_ID", s.SallaClientID, "no token can be refreshed"},
		{"AWDA_SALLA_CLIENT_SECRET", s.SallaClientSecret, "no token can be refreshed"},
		{"AWDA_SALLA_APP_ID", s.SallaAppID, "the console does not open in Salla's dashboard"},
	} {
		if setting.value == "" {
			err = errors.Join(err, fmt.Errorf("%s is not set, so %s; copy it from the Partners portal", setting.name, setting.without))
		}
	}
	return err
}

// checkPublicURL checks that the public URL leads to a ready Awda. It sends no token, since a wrong URL may lead
// to someone else's server.
func (s Settings) checkPublicURL(ctx context.Context) error {
	if s.PublicURL == "" {
		return errors.New("AWDA_PUBLIC_URL is not set; set it to the HTTPS address at which Salla, providers and shoppers reach Awda")
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(s.CallTimeout, readyTimeout))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimRight(s.PublicURL, "/")+"/readyz", nil)
	if err != nil {
		return err
	}
	client := newClient()
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	defer client.CloseIdleConnections()
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("%w\nstart `awda serve`, and check the name's DNS, its certificate and the proxy", err)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusServiceUnavailable {
		return errors.New("/readyz answers 503: Awda cannot commit to its database, or the proxy cannot reach Awda")
	}
	if body, _ := io.ReadAll(io.LimitReader(response.Body, 100)); response.StatusCode != http.StatusOK || string(body) != "ok\n" {
		return fmt.Errorf("/readyz answers %s, and not Awda's \"ok\"; have the proxy pass every path on, with no redirect", response.Status)
	}
	if request.URL.Scheme != "https" && request.URL.Hostname() != "127.0.0.1" {
		return errors.New("it is plain HTTP, which Salla and WhatsApp refuse; put a TLS proxy in front")
	}
	return nil
}

// checkLinks checks that shoppers can open the links in messages. It goes by the public URL's address and makes no
// request, since a URL that answers on this machine may be unreachable from anywhere else.
func (p *parts) checkLinks(live []shop.Store) error {
	const remedy = "set it to a public HTTPS address"
	var affected []string
	for _, store := range live {
		if !p.stores.LinksOpen(store) {
			affected = append(affected, string(store.ID))
		}
	}
	switch {
	case len(affected) > 0:
		return fmt.Errorf("no shopper can open AWDA_PUBLIC_URL, to return to a cart or to opt out; %s\n"+
			"these live stores send such links: %s", remedy, strings.Join(affected, ", "))
	case p.config.privateLinks():
		return asWarning(errors.New("no shopper can open AWDA_PUBLIC_URL, so a store can go live only with its own link host; " + remedy))
	case !netguard.Guard{}.Reachable(p.config.PublicURL):
		return asWarning(errors.New("AWDA_PUBLIC_URL is in AWDA_TRUSTED_NETWORKS, and opens only there; for real shoppers, " + remedy))
	}
	return nil
}

func (s MailSettings) checkMail(anyLive bool) error {
	unsent := errors.New("AWDA_SMTP_URL is not set, so nobody is emailed when a store stops sending; set it, and AWDA_HOST_EMAIL")
	switch {
	case s.SMTPURL == "" && anyLive:
		return unsent
	case s.SMTPURL == "":
		return asWarning(unsent)
	case len(s.HostEmails) == 0:
		return asWarning(errors.New("AWDA_HOST_EMAIL is not set, so nobody is emailed the installation's own alerts"))
	}
	return nil
}

func (p *parts) checkDatabase(ctx context.Context) error {
	const locksWanted = 8192
	problems, err := db.Collect(ctx, p.pool, pgx.RowTo[string], `
		SELECT problem FROM (SELECT current_setting('synchronous_standby_names') <> '' AS standby) server, LATERAL (VALUES
			(current_setting('server_version_num')::int < 150000, 'PostgreSQL is older than 15; upgrade it'),
			(current_setting('synchronous_commit') = 'off', 'synchronous_commit is off, so a crash can forget a send; switch it on'),
			(standby AND current_setting('synchronous_commit') = 'local',
				'synchronous_commit is local, so a failover can forget a send; switch it on'),
			(standby AND current_setting('client_min_messages') = 'error',
				'client_min_messages hides the warning that a commit has not reached the standby; set it to warning'),
			(current_setting('max_locks_per_transaction')::int * current_setting('max_connections')::int < $1,
				'there is room for few locks; raise max_locks_per_transaction to 256')
		) checks (wrong, problem) WHERE wrong`, locksWanted)
	if err := db.Writable(ctx, p.pool); err != nil {
		problems = append(problems, err.Error()+"; see that it is the primary, has disk space, and has default_transaction_read_only off")
	}
	return errors.Join(append(sliceutil.Map(problems, errors.New), err)...)
}

func (p *parts) checkFleet(ctx context.Context) error {
	switch fleet, err := p.stores.Fleet(ctx); {
	case fleet.Restored:
		return errors.New("the database was restored, so nothing is sent; follow the runbook, and lift the pause in the console")
	case fleet.Paused:
		return errors.New("nothing is sent; lift the pause in the console")
	default:
		return err
	}
}

func (p *parts) checkAlerts(ctx context.Context, query alert.Query) error {
	query.OpenOnly, query.Limit = true, math.MaxInt32
	alerts, err := alert.List(ctx, p.pool, query)
	for _, a := range alerts {
		err = errors.Join(err, fmt.Errorf("%s: %s", a.Kind, a.Detail))
	}
	return err
}

func (p *parts) checkStore(ctx context.Context, store shop.Store) error {
	err := p.checkAlerts(ctx, alert.Query{Store: store.ID})
	if store.Connection == shop.Reauthorize {
		return errors.Join(err, errors.New("it has no working token; ask the merchant to reinstall the app"))
	}
	_, readErr := p.salla.Profile(ctx, store.ID)
	if _, throttled := errors.AsType[*shop.ThrottledError](readErr); throttled {
		return cmp.Or(err, errSkipped)
	}
	if readErr != nil {
		return errors.Join(err, fmt.Errorf("%w\ncheck AWDA_SALLA_API_URL, and the app's trusted IPs in the Partners portal", readErr))
	}
	return err
}
