package embeddedpg

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/awda/awda/internal/testkit/assert"
)

func TestServerStopsWhenAwdaIsKilled(t *testing.T) {
	skipIfShort(t)
	const dirVariable = "AWDA_TEST_VICTIM_DIR"
	if dir := os.Getenv(dirVariable); dir != "" { // this is the process to be killed
		fmt.Println(start(t, Config{Dir: dir, Disposable: true}).URL(Database))
		_, err := io.Copy(io.Discard, os.Stdin)
		assert.NoError(t, err)
		return
	}

	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	dir := t.TempDir()
	child := exec.CommandContext(ctx, os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), dirVariable+"="+dir)
	_, err := child.StdinPipe()
	assert.NoError(t, err)
	output, err := child.StdoutPipe()
	assert.NoError(t, err)
	assert.NoError(t, child.Start())
	url, err := bufio.NewReader(output).ReadString('\n')
	assert.NoError(t, err)
	conn, err := pgx.Connect(ctx, strings.TrimSpace(url))
	assert.NoError(t, err)
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, `CREATE TABLE kept AS SELECT 'yes' AS word`)
	assert.NoError(t, err)

	assert.NoError(t, child.Process.Kill())
	assert.ErrorContains(t, child.Wait(), "killed")
	const adminShutdown = "57P01"
	_, err = conn.WaitForNotification(ctx)
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); !ok || pgErr.Code != adminShutdown {
		t.Errorf("the session ended with %v, want a shutdown", err)
	}

	if got := queryValue(t, start(t, Config{Dir: dir, Disposable: true}), "SELECT word FROM kept"); got != "yes" {
		t.Errorf("after a restart got %q", got)
	}
}
