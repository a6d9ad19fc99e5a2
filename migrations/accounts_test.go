package migrations_test

import (
	"database/sql"
	"os"
	"testing"

	"github.com/pressly/goose/v3"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/migrations"
)

func TestStoredAccountsAreCheckedAndWhatIsPausedIsNamed(t *testing.T) {
	const schemaWithoutChecks = 15
	url := pgtest.Empty(t)
	database, err := sql.Open("pgx", url)
	assert.NoError(t, err)
	defer database.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, database, os.DirFS("."))
	assert.NoError(t, err)
	_, err = provider.UpTo(t.Context(), schemaWithoutChecks)
	assert.NoError(t, err)
	_, err = database.ExecContext(t.Context(), `
		INSERT INTO stores (id, connection, first_installed_at, authorized_at, paused) VALUES ('a', 'ok', now(), now(), true);
		INSERT INTO store_log (store_id, at, actor, setting, value) VALUES ('a', '2026-05-01 12:00Z', 'guard', 'paused', 'true');
		INSERT INTO accounts (store_id, channel, provider, sealed_settings, callback_token, connected_at, paused_by)
		VALUES ('a', 'whatsapp', 'whatsapp', '', 'a', now(), NULL), ('a', 'sms', 'unifonic', '', 'b', now(), 'unifonic 401')`)
	assert.NoError(t, err)
	assert.NoError(t, migrations.Up(t.Context(), url))

	var checked, probed string
	assert.NoError(t, database.QueryRowContext(t.Context(), `
		SELECT string_agg(channel, ' ' ORDER BY channel) FILTER (WHERE check_due_at <= now()),
			string_agg(channel, ' ') FILTER (WHERE probe_at <= now())
		FROM accounts`).Scan(&checked, &probed))
	if checked != "sms whatsapp" || probed != "sms" {
		t.Errorf("checks are due for %q and probes for %q", checked, probed)
	}

	var spells string
	assert.NoError(t, database.QueryRowContext(t.Context(), `
		SELECT string_agg(concat_ws(' ', cause, holds, ended_at, began_at < '2026-06-01'), ', ' ORDER BY cause) FROM spells`).Scan(&spells))
	assert.Equal(t, "the spells", spells, "channel sms infinity f, guard sending infinity t")
}
