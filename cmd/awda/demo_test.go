package main

import (
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/awda/awda/internal/testkit/pgtest"
)

func TestDemoLeavesServesDataAlone(t *testing.T) {
	t.Parallel()
	database, dataDir := pgtest.Empty(t), t.TempDir()
	p := start(t, []string{
		"AWDA_DATABASE_URL=" + database, "AWDA_DATA_DIR=" + dataDir, "AWDA_LISTEN=nowhere", "AWDA_LEASE=never", "AWDA_SECRET_KEY=short",
	}, "demo", "--exit")
	if output := p.wantExit(true); !strings.HasSuffix(output, "outcomes were right.\n") || strings.Contains(output, "level=") {
		t.Errorf("want the story to its end, with no log in it:\n%s", output)
	}
	wantEmpty(t, dataDir)
	wantEmpty(t, p.home)

	conn, err := pgx.Connect(t.Context(), database)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	var tables int
	err = conn.QueryRow(t.Context(), `SELECT count(*) FROM pg_tables WHERE schemaname = 'public'`).Scan(&tables)
	if err != nil || tables > 0 {
		t.Errorf("the database has %d tables, %v; want none", tables, err)
	}
}

func TestCtrlCEndsTheDemoAndLeavesNothing(t *testing.T) {
	t.Parallel()
	p := start(t, nil, "demo")
	p.await("Day 2")
	p.signal(os.Interrupt)
	p.wantExit(true)
	wantEmpty(t, p.home)
}

func TestDemoThatCannotStartFails(t *testing.T) {
	t.Parallel()
	p := start(t, nil, "demo", "--exit", "--listen=nowhere")
	if output := p.wantExit(false); !strings.Contains(output, "--listen") {
		t.Errorf("the refusal does not name the flag:\n%s", output)
	}
	wantEmpty(t, p.home)
}
