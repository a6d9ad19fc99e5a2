package consent_test

import (
	"database/sql"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pressly/goose/v3"

	"github.com/awda/awda/internal/base/seal"
	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/internal/testkit/testrig"
	"github.com/awda/awda/migrations"
	"github.com/awda/awda/shop"
)

func TestImportsFromBeforeListingsGiveBackOnlyTheirGrants(t *testing.T) {
	const schemaWithoutListings = 15
	url := pgtest.Empty(t)
	database, err := sql.Open("pgx", url)
	assert.NoError(t, err)
	defer database.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, database, os.DirFS("../../migrations"))
	assert.NoError(t, err)
	_, err = provider.UpTo(t.Context(), schemaWithoutListings)
	assert.NoError(t, err)
	pool := pgtest.Open(t, url)
	r := newRigOn(t, pool, seal.NewKey())

	_, err = pool.Exec(t.Context(),
		`INSERT INTO stores (id, connection, first_installed_at, authorized_at) VALUES ('a', 'ok', $1, $1)`, testrig.Start)
	assert.NoError(t, err)
	const listed, left, later, direct shop.Address = "+966551234561", "+966551234562", "+966551234563", "+966551234564"
	for _, old := range []struct {
		address  shop.Address
		status   consent.Status
		imported bool
		minute   int
	}{{listed, "granted", true, -9}, {left, "revoked", true, -9}, {later, "granted", true, -5}, {direct, "granted", false, -9}} {
		_, err := pool.Exec(t.Context(), `
			INSERT INTO consents (store_id, identifier, digest, sealed_address, channel, purpose, status, sealed_source, sealed_evidence,
				dated, imported, at, last_at, actor, recorded_at)
			VALUES ('a', $1, 'old', $2, 'sms', 'marketing', $3, $4, $4, false, $5, $6, $6, 'admin', $6)`,
			old.address.Identifier(r.Keyring, "a"), r.Keyring.Seal("a", []byte(old.address)), old.status, r.Keyring.Seal("a", []byte("till")),
			old.imported, minute(old.minute))
		assert.NoError(t, err)
	}
	assert.NoError(t, migrations.Up(t.Context(), url))

	imports, err := r.ledger.Imports(t.Context(), "a", 0, 10)
	assert.NoError(t, err)
	if diff := cmp.Diff([]consent.PastImport{
		{ID: 2, Channel: shop.SMS, Source: "till", Actor: "admin", At: minute(-5), Counts: counts{Granted: 1}, GrantsOnly: true},
		{ID: 1, Channel: shop.SMS, Source: "till", Actor: "admin", At: minute(-9), Counts: counts{Granted: 1, Revoked: 1}, GrantsOnly: true},
	}, imports); diff != "" {
		t.Errorf("imports (-want +got):\n%s", diff)
	}
	r.undo(t, 1)
	for address, want := range map[shop.Address]shop.Consent{
		listed: {}, left: optedOut, later: granted(shop.SMS), direct: granted(shop.SMS),
	} {
		r.want(t, "a", address, want)
	}
}
