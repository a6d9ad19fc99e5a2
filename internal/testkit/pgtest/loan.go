package pgtest

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/awda/awda/internal/base/db"
)

// Loan is a database with Awda's schema and no data, which one test has to itself.
//
// Most of what a short test costs on a new database is PostgreSQL starting a process for each connection, reading the
// catalog into it and planning each statement. So when the test ends, the database is emptied and goes to a later
// test, with its connections still open.
type Loan struct {
	URL string

	database *database
}

// Borrow lends a test a database. A benchmark gets one that nothing has used.
func Borrow(tb testing.TB) Loan {
	tb.Helper()
	requireCluster(tb)
	if _, isBenchmark := tb.(*testing.B); isBenchmark {
		return Loan{URL: Migrated(tb)}
	}
	d := spare.take()
	if d == nil {
		d = newDatabase(tb)
	}
	tb.Cleanup(func() {
		if err := d.reset(); err != nil { // as when the test has changed the schema, or has cut the connections
			d.close()
			drop(tb, d.name)
			return
		}
		spare.put(d)
	})
	return Loan{URL: cluster.URL(d.name), database: d}
}

// holds reports whether a URL, which may have more parameters, leads to the database that was lent.
func (l Loan) holds(url string) bool { return l.database != nil && strings.HasPrefix(url, l.URL) }

// OpenPools is a [db.Opener]. Closing its pools leaves them open, for whoever next asks for the same URL and name.
func (l Loan) OpenPools(ctx context.Context, url, name string) (db.Pools, error) {
	if !l.holds(url) {
		return db.Open(ctx, url, name)
	}
	key := poolsKey{url, name}
	pools, err := l.database.takePools(ctx, key)
	return db.Pools{Shared: pools.Shared, Long: pools.Long, Close: sync.OnceFunc(func() { l.database.keepPools(key, pools) })}, err
}

// spare holds the databases that no test is using.
var spare shelf

type shelf struct {
	mu        sync.Mutex
	databases []*database
}

// take returns the database that was used last, or nil.
func (s *shelf) take() (d *database) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.databases) - 1; last >= 0 {
		d, s.databases = s.databases[last], s.databases[:last]
	}
	return d
}

func (s *shelf) put(d *database) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.databases = append(s.databases, d)
}

func (s *shelf) close() {
	for d := s.take(); d != nil; d = s.take() {
		d.close()
	}
}
