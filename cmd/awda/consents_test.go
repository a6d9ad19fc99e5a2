package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func TestConsentsImport(t *testing.T) {
	t.Parallel()
	w := worldtest.New(t)
	store := string(w.LiveStore("Store", worldtest.Policy("", "1h")).StoreID())
	file := filepath.Join(t.TempDir(), "list.csv")
	if err := os.WriteFile(file, []byte("الجوال,التاريخ\n0551234567,01/02/2026\n9.66501E+11,\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	consents := func(success bool, args ...string) string {
		settings := []string{"AWDA_PUBLIC_URL=" + w.URL(), "AWDA_ADMIN_TOKEN=" + w.Config.AdminToken}
		return start(t, settings, append([]string{"consents"}, args...)...).wantExit(success)
	}
	for _, run := range []struct {
		flags   string
		success bool
		says    []string
		records int
	}{
		{"--all-consented=false", false, []string{"--all-consented: no column says"}, 0},
		{"", false, []string{"--date-order: row 2 has 01/02/2026"}, 0},
		{"--date-order=dmy --preview=other", false, []string{"--preview: the file or an option"}, 0},
		{"--date-order=dmy --admin-token=wrong", false, []string{"bearer token"}, 0},
		{"--date-order=dmy --admin-token=", false, []string{"AWDA_ADMIN_TOKEN"}, 0},
		{"--date-order=dmy --dry-run", true, []string{"row 3: damaged", `addresses: "الجوال"`, "1 granted", "dry run"}, 0},
		{"--date-order=dmy", true, []string{"recording: 1 of 1 rows", "(0 of them already recorded); 1 skipped"}, 1},
		{"--date-order=dmy", true, []string{"(1 of them already recorded)"}, 1},
	} {
		args := append([]string{"import", store, file, "--channel=sms", "--all-consented"}, strings.Fields(run.flags)...)
		output := consents(run.success, args...)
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

	consents(false, "undo", store, "3")
	consents(true, "undo", store, "1")
	listed := strings.Split(consents(true, "imports", store), "\n")
	if len(listed) < 3 || !strings.Contains(listed[1], "possible") || !strings.Contains(listed[2], "undone") {
		t.Errorf("the list is %q", listed)
	}
	assert.Equal(t, "the download names the row", strings.Contains(consents(true, "skipped", store, "2"), "3,true,damaged"), true)
	consents(true, "undo", store, "2")
	assert.Equal(t, "records once both are undone", worldtest.Rows(w, "consents"), 0)
}
