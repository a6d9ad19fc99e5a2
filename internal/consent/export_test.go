package consent_test

import (
	"encoding/csv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/awda/awda/internal/consent"
	"github.com/awda/awda/internal/consent/importfile"
	"github.com/awda/awda/internal/testkit/assert"
	"github.com/awda/awda/internal/testkit/testrig"
	"github.com/awda/awda/shop"
)

func (r *rig) export(t *testing.T, store shop.StoreID) string {
	t.Helper()
	var file strings.Builder
	assert.NoError(t, r.ledger.Export(t.Context(), store, &file, ','))
	return file.String()
}

func TestExportKeepsTextAsText(t *testing.T) {
	r := newRig(t)
	for text, cell := range map[string]string{
		"وافقت عند الدفع": "وافقت عند الدفع", `She said "yes", twice`: `She said "yes", twice`, "": "",
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "\t=1": "'\t'=1", " =1": "' =1", "＝1": "'＝1",
		"0551234567": "'0551234567", "1/2": "'1/2", "till;=1+1": "till;'=1+1", "till\n\"=1": "till\n\"'=1",
	} {
		store, record := shop.StoreID("of "+text), grant(shop.SMS, minute(-1))
		record.Source, record.Evidence = text, text
		r.add(t, store, record)
		lines, err := csv.NewReader(strings.NewReader(r.export(t, store))).ReadAll()
		assert.NoError(t, err)
		if diff := cmp.Diff([][]string{
			{
				"\ufeffaddress", "channel", "status", "in_force", "at", "repeated_at", "dated", "imported",
				"purpose", "source", "evidence", "actor", "recorded_at",
			},
			{
				"'+966501234567", "sms", "granted", "true", "2026-03-01T08:59:00Z", "", "true", "false",
				"marketing", cell, cell, "merchant", "2026-03-01T09:00:00Z",
			},
		}, lines); diff != "" {
			t.Errorf("%q (-want +got):\n%s", text, diff)
		}
	}
}

func TestExportOfSeveralPagesImportsAgain(t *testing.T) {
	r := newRig(t)
	_, err := r.ledger.Import(t.Context(), shop.Store{ID: "b", Zone: storeA.Zone}, smsList(phones(1997)))
	assert.NoError(t, err)
	other := consent.Record{Address: "0561234567", Channel: shop.WhatsApp, Status: consent.Granted}
	r.add(t, "b", grant(shop.SMS, minute(-1)), revoke(testrig.Start), other)

	report, err := r.ledger.Import(t.Context(), storeA, smsList(r.export(t, "b")))
	assert.NoError(t, err)
	causes := map[importfile.Cause]int{}
	for _, skip := range report.Remarks {
		causes[skip.Cause]++
	}
	wantCauses := map[importfile.Cause]int{importfile.Overruled: 1, importfile.OtherChannel: 1}
	if report.Granted != 1997 || report.Revoked != 1 || !cmp.Equal(causes, wantCauses) {
		t.Errorf("got %+v", report)
	}
}
