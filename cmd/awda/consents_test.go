package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/awda/awda/internal/worldtest"
)

func TestConsentsImport(t *testing.T) {
	w := worldtest.New(t)
	store := string(w.LiveStore("Store", worldtest.Policy("", "1h")).StoreID())
	file := filepath.Join(t.TempDir(), "list.csv")
	if err := os.WriteFile(file, []byte("الجوال,التاريخ\n0551234567,01/02/2026\n9.66501E+11,\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, run := range []struct {
		flags   string
		success bool
		says    []string
		records int
	}{
		{"", false, []string{"--date-order: row 2 has 01/02/2026"}, 0},
		{"--date-order=dmy --admin-token=wrong", false, []string{"bearer token"}, 0},
		{"--date-order=dmy --admin-token=", false, []string{"AWDA_ADMIN_TOKEN"}, 0},
		{"--date-order=dmy --dry-run", true, []string{"row 3: damaged", `addresses: "الجوال"`, "1 granted", "dry run"}, 0},
		{"--date-order=dmy", true, []string{"recording: 1 of 1 rows", "(0 of them already recorded); 1 skipped"}, 1},
		{"--date-order=dmy", true, []string{"(1 of them already recorded)"}, 1},
	} {
		output := start(t, []string{"AWDA_PUBLIC_URL=" + w.URL(), "AWDA_ADMIN_TOKEN=" + w.Config.AdminToken},
			append([]string{"consents", "import", store, file, "--channel=sms"}, strings.Fields(run.flags)...)...).wantExit(run.success)
		for _, text := range run.says {
			if !strings.Contains(output, text) {
				t.Errorf("with %q it did not say %q:\n%s", run.flags, text, output)
			}
		}
		var records int
		if err := w.Pool.QueryRow(t.Context(), `SELECT count(*) FROM consents`).Scan(&records); err != nil || records != run.records {
			t.Errorf("with %q: %d records, %v; want %d", run.flags, records, err, run.records)
		}
	}
}
