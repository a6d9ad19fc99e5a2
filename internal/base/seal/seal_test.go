package seal_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/awda/awda/internal/base/pack"
	"github.com/awda/awda/internal/base/seal"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/pgtest"
	"github.com/awda/awda/shop"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

var secret = []byte("+966501234567")

func tryUnlock(t *testing.T, pool *pgxpool.Pool, encoded ...string) (*seal.Keyring, error) {
	keys, err := seal.ParseKeys(encoded)
	if err != nil {
		return nil, err
	}
	return seal.Unlock(t.Context(), pool, keys)
}

func unlock(t *testing.T, pool *pgxpool.Pool, encoded ...string) *seal.Keyring {
	t.Helper()
	ring, err := tryUnlock(t, pool, encoded...)
	if err != nil {
		t.Fatal(err)
	}
	return ring
}

func TestValueOpensOnlyWholeAndForItsStore(t *testing.T) {
	ring := unlock(t, pgtest.Pool(t), seal.NewKey())
	sealed := ring.Seal("a", secret)
	if plain, err := ring.Open("a", sealed); err != nil || !bytes.Equal(plain, secret) {
		t.Fatalf("it opened as %q, %v", plain, err)
	}
	if bytes.Contains(sealed, secret) || bytes.Equal(sealed, ring.Seal("a", secret)) {
		t.Error("the sealed form gives the value away")
	}
	if _, err := ring.Open("b", sealed); err == nil {
		t.Error("it opened for another store")
	}
	for i := range sealed {
		changed := slices.Clone(sealed)
		changed[i] ^= 1
		if _, err := ring.Open("a", changed); err == nil {
			t.Errorf("it opened with byte %d changed", i)
		}
		if _, err := ring.Open("a", sealed[:i]); err == nil {
			t.Errorf("it opened when cut to %d bytes", i)
		}
	}
}

func TestAPackedValueIsShorterAndOpensLikeAnyOther(t *testing.T) {
	pool, oldKey, newKey := pgtest.Pool(t), seal.NewKey(), seal.NewKey()
	ring, body := unlock(t, pool, oldKey), bytes.Repeat(secret, 20)
	plain, packed := ring.Seal("a", body), ring.Packing(pack.Events).Seal("a", body)
	if len(packed) > len(plain)/2 || len(ring.Packing(pack.Events).Seal("a", secret)) > len(ring.Seal("a", secret)) {
		t.Errorf("packing made %d bytes of %d, or made a short value longer", len(packed), len(plain))
	}
	assert.Equal(t, "the value", assert.Must(ring.Open("a", packed)), body)
	if _, err := ring.Open("b", packed); err == nil {
		t.Error("it opened for another store")
	}
	if _, err := ring.Open("a", slices.Concat(plain[:4], packed[4:])); err == nil {
		t.Error("it opened as a value that is not packed")
	}

	assert.Must(pool.Exec(t.Context(), `CREATE TABLE bodies (store_id text, sealed_body bytea)`))
	assert.Must(pool.Exec(t.Context(), `INSERT INTO bodies VALUES ('a', $1)`, packed))
	assert.NoError(t, seal.Reseal(t.Context(), pool, assert.Must(seal.ParseKeys([]string{newKey, oldKey})), func(string, int) {}))
	var resealed []byte
	assert.NoError(t, pool.QueryRow(t.Context(), `SELECT sealed_body FROM bodies`).Scan(&resealed))
	assert.Equal(t, "the value under the new key", assert.Must(unlock(t, pool, newKey).Open("a", resealed)), body)
	assert.Equal(t, "its length", len(resealed), len(packed))
}

func TestHashDependsOnValueStoreAndInstallation(t *testing.T) {
	key := seal.NewKey()
	ring, elsewhere := unlock(t, pgtest.Pool(t), key), unlock(t, pgtest.Pool(t), key)
	hash := ring.Hash("a", "bc")
	others := []shop.Identifier{ring.Hash("a", "bd"), ring.Hash("b", "bc"), ring.Hash("ab", "c"), elsewhere.Hash("a", "bc")}
	if i := slices.Index(others, hash); i >= 0 {
		t.Errorf("hash %d is the same", i)
	}
}

func TestBadKeysAreNamedButNotQuoted(t *testing.T) {
	short := base64.StdEncoding.EncodeToString(make([]byte, 16))
	for want, keys := range map[string][]string{
		"missing":                 nil,
		"key 1 is not the base64": {"not base64!"},
		"key 2 is not the base64": {seal.NewKey(), short},
	} {
		_, err := seal.ParseKeys(keys)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("got %v, want %q", err, want)
		}
		if slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(err.Error(), key) }) {
			t.Errorf("%q quotes a key", err)
		}
	}
}

func TestWrongKeyIsRefusedAndChangesNothing(t *testing.T) {
	pool, key := pgtest.Pool(t), seal.NewKey()
	unlock(t, pool, key)
	if _, err := tryUnlock(t, pool, seal.NewKey()); !errors.Is(err, seal.ErrWrongKey) {
		t.Errorf("got %v", err)
	}
	unlock(t, pool, key)
}

func TestRotation(t *testing.T) {
	pool, oldKey, newKey := pgtest.Pool(t), seal.NewKey(), seal.NewKey()
	before := unlock(t, pool, oldKey)
	after := unlock(t, pool, newKey, oldKey)
	if plain, err := after.Open("a", before.Seal("a", secret)); err != nil || !bytes.Equal(plain, secret) {
		t.Errorf("an old value opened as %q, %v", plain, err)
	}
	if _, err := before.Open("a", after.Seal("a", secret)); err == nil {
		t.Error("a new value was sealed with the old key")
	}
	if before.Hash("a", "value") != after.Hash("a", "value") {
		t.Error("the hash changed")
	}
	for dropped, kept := range map[string]string{"old": newKey, "new": oldKey} {
		if _, err := tryUnlock(t, pool, kept); !errors.Is(err, seal.ErrWrongKey) {
			t.Errorf("without the %s key: %v", dropped, err)
		}
	}
}

func TestProcessesThatStartTogetherAgreeOnTheHashKey(t *testing.T) {
	pool, key := pgtest.Pool(t), seal.NewKey()
	hashes := make([]shop.Identifier, 8)
	var processes errgroup.Group
	for i := range hashes {
		processes.Go(func() error {
			ring, err := tryUnlock(t, pool, key)
			if err == nil {
				hashes[i] = ring.Hash("a", "value")
			}
			return err
		})
	}
	if err := processes.Wait(); err != nil {
		t.Fatal(err)
	}
	if distinct := slices.Compact(hashes); len(distinct) != 1 {
		t.Errorf("one value has the hashes %q", distinct)
	}
}
