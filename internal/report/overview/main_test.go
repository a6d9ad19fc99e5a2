package overview_test

import (
	"os"
	"testing"

	"github.com/awda/awda/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }
