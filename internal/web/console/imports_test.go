package console_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/browsertest"
	"github.com/awda/awda/internal/testkit/worldtest"
)

func listFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "list.csv")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOnlyWhatWasPreviewedIsSavedAndItCanBeUndone(t *testing.T) {
	t.Parallel()
	w, s := liveStore(t)
	b := signIn(t, w, s.Key("marketer"))
	b.Go(w.URL() + s.Page("/consent/import"))
	b.Upload("file", listFile(t, "Name,Mobile\nSara,0551234567\n"))
	b.Click("#check")
	b.Sees(".field:has([name=all_consented]) .problem", "a list of customers is not consent")
	b.Click("[name=all_consented]")
	b.Click("#check")
	b.Sees("#outcome", "rest on your statement")

	b.Upload("file", listFile(t, "Name,Mobile\nSara,0551234567\nNoura,0551234568\n"+strings.Repeat("Reem,0112345678\n", 25)))
	b.Sees("#outdated", "Preview it again")
	assert.Equal(t, "buttons to import with", browsertest.Eval[int](b, `document.querySelectorAll("#confirm").length`), 0)
	b.Click("#check")
	browsertest.Eval[bool](b, `URL.createObjectURL = (file) => { file.text().then((text) => { window.saved = text }); return "#" };
		HTMLAnchorElement.prototype.click = () => {}; true`)
	b.Click("#skipped")
	b.Await(`window.saved?.match(/true,landline,A landline/g).length === 25`)

	// A change that the script does not notice is refused by the server.
	browsertest.Eval[bool](b, `document.querySelector("[name=channel]").value = "whatsapp"; true`)
	b.Click("#confirm")
	b.Sees("main", "Nothing was saved")
	assert.Equal(t, "records after a stale preview", worldtest.Rows(w, "consents"), 0)
	b.Click("#confirm")
	b.Sees("#imports", "Rows skipped: 25")
	assert.Equal(t, "records", worldtest.Rows(w, "consents WHERE channel = 'whatsapp'"), 2)

	b.Click("#imports summary")
	b.Audit("an import and its undo")
	b.Screenshot("job-undo")
	b.Click("#imports button")
	b.Sees("#imports", "Undone")
	assert.Equal(t, "records after the undo", worldtest.Rows(w, "consents"), 0)
}
